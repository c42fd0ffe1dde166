#include "crew/parcel.h"

namespace shoal {
namespace {

template <class Plain>
void exchange_plain(Archive& archive, std::vector<Plain>& items) {
  std::uint64_t size = items.size();
  archive(size);
  items.resize(size);
  for (Plain& item : items) archive.raw(item);
}

}  // namespace

Parcel Parcel::of(const FitTask& task) {
  return {.plan = task.plan,
          .recipe = task.recipe,
          .stop = task.stop,
          .seed = task.seed,
          .start = {task.start.begin(), task.start.end()},
          .start_is_trained = task.start_is_trained,
          .start_may_compete = task.start_may_compete,
          .never_worsens = task.never_worsens,
          .live_inputs = task.live_inputs != nullptr ? *task.live_inputs : std::vector<bool>()};
}

FitTask Parcel::task(const NetRows& rows, Minder* minder) const {
  return {.plan = plan,
          .recipe = recipe,
          .stop = stop,
          .training = *rows[0],
          .validation = rows[1].get(),
          .watched = rows[2].get(),
          .seed = seed,
          .start = start,
          .start_is_trained = start_is_trained,
          .start_may_compete = start_may_compete,
          .never_worsens = never_worsens,
          .meter_share = kWhole,
          .live_inputs = &live_inputs,
          .minder = minder};
}

void Parcel::exchange(Archive& archive) {
  exchange_plain(archive, plan.layers);
  exchange_plain(archive, plan.heads);
  archive.raw(recipe);
  std::vector<char> live(live_inputs.begin(), live_inputs.end());
  archive(plan.skip, plan.held, plan.side, plan.reach, stop.patience, stop.target_loss, seed, start,
          start_is_trained, start_may_compete, never_worsens, live, state, is_island, held);
  if (archive.reads()) live_inputs.assign(live.begin(), live.end());
}

}  // namespace shoal
