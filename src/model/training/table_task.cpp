#include "model/training/table_task.h"

#include <algorithm>
#include <cmath>

#include "base/append.h"
#include "data/table/robust_scaling.h"
#include "model/table/predictor.h"
#include "model/table/scoring.h"
#include "model/training/problem.h"

namespace shoal {

TableTask::Scalings TableTask::measure(std::span<const Index> rows, bool is_linear) const {
  const bool from_zero = std::ranges::any_of(model.variants, [](const Variant& own) {
    return has_log_link(own.member().arch().heads.front().loss);
  });
  Scaling kept = encoder.measure(rows, from_zero, context.pool);
  std::vector<Bounds> ranges;
  if (model.schema.is_robust) {
    ranges = scale_robustly(encoder, rows, {options.keeps_wild, is_linear}, context.pool, kept);
    kept.target_bounds.assign(target_bounds.begin(), target_bounds.end());
  }
  Scaling training = kept;
  training.input_bounds = std::move(ranges);
  return {std::move(training), std::move(kept)};
}

TableTask::Result TableTask::score(MemberPtr member, const Scaling& scaling, const Holdout& split,
                                   const RowSource* encoded) const {
  const auto& own = static_cast<const TableMember&>(*member);
  const Predictor predictor(encoder, context.device, context.pool);
  if (own.arch().labels_steps())
    return {std::move(member), predictor.score(own, scaling, split.validation)};
  std::vector<double> answers = predictor.answers(own, scaling, split.validation, encoded);
  std::vector<double> linear_answers;
  if (const auto linear = own.linear_model())
    linear_answers = predictor.answers(*linear, scaling, split.validation);
  Result result{std::move(member),
                score_answers(encoder, scaling, split.validation, answers, linear_answers)};
  if (!has_error_quantiles(model.schema)) return result;
  // The training rows give no errors, but they tell whether a target can be negative.
  std::vector<Index> all = split.validation;
  append(all, split.training);
  answers.resize(all.size() * model.schema.answers(), std::nan(""));
  result.errors = fit_error_quantiles(encoder, all, answers);
  return result;
}

void TableTask::choose(const std::function<Result(Index)>& fit, GroupModel& group) const {
  // All points of a sweep are held to one measure, whichever loss each was trained on.
  const bool absolute = std::ranges::all_of(
      candidates, [](const Candidate& own) { return own.config.head.loss == Loss::mae; });
  std::vector<Result> results(candidates.size());
  std::vector<Ensemble> tried(results.size());
  std::vector<double> losses(results.size(), HUGE_VAL);
  context.pool.for_each(std::ssize(results), [&](Index i) {
    results[i] = fit(i);
    tried[i].members = {results[i].member};
    if (tried[i].is_trained()) losses[i] = results[i].score.relative(model.schema, absolute);
  });
  const Index best = choose_best(tried, losses, context.control);
  group.ensembles.push_back(std::move(tried[best]));
  group.table->variant = candidates[best].variant;
  group.table->score = std::move(results[best].score);
  group.table->errors = std::move(results[best].errors);
  if (!group.is_trained()) group.table->scaling = {};
}

bool keep_scales(const Scaling& earlier, TableTask::Scalings& scalings) {
  for (std::size_t t = 0; t < earlier.targets.size(); ++t) {
    const Scale now = scalings.kept.targets[t];
    if (earlier.targets[t].spread == 0 &&
        (earlier.targets[t].center != now.center || now.spread > 0))
      return false;
  }
  for (Scaling* scaling : {&scalings.training, &scalings.kept}) {
    scaling->targets = earlier.targets;
    for (std::size_t i = 0; i < scaling->inputs.size(); ++i) {
      if (earlier.inputs[i].spread == 0) continue;
      const bool varies = scaling->inputs[i].spread > 0;
      scaling->inputs[i] = earlier.inputs[i];
      if (earlier.input_bounds.empty()) continue;
      Bounds& bounds = scaling->input_bounds[i];
      bounds = varies ? bounds.joined(earlier.input_bounds[i]) : earlier.input_bounds[i];
    }
  }
  return true;
}

}  // namespace shoal
