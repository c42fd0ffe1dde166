// What a FleetTrainer's run will take, in memory and in work.

#include <algorithm>

#include "backend/cpu/tiling.h"
#include "data/table/encoded_rows.h"
#include "model/training/fleet_trainer.h"

namespace shoal {

double FleetTrainer::bytes_needed() const {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const Index longest = groups_.longest_first().front();
  double weights = 0;
  double tile = 0;
  for (const Variant& variant : model_.variants) {
    weights = std::max(weights, real(variant.arch.weights()));
    const Tiling tiling(variant.arch, groups_.row_count(longest));
    tile = std::max(tile, real(variant.arch.units()) * real(tiling.tile_rows));
  }
  const double threads = engine_.pool.size();
  const double width = engine_.pool.width();
  const double per_net = sizeof(float) * (weights + Curve::kMostPoints) + sizeof(Outcome);
  const double nets_per_id = real(nets_) / real(groups_.size());
  // The model is copied once as it is saved.
  double bytes = 2 * real(groups_.size()) * real(model_.members) * per_net;
  bytes += std::min(width, real(groups_.size())) * nets_per_id * per_net;
  // In flight: weights, their average, two slots, a gradient and its sum in double. For each
  // thread: a part of a gradient, and a tile's activations and deltas.
  bytes += std::min(width, real(nets_)) * 7 * sizeof(float) * weights;
  double solver = 0;
  for (const Candidate& candidate : candidates_.of(earlier(longest)))
    solver = std::max(solver, candidate.method.solver_bytes(model_.variants[candidate.variant].arch,
                                                            engine_.pool.size()));
  bytes += std::min(width, real(nets_)) * solver;
  bytes += threads * sizeof(float) * (weights + 3 * tile);
  if (model_.schema.reach() != Reach::row) bytes += step_bytes();
  if (const Recordings* recordings = encoder_.recordings()) bytes += recordings->bytes();
  const std::vector<Index> order = groups_.longest_first();
  for (const Index group :
       std::span(order).first(std::min<Index>(engine_.pool.width(), groups_.size()))) {
    bytes += real(groups_.row_count(group)) * 2 * sizeof(Index) +
             EncodedRows::bytes_needed(encoder_, steps_[group]);
  }
  return bytes;
}

double FleetTrainer::step_bytes() const {
  const std::vector<Index> order = groups_.longest_first();
  Index floats = 0;
  Index runs = 0;  // That one id can have under way.
  for (const Candidate& candidate : candidates_.of(earlier(order.front()))) {
    const Architecture& arch = model_.variants[candidate.variant].arch;
    const Index population = candidate.method.optimizer_for(arch, 1).population;
    Index outputs = arch.step_inputs();
    for (const LayerConfig& layer : arch.layers) outputs += layer.outputs;
    // With no way back, a step keeps only its layers' outputs.
    floats = std::max(floats, population > 0 ? outputs : arch.units());
    runs += model_.members * std::max<Index>(1, population);
  }
  // A series is run whole. Sequences are run in parts, and a long one is a part of its own.
  constexpr Index kPartSteps = Index{1} << 15;
  const bool in_parts = model_.schema.reach() == Reach::sequence;
  Index idle = engine_.pool.width();
  double steps = 0;
  for (const Index group : order) {
    const Index rows = steps_[group];
    const Index own = std::min(idle, runs);
    steps += static_cast<double>(own) *
             static_cast<double>(in_parts ? std::min(rows, longest_sequence_ + kPartSteps) : rows);
    idle -= own;
  }
  if (in_parts) steps += static_cast<double>(std::min(idle * kPartSteps, steps_[order.front()]));
  return steps * static_cast<double>(floats * sizeof(float) + 3 * sizeof(Index));
}

Load FleetTrainer::load_of(Index group, const Candidate& candidate) const {
  const Index rows = groups_.sequence_count(group);
  const Architecture& arch = model_.variants[candidate.variant].arch;
  Load load;
  load.add(arch, candidate.method.optimizer_for(arch, rows), rows,
           static_cast<double>(steps_[group]) / static_cast<double>(rows), 1);
  return load;
}

Load FleetTrainer::load() const {
  Load total;
  if (model_.has_context()) return total;  // None of it is for a GPU.
  for (Index group = 0; group < groups_.size(); ++group) {
    for (const Candidate& candidate : candidates_.of(earlier(group))) {
      const Load own = load_of(group, candidate);
      total.work += own.work * static_cast<double>(model_.members);
      total.step_work += own.step_work * static_cast<double>(model_.members);
    }
  }
  // Only nets of one architecture share a launch.
  total.step_work /= static_cast<double>(model_.variants.size());
  return total;
}

Index FleetTrainer::cost(Index group, const Candidate& candidate) const {
  return 1 + static_cast<Index>(std::min(load_of(group, candidate).work / 1e4, 1e12));
}

}  // namespace shoal
