#include <cmath>

#include <gmock/gmock.h>

#include "support/every_target.h"
#include "support/reference_ctc.h"

namespace shoal::test {
namespace {

using Look = CtcCase::Look;

class CpuLattices : public EveryTarget {
 protected:
  /// Runs the case between scores that are NaN, in a gradient whose other places must stay.
  template <class T>
  CtcCase::Answer run(const CtcCase& own) {
    const Index stride = own.classes + 1;
    std::vector<T> scores((own.steps() + 1) * stride, NAN);
    std::vector<T> gradient(scores.size(), 7);
    const auto place = [&](Index i) { return 1 + i / own.classes * stride + i % own.classes; };
    for (Index i = 0; i < std::ssize(own.scores); ++i)
      scores[place(i)] = static_cast<T>(own.scores[i]);
    const CtcItem item{1, own.steps(), own.labels, 2};
    CtcBatch<T> batch{scores.data(), own.classes, stride, own.blank, own.from_logits, {&item, 1}};
    if (!lattice_) lattice_ = ops().lattice(nullptr);
    double alone = 0;
    lattice_->run(batch, {&alone, 1});
    CtcCase::Answer got;
    batch.gradient = gradient.data();
    lattice_->run(batch, {&got.loss, 1});
    EXPECT_THAT(alone, testing::NanSensitiveDoubleEq(got.loss));
    for (Index i = 0; i < std::ssize(own.scores); ++i)
      got.gradient.push_back(std::exchange(gradient[place(i)], 7) / 2);
    EXPECT_EQ(std::ranges::count(gradient, 7), std::ssize(gradient));
    return got;
  }

  void expect_answer(const CtcCase& own, const CtcCase::Answer& expected, double in_float = 2e-6,
                     double in_double = 1e-10) {
    for (const auto& [got, within] :
         {std::pair{run<float>(own), in_float}, std::pair{run<double>(own), in_double}}) {
      if (std::isfinite(expected.loss)) {
        EXPECT_NEAR(got.loss, expected.loss, within * (1 + expected.loss));
      } else {
        EXPECT_THAT(got.loss, testing::NanSensitiveDoubleEq(expected.loss));
      }
      Index wrong = 0;
      for (std::size_t i = 0; i < got.gradient.size(); ++i)
        wrong += std::abs(got.gradient[i] - expected.gradient[i]) <= within ? 0 : 1;
      EXPECT_EQ(wrong, 0) << "within " << within;
    }
  }

 private:
  std::unique_ptr<CtcLattice> lattice_;
};
SHOAL_ON_EVERY_TARGET(CpuLattices);

TEST_P(CpuLattices, AgreeWithTheOracleAtEverySizeAroundAVector) {
  std::uint64_t seed = 0;
  for (const Index labels : {0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 70, 130}) {
    for (const Index classes : {2, 5, 16, 17, 40, 64, 200}) {
      for (const Index spare : {0, 1, 19}) {
        SCOPED_TRACE(++seed);
        CtcCase own = CtcCase::random(labels + spare, labels, classes, static_cast<Look>(seed % 4),
                                      seed, static_cast<Label>(seed % classes));
        if (seed % 5 == 0) own = own.normalised();
        expect_answer(own, own.answer(), 5e-6);
      }
    }
  }
}

TEST_P(CpuLattices, KeepTheirPrecisionWhereTheTwoPassesDisagreeByThousandsOfDigits) {
  for (const Look look : {Look::misled, Look::blank_heavy}) {
    static std::map<Look, CtcCase::Answer> answers;
    const CtcCase own = CtcCase::random(1500, 400, 30, look, 1);
    if (!answers.contains(look)) answers[look] = own.answer();
    expect_answer(own, answers[look], 2e-5, 1e-8);
  }
}

TEST_P(CpuLattices, ScoresMayRuleClassesOutOrBeEnormous) {
  for (const double low : {-HUGE_VAL, -3e38, -1e8}) {
    for (const bool from_logits : {true, false}) {
      CtcCase own = CtcCase::random(12, 3, 4, Look::plain, 2).normalised();
      own.from_logits = from_logits;
      for (Index step = 0; step < 12; ++step) own.scores[step * 4 + step % 4] = low;
      expect_answer(own, own.answer());
      if (low == -3e38) continue;
      // Now every path has to pass such a score.
      for (Index step = 0; step < 12; ++step) own.scores[step * 4 + own.labels[1]] = low;
      expect_answer(own, own.answer(), 2e-6, 2e-6);
    }
  }
  CtcCase raised = CtcCase::random(40, 9, 6, Look::plain, 3);
  for (double& score : raised.scores) score = static_cast<float>(score + 1e6);
  expect_answer(raised, raised.answer(), 2e-6, 1e-9);
}

TEST_P(CpuLattices, ScoresThatAreNoNumbersGiveNaNAndNoGradient) {
  CtcCase good = CtcCase::random(6, 2, 37, Look::plain, 4);
  good.labels = {1, 36};
  const CtcCase::Answer nothing{NAN, std::vector<double>(good.scores.size())};
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    for (const Index label : {0, 1, 20, 35, 36}) {
      CtcCase own = good;
      own.scores[3 * 37 + label] = bad;
      expect_answer(own, nothing);
      own = good.normalised();
      const bool matters = label != 20 && label != 35;
      const CtcCase::Answer expected = matters ? nothing : own.answer();
      own.scores[3 * 37 + label] = bad;
      expect_answer(own, expected);
    }
  }
  std::fill_n(&good.scores[37], 37, -HUGE_VAL);
  expect_answer(good, nothing);
}

TEST_P(CpuLattices, AGradientLargerThanTheCachesIsTheSame) {
  const CtcCase own = CtcCase::random(9, 3, 5003, Look::plain, 5);
  const Index size = std::ssize(own.scores);
  std::vector<CtcItem> items;
  std::vector<float> scores;
  for (Index i = 0; i < 100; ++i) {
    items.push_back({i * size, 9, own.labels});
    scores.insert(scores.end(), own.scores.begin(), own.scores.end());
  }
  std::vector<float> gradient(scores.size(), NAN);
  std::vector<double> losses(100);
  ThreadPool pool(2);
  ops().lattice(&pool)->run(
      CtcBatch<float>{scores.data(), 5003, 5003, 0, true, items, gradient.data()}, losses);
  const CtcCase::Answer alone = run<float>(own);
  EXPECT_THAT(losses, testing::Each(alone.loss));
  const std::vector<float> expected(alone.gradient.begin(), alone.gradient.end());
  for (const CtcItem& item : items)
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), &gradient[item.first]));
}

}  // namespace
}  // namespace shoal::test
