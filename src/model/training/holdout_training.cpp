// Training a group's nets on some of its rows, with the others held out.

#include <algorithm>

#include "data/table/holdout.h"
#include "data/table/wild_cells.h"
#include "model/table/predictor.h"
#include "model/training/table_task.h"

namespace shoal {

void train_on_holdout(const TableTask& task, std::vector<Index> rows, GroupModel& group) {
  const Encoder& encoder = task.encoder;
  const Schema& schema = task.model.schema;
  ThreadPool& pool = task.context.pool;
  const GroupModel* const earlier = task.earlier;
  const auto copy = [](const TableMember& member) {
    return copy_of(static_cast<const HoldoutMember&>(member));
  };

  const bool in_order = task.model.traits().is_sequential;
  const double share = task.options.validate.value_or(
      std::ssize(rows) < kLeastRowsToValidate ? 0 : kDefaultValidation);
  Holdout split = in_order ? hold_out_latest(rows, share)
                           : hold_out(std::move(rows), encoder, share, task.seed);
  TableTask::Scalings scalings = task.measure(split.training, true);
  std::shared_ptr<HoldoutMember> start;
  if (earlier != nullptr) {
    Scaling earlier_scaling = earlier->table->scaling;
    start = copy(earlier->member());
    start->rescale(encoder, earlier_scaling);
    if (!keep_scales(earlier_scaling, scalings)) start = nullptr;
  }
  const Scaling& scaling = scalings.kept;
  if (in_order) fill_gaps(split);
  const EncodedRows training(encoder, split.training, scalings.training, pool);
  // A wild cell must not choose the epoch.
  std::vector<Index> to_stop_by = split.validation;
  std::erase_if(to_stop_by,
                [&](Index row) { return is_beyond(encoder.inputs(), scaling.input_bounds, row); });
  if (to_stop_by.empty()) to_stop_by = split.validation;
  const EncodedRows validation(encoder, to_stop_by, scaling, pool);
  const bool validates = validation.size() > 0;
  const std::vector<bool> live = training.live_inputs();
  const auto only_appends = [&] {
    const Index count = earlier->table->training_rows;
    return count <= training.size() &&
           earlier->fingerprint == encoder.fingerprint(std::span(split.training).first(count));
  };
  const bool in_doubt =
      start && (earlier->is_imported() || earlier->table->score_in_doubt || !only_appends());

  group.fingerprint = encoder.fingerprint(split.training);
  group.table = {.training_rows = training.size(),
                 .validation_rows = std::ssize(split.validation),
                 .score_in_doubt = in_doubt,
                 .scaling = scaling};
  const Predictor predictor(encoder, task.context.device, pool);
  const EncodedRows* const encoded =
      to_stop_by.size() == split.validation.size() ? &validation : nullptr;
  const auto fit = [&](Index i) -> TableTask::Result {
    const auto member = copy(task.variant(i));
    member->fit(task.context, {task.candidates[i].config, schema, scaling, training,
                               validates ? &validation : nullptr, live, task.model.runs, task.seed,
                               task.point(i), start.get(), in_doubt});
    if (!member->is_trained()) return {member};
    if (!validates) return {member, predictor.score(*member, scaling, split.training, &training)};
    return task.score(member, scaling, split, encoded);
  };
  task.choose(fit, group);
}

}  // namespace shoal
