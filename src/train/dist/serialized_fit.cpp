#include "train/dist/serialized_fit.h"

namespace shoal {

SerializedFit SerializedFit::of(const FitTask& task) {
  return {.arch = task.arch,
          .optim = task.optim,
          .stop = task.stop,
          .seed = task.seed,
          .start = task.start_weights(),
          .start_is_trained = task.start_is_trained,
          .start_may_compete = task.start_may_compete,
          .never_worsens = task.never_worsens,
          .live_inputs = task.live_inputs != nullptr ? *task.live_inputs : std::vector<bool>()};
}

FitTask SerializedFit::task(const NetRows& rows, CheckpointHook* hook) const {
  return {.arch = arch,
          .optim = optim,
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
          .hook = hook};
}

void SerializedFit::serialize(Archive& archive) {
  archive.raw(arch.layers);
  archive.raw(arch.heads);
  archive.raw(optim);
  archive(arch.skip, arch.held, arch.side, arch.reach, arch.binned_work, arch.most_inputs,
          stop.patience, stop.target_loss, stop.by_average, seed, start, start_is_trained,
          start_may_compete, never_worsens, live_inputs, state, is_island, may_be_split, held);
}

}  // namespace shoal
