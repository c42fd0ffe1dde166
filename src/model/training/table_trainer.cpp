#include "model/training/table_trainer.h"

#include <algorithm>

#include "base/random.h"
#include "data/table/holdout.h"
#include "data/table/wild_cells.h"

namespace shoal {
namespace {

void train_rows(const TableTask& task, std::vector<Index> rows, GroupModel& group) {
  task.model.traits().uses_folds ? train_on_folds(task, rows, group)
                                 : train_on_holdout(task, std::move(rows), group);
}

/// Rows held out at random have neighbours in time on both sides, which later rows will not have.
/// So the score is that of a trial on the earlier rows alone, with the point that the group chose.
void score_by_date(TableTask task, const Holdout& split, GroupModel& group) {
  const auto chosen = std::ranges::find(task.candidates, group.table->variant, &Candidate::variant);
  task.candidates = {chosen, 1};
  task.earlier = nullptr;
  task.is_trial = true;
  GroupModel trial{group.id};
  train_rows(task, split.training, trial);
  if (!trial.is_trained() || trial.status() > Status::reached_target) return;

  TableTask::Result result =
      task.score(trial.ensembles.front().members.front(), trial.table->scaling, split, nullptr);
  group.table->scored_by_date = true;
  group.table->score = std::move(result.score);
  group.table->errors = std::move(result.errors);
}

}  // namespace

TableTrainer::TableTrainer(TrainedModel& model, const TrainOptions& options)
    : model_(model), options_(options), candidates_(options, model) {}

const ColumnValues* TableTrainer::dates_to_score_by(const Encoder& encoder,
                                                    std::span<const Index> rows) const {
  return model_.schema.is_robust && options_.validate != 0.0 ? ordering_dates(rows, encoder)
                                                             : nullptr;
}

void TableTrainer::train(TaskContext& context, const Encoder& encoder, std::vector<Index> rows,
                         GroupModel& group) const {
  const GroupModel before = std::exchange(group, {group.id});
  const GroupModel* const earlier = before.table ? &before : nullptr;
  const auto candidates = candidates_.of(earlier);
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

  std::vector<Bounds> bounds;
  std::optional<Holdout> dated;
  if (model_.schema.is_robust) {
    bounds = TargetBounds(encoder, rows, options_.keeps_wild).kept;
    for (std::size_t t = 0; t < bounds.size() && earlier != nullptr; ++t)
      bounds[t] = bounds[t].joined(earlier->table->scaling.target_bounds[t]);
    std::erase_if(rows,
                  [&](Index row) { return is_beyond(encoder.fitted_targets(), bounds, row); });
    constexpr double kLatestShare = 0.2;
    if (const ColumnValues* dates = dates_to_score_by(encoder, rows))
      dated = hold_out_by_date(rows, *dates, options_.validate.value_or(kLatestShare));
  }
  const TableTask task{context,    encoder, model_, options_,
                       candidates, earlier, bounds, derive_seed(options_.seed, group.id)};
  train_rows(task, std::move(rows), group);
  if (dated && std::ssize(dated->training) >= kLeastRowsToValidate && group.is_trained())
    score_by_date(task, *dated, group);
}

}  // namespace shoal
