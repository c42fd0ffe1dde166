// Training a group's blend on all of its rows, fold by fold.

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "model/members/blend/blend.h"
#include "model/members/blend/folded_rows.h"
#include "model/table/scoring.h"
#include "model/training/table_task.h"

namespace shoal {
namespace {

/// Of the first `count` rows and their folds.
std::uint64_t fingerprint_of(const Encoder& encoder, std::span<const Index> rows,
                             const RowFolds& folds, Index count) {
  return hash_values(std::span(folds.part_of).first(count), encoder.fingerprint(rows.first(count)));
}

}  // namespace

void train_on_folds(const TableTask& task, std::span<const Index> rows, GroupModel& group) {
  const Encoder& encoder = task.encoder;
  const Index count = std::ssize(rows);
  const auto blend_of = [](const TableMember& member) {
    return &static_cast<const Blend&>(member);
  };
  const BlendRecipe recipe = blend_of(task.variant(0))->recipe(count, task.options.validate);
  const RowFolds folds = deal_folds(rows, encoder, recipe.folds, task.seed);
  TableTask::Scalings scalings = task.measure(rows, false);

  const Blend* start = nullptr;
  bool only_appends = false;
  if (const GroupModel* earlier = task.earlier) {
    const Index before = earlier->table->training_rows;
    only_appends =
        before <= count && earlier->fingerprint == fingerprint_of(encoder, rows, folds, before);
    // With all of its rows at hand, an id that has outgrown its nets gets new ones.
    const bool has_outgrown = only_appends && blend_of(earlier->member())->is_smaller_than(recipe);
    if (!has_outgrown && keep_scales(earlier->table->scaling, scalings))
      start = blend_of(earlier->member());
  }
  const bool in_doubt = start != nullptr && (task.earlier->table->score_in_doubt || !only_appends);
  const FoldedRows folded(encoder, rows, scalings.training, folds, recipe,
                          start != nullptr ? &start->encoding() : nullptr, !only_appends,
                          task.context.pool);

  group.fingerprint = fingerprint_of(encoder, rows, folds, count);
  group.table = {.training_rows = count,
                 .validation_rows = folds.count > 1 ? count : 0,
                 .score_in_doubt = in_doubt,
                 .scaling = scalings.kept,
                 .folds = folds.count};
  const auto fit = [&](Index i) -> TableTask::Result {
    const auto blend = copy_of(*blend_of(task.variant(i)));
    const Blend::HeldOut held =
        blend->fit(task.context, {.config = task.candidates[i].config,
                                  .rows = folded,
                                  .recipe = recipe,
                                  .trained_folds = task.is_trial ? 1 : folds.count,
                                  .runs = task.model.runs,
                                  .seed = task.seed,
                                  .point = task.point(i),
                                  .earlier = start,
                                  .has_earlier_rows = only_appends,
                                  .earlier_saw_validation = in_doubt});
    if (!blend->is_trained()) return {blend};
    return {blend, score_answers(encoder, scalings.kept, rows, held.answers, held.linear_answers),
            folds.count > 1 ? fit_error_quantiles(encoder, rows, held.answers)
                            : std::vector<ErrorQuantiles>()};
  };
  task.choose(fit, group);
}

}  // namespace shoal
