#include "model/training/table_trainer.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "data/table/holdout.h"
#include "model/table/predictor.h"
#include "model/training/problem.h"

namespace shoal {
namespace {

/// Trained weights are tied to their scales. An input that was constant has zero weights, so it can
/// take its new scale. Returns false if a target was constant, which leaves nothing to continue.
bool keep_scales(const Scaling& earlier, Scaling& scaling) {
  for (std::size_t t = 0; t < scaling.targets.size(); ++t) {
    if (earlier.targets[t].spread == 0 && earlier.targets[t].center != scaling.targets[t].center)
      return false;
    if (earlier.targets[t].spread == 0 && scaling.targets[t].spread > 0) return false;
  }
  scaling.targets = earlier.targets;
  for (std::size_t i = 0; i < scaling.inputs.size(); ++i) {
    if (earlier.inputs[i].spread > 0) scaling.inputs[i] = earlier.inputs[i];
  }
  return true;
}

}  // namespace

TableTrainer::TableTrainer(TrainedModel& model, const TrainOptions& options)
    : model_(model),
      options_(options),
      candidates_(options, model),
      has_log_link_(std::ranges::any_of(model.variants, [](const Variant& variant) {
        return has_log_link(variant.member().arch().heads.front().loss);
      })) {}

void TableTrainer::train(TaskContext& context, const Encoder& encoder, std::vector<Index> rows,
                         GroupModel& group) const {
  ThreadPool& pool = context.pool;
  const GroupModel earlier = std::exchange(group, {group.id});
  const auto candidates = candidates_.of(earlier.table ? &earlier : nullptr);
  const auto leave_untrained = [&](Status status, Index count) {
    const Index variant = candidates.front().variant;
    const std::shared_ptr<Member> member = model_.variants[variant].untrained->clone();
    member->runs.assign(model_.runs, {status});
    group.ensembles = {{{member}}};
    group.table = {.variant = variant, .training_rows = count};
  };
  // A job that is out of time replaces its model, which must keep what earlier runs trained.
  if (const auto halted = context.control.halt();
      halted && (halted == Status::interrupted || !context.resumes))
    return leave_untrained(Status::not_started, 0);
  rows = encoder.usable(std::move(rows));
  if (std::ssize(rows) < (options_.validate == 0.0 ? 1 : kLeastRows))
    return leave_untrained(Status::too_few_rows, std::ssize(rows));

  const std::uint64_t seed = derive_seed(options_.seed, group.id);
  const bool in_order = model_.traits().is_sequential;
  const double share =
      options_.validate.value_or(std::ssize(rows) < kLeastRowsToValidate ? 0 : kDefaultValidation);
  Holdout split =
      in_order ? hold_out_latest(rows, share) : hold_out(std::move(rows), encoder, share, seed);
  Scaling scaling = encoder.measure(split.training, has_log_link_, pool);
  std::shared_ptr<TableMember> start;
  if (earlier.table) {
    Scaling earlier_scaling = earlier.table->scaling;
    start = copy_of(earlier.member());
    start->rescale(encoder, earlier_scaling);
    if (!keep_scales(earlier_scaling, scaling)) start = nullptr;
  }
  if (in_order) fill_gaps(split);
  const EncodedRows training(encoder, split.training, scaling, pool);
  const EncodedRows validation(encoder, split.validation, scaling, pool);
  const bool validates = validation.size() > 0;
  const std::vector<bool> live = training.live_inputs();
  const auto only_appends = [&] {
    const Index count = earlier.table->training_rows;
    return count <= training.size() &&
           earlier.fingerprint == encoder.fingerprint(std::span(split.training).first(count));
  };
  const bool in_doubt =
      start && (earlier.is_imported() || earlier.table->score_in_doubt || !only_appends());

  // All points of a sweep are held to one measure, whichever loss each was trained on.
  const bool absolute = std::ranges::all_of(
      candidates, [](const Candidate& own) { return own.config.head.loss == Loss::mae; });
  std::vector<Ensemble> tried(candidates.size());
  std::vector<Score> scores(tried.size());
  std::vector<double> losses(tried.size(), HUGE_VAL);
  pool.for_each(std::ssize(tried), [&](Index i) {
    const auto member = copy_of(model_.variants[candidates[i].variant].member());
    member->fit(context, {candidates[i].config, model_.schema, scaling, training,
                          validates ? &validation : nullptr, live, model_.runs, seed, i,
                          start.get(), in_doubt});
    tried[i].members = {member};
    if (!member->is_trained()) return;
    scores[i] = Predictor(encoder, context.device, pool)
                    .score(*member, scaling, validates ? split.validation : split.training,
                           validates ? &validation : &training);
    losses[i] = scores[i].relative(model_.schema, absolute);
  });

  const Index best = choose_best(tried, losses, context.control);
  group.fingerprint = encoder.fingerprint(split.training);
  group.ensembles.push_back(std::move(tried[best]));
  group.table = {candidates[best].variant,
                 training.size(),
                 validation.size(),
                 in_doubt,
                 group.is_trained() ? std::move(scaling) : Scaling(),
                 std::move(scores[best])};
}

}  // namespace shoal
