// Scores, verdicts and quantiles of answers that are made up, so that the right values are known.

#include "model/table/scoring.h"

#include <cmath>
#include <numeric>

#include "api/report/score_report.h"
#include "api/report/verdict.h"
#include "data/table/dataset.h"
#include "model/table/quantile_sums.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

using Doubles = std::vector<double>;
using testing::DoubleNear;
using testing::FloatEq;

/// A target `y` and weights `w`. Classes are named by their numbers.
class KnownTargets {
 public:
  explicit KnownTargets(const Doubles& truths, Index classes = 0, Doubles weights = {})
      : rows(truths.size()) {
    std::iota(rows.begin(), rows.end(), 0);
    weights.resize(truths.size(), 1);
    const auto frame = std::make_shared<Frame>();
    frame->rows = std::ssize(truths);
    frame->columns = {{.name = "y", .numbers = {truths.begin(), truths.end()}},
                      {.name = "w", .numbers = {weights.begin(), weights.end()}}};
    schema.task = classes > 0 ? Task::classification : Task::regression;
    schema.weight = "w";
    Target& target = schema.add_target({"y"});
    for (Index label = 0; label < classes; ++label) target.classes.push_back(std::to_string(label));
    std::vector<std::string> warnings;
    data_ = std::make_unique<Dataset>(schema, frame, Reading(), Use::train, warnings);
  }

  [[nodiscard]] const Encoder& encoder() const { return data_->encoder; }
  [[nodiscard]] Score score(const Doubles& answers, const Doubles& linear = {}) const {
    ThreadPool pool(1);
    return score_answers(encoder(), encoder().measure(rows, false, pool), rows, answers, linear);
  }
  [[nodiscard]] std::string verdict(const Doubles& answers, const Doubles& linear = {}) const {
    return table_verdict(schema, score(answers, linear)).text();
  }
  [[nodiscard]] ErrorQuantiles errors(const Doubles& answers) const {
    return fit_error_quantiles(encoder(), rows, answers).front();
  }

  Schema schema;
  std::vector<Index> rows;

 private:
  std::unique_ptr<Dataset> data_;
};

Doubles both_classes(const Doubles& later) {
  Doubles answers;
  for (const double p : later) answers.insert(answers.end(), {1 - p, p});
  return answers;
}

Doubles values_of(int count, const std::function<double(int)>& value) {
  Doubles values(count);
  for (int i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

TEST(Scoring, AucWeighsPairsAndCountsTiesHalf) {
  const KnownTargets known({0, 0, 1, 1}, 2, {1, 2, 3, 4});
  const MetricSums sums = known.score(both_classes({0.1, 0.6, 0.6, 0.4})).targets.front();
  // Of the pairs' weight of 21, the first row loses 7 and the second ties 6.
  EXPECT_DOUBLE_EQ(sums.mean_auc(&ClassSums::auc), 10.0 / 21);
  EXPECT_EQ(sums.mean_auc(&ClassSums::baseline_auc), 0.5);
  EXPECT_THAT((Doubles{sums.classes[1].found, sums.classes[1].predicted, sums.classes[1].weight}),
              ElementsAre(3, 5, 7));
}

TEST(Scoring, AFleetsAucIsWithinIdsThatHaveBothClasses) {
  Score fleet = KnownTargets({0, 1}, 2).score(both_classes({0.1, 0.2}));
  fleet += KnownTargets({0, 0, 0, 1, 1, 1}, 2).score(both_classes({0.7, 0.7, 0.7, 0.7, 0.7, 0.7}));
  fleet += KnownTargets({0, 0}, 2).score(both_classes({0.9, 0.8}));
  EXPECT_DOUBLE_EQ(fleet.targets.front().mean_auc(&ClassSums::auc), (2 * 1 + 6 * 0.5) / 8);
}

TEST(Scoring, ARowWithNoAnswerIsLeftOut) {
  const KnownTargets known({1, 2, 6});
  const Score score = known.score({2, std::nan(""), 7});
  EXPECT_EQ(score.rows, 2);
  EXPECT_THAT(score.targets[0].scores(known.schema, score.targets[0].model), ElementsAre(1, 1));
  EXPECT_TRUE(std::isnan(known.score(Doubles(3, std::nan(""))).relative(known.schema)));
}

TEST(Scoring, TheVerdictClaimsOnlyWhatTheRowsBearOut) {
  const auto sign = [](int i) { return i % 2 == 0 ? 1.0 : -1.0; };
  const KnownTargets known(values_of(100, sign));
  const auto off_by = [&](double error) {
    return values_of(100, [&](int i) { return sign(i) * (1 - error); });
  };
  EXPECT_EQ(known.verdict(off_by(0.4)), "The model has 60% less RMSE than the mean.");
  EXPECT_EQ(known.verdict(off_by(0.4), off_by(0.8)),
            "The model has 50% less RMSE than a linear model, and 60% less than the mean.");
  EXPECT_EQ(known.verdict(off_by(0.4), off_by(0.2)),
            "The model has 100% more RMSE than a linear model, and 60% less than the mean.");
  EXPECT_EQ(known.verdict(off_by(0.4), off_by(0.401)),
            "The model is about as good as a linear model, and has 60% less RMSE than the mean.");
  EXPECT_EQ(known.verdict(off_by(1.5)), "The model is worse than the mean: it has 50% more RMSE.");
  // A gain that comes from a few rows.
  const auto right_on = [&](int count) {
    return values_of(100, [&](int i) { return i < count ? sign(i) : 0; });
  };
  EXPECT_THAT(known.verdict(right_on(4)), HasSubstr("is no better than the mean: the features"));
  EXPECT_THAT(known.verdict(right_on(8)), HasSubstr("has 4% less RMSE"));
  EXPECT_THAT(KnownTargets({1, -1, 1, -1}).verdict({1, -1, 1, -1}), HasSubstr("may be chance"));

  const Score score = known.score(off_by(0.5), off_by(0.75));
  EXPECT_THAT(score_text(known.schema, score, true),
              AllOf(HasSubstr("baseline (mean)  linear model\n"), HasSubstr("0.75\n")));
  Json json;
  add_score_json(known.schema, score, json);
  EXPECT_EQ(json["scores"][0]["linear"]["rmse"], 0.75);
}

TEST(Scoring, ClassWeightsCountInTrainingAndTheVerdictAlone) {
  KnownTargets known(values_of(100, [](int i) { return i < 10 ? 1 : 0; }), 2);
  Target& target = known.schema.targets.front();
  target.class_weights = {1, 1};
  target.is_balanced = true;
  const std::vector<float> weights = known.encoder().training_weights(
      known.rows, {.inputs = {}, .targets = {}, .baseline = {0.9, 0.1}});
  EXPECT_THAT((std::vector{weights.front(), weights.back()}),
              ElementsAre(FloatEq(5), FloatEq(5.0F / 9)));

  const Doubles even(200, 0.5);
  EXPECT_NEAR(known.score(even).targets[0].model[1], 100 * std::log(2), 1e-9);
  EXPECT_NEAR(known.score(even).relative(known.schema), 1, 1e-9);
  EXPECT_THAT(known.verdict(even), HasSubstr("no better than the baseline"));
}

TEST(Scoring, AThresholdTakesItsClassOrLeavesItOut) {
  const Target target{.name = "y", .classes = {"a", "b", "c"}, .class_threshold = {{0, 0.7}}};
  EXPECT_EQ(target.choose_class(Doubles{0.7, 0.1, 0.2}), 0);
  EXPECT_EQ(target.choose_class(Doubles{0.6, 0.1, 0.3}), 2);
}

TEST(Quantiles, FewRowsCoverAsOftenAsTheyShould) {
  const QuantileLevel low(0.1);
  const QuantileLevel high(0.9);
  RandomStream random(1, Draw::bench);
  for (const int rows : {5, 12, 100}) {
    constexpr int kTrials = 150;
    double covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const Doubles answers = values_of(rows, [&](int) { return 10 + random.uniform(); });
      const ErrorQuantiles errors = KnownTargets(values_of(rows, [&](int i) {
                                      return answers[i] + random.normal();
                                    })).errors(answers);
      const double at = 10 + random.uniform();
      covered += normal_share(errors.at(at, high.z) - at) - normal_share(errors.at(at, low.z) - at);
    }
    EXPECT_NEAR(covered / kTrials, 0.8, 0.035) << rows;
  }
}

TEST(Quantiles, WidthsFollowThePredictionAndNeverCross) {
  RandomStream random(2, Draw::bench);
  const Doubles answers = values_of(4000, [&](int) { return std::exp(5 * random.uniform()); });
  const KnownTargets known(
      values_of(4000, [&](int i) { return answers[i] * (1 + 0.1 * random.normal()); }));
  const ErrorQuantiles errors = known.errors(answers);
  ASSERT_TRUE(errors.is_valid());
  for (const double at : {1.5, 10.0, 100.0, 300.0})
    EXPECT_NEAR((errors.at(at, 1) - errors.at(at, -1)) / at, 0.2, 0.035) << at;
  for (const double at : {-50.0, 0.0, 3.0, 1e6}) {
    const Doubles rising = values_of(100, [&](int i) { return errors.at(at, (i - 50) / 7.0); });
    EXPECT_TRUE(std::ranges::is_sorted(rising)) << at;
    EXPECT_GE(rising.front(), 0);
  }
}

TEST(Quantiles, RowsCountByTheirWeights) {
  // Every other row is 10 too high, and counts nine times as much.
  const KnownTargets known(values_of(400, [](int i) { return i % 2 * 10 - 20; }), 0,
                           values_of(400, [](int i) { return 1 + i % 2 * 8; }));
  const ErrorQuantiles errors = known.errors(Doubles(400, -20));
  EXPECT_THAT(errors.at(-20, QuantileLevel(0.03).z), DoubleNear(-20, 1e-4));
  EXPECT_THAT(errors.at(-20, QuantileLevel(0.2).z), DoubleNear(-10, 1e-4));
}

}  // namespace
}  // namespace shoal::test
