#include "model/table/scoring.h"

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

/// A row that counts for a target.
struct ScoredRow {
  Index place;  ///< Among the rows that were answered.
  double truth;
  double weight;
};

/// One target's answers, row by row. With a stride of 0 all rows have the same.
struct TargetAnswers {
  const double* first;
  Index stride;
  Index count;

  [[nodiscard]] std::span<const double> at(Index place) const {
    return {first + place * stride, static_cast<std::size_t>(count)};
  }
};

/// The chance that a row of class `label` is given a higher probability of it than a row of another
/// class is. Ties count half. There must be rows of both kinds.
template <class Answers>
double class_auc(std::span<const ScoredRow> rows, const Answers& answers_at, Index label) {
  const auto is_own = [&](const ScoredRow& row) { return row.truth == static_cast<double>(label); };
  struct Ranked {
    double probability;
    double weight;  ///< Once sorted, with that of all later ones.
  };
  std::vector<Ranked> own;
  for (const ScoredRow& row : rows) {
    if (is_own(row)) own.push_back({answers_at(row.place)[label], row.weight});
  }
  std::sort(own.begin(), own.end(), [](const Ranked& a, const Ranked& b) {
    return a.probability < b.probability || (a.probability == b.probability && a.weight < b.weight);
  });
  own.push_back({HUGE_VAL, 0});
  for (Index i = std::ssize(own) - 2; i >= 0; --i) own[i].weight += own[i + 1].weight;

  double above = 0;
  double others = 0;
  for (const ScoredRow& row : rows) {
    if (is_own(row)) continue;
    const double probability = answers_at(row.place)[label];
    const auto tied = std::partition_point(own.begin(), own.end() - 1, [&](const Ranked& one) {
      return one.probability < probability;
    });
    const auto higher = tied->probability > probability
                            ? tied
                            : std::partition_point(tied, own.end() - 1, [&](const Ranked& one) {
                                return one.probability <= probability;
                              });
    above += row.weight * (tied->weight + higher->weight) / 2;
    others += row.weight;
  }
  return above / (others * own.front().weight);
}

/// Sets one of the classes' AUCs, where a class has some of the rows but not all.
template <class Answers>
void add_aucs(std::span<const ScoredRow> rows, const Answers& answers_at, double ClassSums::*auc,
              MetricSums& sums) {
  // Two classes have one ranking between them, unless a row has a class that training never saw.
  const bool is_mirrored =
      sums.classes.size() == 2 &&
      std::ranges::all_of(rows, [](const auto& row) { return row.truth >= 0; });
  for (Index label = std::ssize(sums.classes) - 1; label >= 0; --label) {
    ClassSums& own = sums.classes[label];
    if (own.auc_weight == 0) continue;
    own.*auc = is_mirrored && label == 0 ? sums.classes[1].*auc
                                         : own.auc_weight * class_auc(rows, answers_at, label);
  }
}

/// For the next class: the shares of the classes, with more for that of the row before.
std::vector<double> persistence_answers(const Encoder& encoder, Index t, double stays,
                                        std::span<const double> shares,
                                        std::span<const Index> rows) {
  std::vector<double> answers;
  answers.reserve(rows.size() * shares.size());
  for (const Index row : rows) {
    const double last = encoder.target(t, encoder.previous(row));
    const double kept = last >= 0 ? stays : 0;
    for (Index label = 0; label < std::ssize(shares); ++label)
      answers.push_back(shares[label] * (1 - kept) +
                        (static_cast<double>(label) == last ? kept : 0));
  }
  return answers;
}

/// The loss by which a verdict compares answers to one row.
double row_loss(const Schema& schema, const Target& target, double truth,
                std::span<const double> answers) {
  const MetricSums::Sums terms = metric_terms(schema, truth, answers, target.choose_class(answers));
  if (schema.goal == Goal::accuracy) return 1 - terms[0];
  return terms[schema.task == Task::classification ? 1 : 0];
}

/// With class weights, a model is held to the weighted loss that it was trained on, and the
/// baseline leans to the heavy classes as the model does.
template <class Linear>
void compare(const Schema& schema, const Target& target, std::span<const double> shares,
             std::span<const ScoredRow> rows, const TargetAnswers& model,
             const TargetAnswers& baseline, const Linear* linear_at, MetricSums& sums) {
  const std::vector<double> factors = target.class_factors(shares);
  std::vector<double> leaning(factors.size());
  const Target without_threshold;
  for (const auto& [place, truth, row_weight] : rows) {
    std::span<const double> trivial = baseline.at(place);
    double weight = row_weight;
    if (!factors.empty()) {
      double total = 0;
      for (std::size_t i = 0; i < factors.size(); ++i)
        total += leaning[i] = trivial[i] * factors[i];
      for (double& share : leaning) share /= total;
      trivial = leaning;
      weight *= truth >= 0 ? factors[static_cast<Index>(truth)] : 1;
    }
    const double own = weight * row_loss(schema, target, truth, model.at(place));
    sums.against_baseline.add(own, weight * row_loss(schema, without_threshold, truth, trivial));
    if (linear_at != nullptr)
      sums.against_linear.add(own, weight * row_loss(schema, target, truth, (*linear_at)(place)));
  }
}

MetricSums score_target(const Encoder& encoder, const Scaling& scaling, Index t, Index column,
                        std::span<const Index> rows, std::span<const double> answers,
                        std::span<const double> linear_answers) {
  const Schema& schema = encoder.schema();
  const Target& target = schema.targets[t];
  const Index width = schema.answers();
  const Index count = target.answers();
  const auto shares = std::span(scaling.baseline).subspan(column, count);
  MetricSums sums;
  if (std::isnan(shares.front()) || rows.empty()) return sums;

  const TargetAnswers model{&answers[column], width, count};
  const std::vector<double> persisting =
      schema.tells_next_class()
          ? persistence_answers(encoder, t, scaling.baseline[width + t], shares, rows)
          : std::vector<double>();
  const TargetAnswers baseline = persisting.empty()
                                     ? TargetAnswers{shares.data(), 0, count}
                                     : TargetAnswers{persisting.data(), count, count};
  const bool has_linear = !linear_answers.empty();
  const auto linear_at = [&](Index place) {
    const auto own = linear_answers.subspan(place * width + column, count);
    return std::isnan(own.front()) ? baseline.at(place) : own;
  };

  std::vector<ScoredRow> scored;
  scored.reserve(rows.size());
  for (Index place = 0; place < std::ssize(rows); ++place) {
    const double truth = encoder.target(t, rows[place]);
    const double weight = encoder.weight(rows[place]);
    if (std::isnan(truth) || !(weight > 0) || std::isnan(model.at(place).front())) continue;
    scored.push_back({place, truth, weight});
    sums.add(schema, target, truth, weight, model.at(place), baseline.at(place),
             has_linear ? linear_at(place) : std::span<const double>());
  }
  if (schema.goal != Goal::sharpe)
    compare(schema, target, shares, scored, model, baseline, has_linear ? &linear_at : nullptr,
            sums);

  for (ClassSums& own : sums.classes) {
    own.auc_weight = own.weight > 0 && own.weight < sums.weight ? sums.weight : 0;
    own.baseline_auc = own.auc_weight / 2;
  }
  add_aucs(
      scored, [&](Index place) { return model.at(place); }, &ClassSums::auc, sums);
  if (!persisting.empty())
    add_aucs(
        scored, [&](Index place) { return baseline.at(place); }, &ClassSums::baseline_auc, sums);
  if (has_linear) add_aucs(scored, linear_at, &ClassSums::linear_auc, sums);
  return sums;
}

}  // namespace

Score score_answers(const Encoder& encoder, const Scaling& scaling, std::span<const Index> rows,
                    std::span<const double> answers, std::span<const double> linear_answers) {
  const Schema& schema = encoder.schema();
  const Index width = schema.answers();
  Score score;
  for (Index place = 0; place < std::ssize(rows); ++place) {
    const bool is_answered = std::ranges::any_of(answers.subspan(place * width, width),
                                                 [](double value) { return !std::isnan(value); });
    if (is_answered && encoder.weight(rows[place]) > 0 && encoder.has_target(rows[place]))
      ++score.rows;
  }
  Index column = 0;
  for (Index t = 0; t < std::ssize(schema.targets); column += schema.targets[t++].answers())
    score.targets.push_back(
        score_target(encoder, scaling, t, column, rows, answers, linear_answers));
  return score;
}

}  // namespace shoal
