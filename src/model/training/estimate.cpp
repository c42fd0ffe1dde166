#include "model/training/estimate.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/tiling.h"

namespace shoal {
namespace {

double real(Index count) {
  return static_cast<double>(count);
}

/// What a trained net takes in the model.
double net_bytes(const Architecture& arch) {
  return sizeof(float) * real(arch.weights() + 2 * Curve::kMostPoints) + sizeof(Outcome);
}

}  // namespace

Estimate::Estimate(const Problem& problem, const TrainedModel& model, const Dataset& data)
    : problem_(problem),
      data_(data),
      sizes_(data.groups.size()),
      order_(data.groups.longest_first()),
      longest_sequence_(data.groups.longest_sequence()) {
  const auto add = [&](const std::vector<PlannedNets>& all) {
    TaskSize size{.work = 1, .nets = 0};
    double largest = 0;
    Index parallel = 0;
    for (const PlannedNets& nets : all) {
      Load own;
      own.add(nets.arch, nets.optim, nets.rows, real(nets.steps) / real(nets.rows),
              real(nets.count));
      size.work += own.work;
      size.nets += nets.count;
      if (nets.is_refit) continue;
      load_ += own;
      parallel += nets.count;
      const Index kept =
          model.variants.empty() ? model.runs * std::ssize(model.shared) : nets.count;
      largest = std::max(largest, net_bytes(nets.arch) * real(kept));
    }
    most_parallel_ = std::max(most_parallel_, parallel);
    // Each ensemble keeps one point of the sweep.
    kept_bytes_ += largest;
    return size;
  };
  const std::vector<PlannedNets> shared = problem.plan_shared();
  shared_work_ = add(shared).work - 1;
  most_parallel_ = 1;
  for (Index group = 0; group < std::ssize(sizes_); ++group)
    own_work_ += (sizes_[group] = add(problem.plan(group))).work;
  std::ranges::stable_sort(order_, std::greater(), [&](Index group) { return sizes_[group].work; });
  // Only nets of one architecture share a launch.
  load_.step_work /= real(std::max<Index>(1, std::ssize(model.variants)));
  if (model.traits().is_sequential) load_ = {};
  for (Index row = 0; data.encoder.recordings() != nullptr && row < data.frame->rows; ++row)
    longest_sequence_ = std::max(longest_sequence_, data.encoder.steps(row));
}

double Estimate::bytes_in_flight(const PlannedNets& nets, int threads) const {
  const Architecture& arch = nets.arch;
  // Weights, their average, two slots, a gradient, its sum in double, and the result.
  const double own =
      8 * sizeof(float) * real(arch.weights()) + nets.config.solver_bytes(arch, threads);
  if (!arch.reads_steps()) return own;

  // A series is run whole. Sequences are run in parts, and a long one is a part of its own.
  constexpr Index kPartSteps = Index{1} << 15;
  const bool is_series = arch.reach == Reach::series;
  const Index steps = is_series ? nets.steps : std::min(nets.steps, longest_sequence_ + kPartSteps);
  // A step keeps its layers' outputs. Within a batch it also keeps all that the way back needs.
  Index outputs = arch.step_inputs();
  for (const LayerConfig& layer : arch.layers) outputs += layer.outputs;
  const Index batch = is_series ? nets.optim.batch_rows(steps) : steps;
  const double units = real(arch.units() - arch.side);
  const double floats =
      nets.optim.population > 0
          ? real(steps) * real(outputs * std::min<Index>(nets.optim.population, threads))
      : batch < steps ? 2 * (real(steps) * real(outputs) + real(batch) * units)
                      : real(steps) * units;
  return own + sizeof(float) * floats + 3 * sizeof(Index) * real(steps);
}

double Estimate::bytes(int threads, int width) const {
  double nets_bytes = 0;
  double thread_floats = 0;
  Index room = width;
  const auto add = [&](const std::vector<PlannedNets>& all) {
    // Of a sweep, the largest nets could be those in flight. The others wait with their weights.
    double largest = 0;
    Index count = 0;
    for (const PlannedNets& nets : all) {
      if (nets.is_refit) continue;
      count += nets.count;
      largest = std::max(largest, bytes_in_flight(nets, threads));
      nets_bytes += real(nets.count) * net_bytes(nets.arch);
      // A part of a gradient, and a tile's activations and deltas.
      const double tile = real(nets.arch.units()) * real(Tiling(nets.arch, nets.rows).tile_rows);
      thread_floats = std::max(thread_floats, real(nets.arch.weights()) + 3 * tile);
    }
    nets_bytes += largest * real(std::min(count, room));
    room -= std::min(count, room);
  };
  add(problem_.plan_shared());
  const auto in_flight = order().first(std::min<std::size_t>(width, order_.size()));
  for (const Index group : in_flight) add(problem_.plan(group));
  return kept_bytes_ + nets_bytes + threads * sizeof(float) * thread_floats +
         problem_.row_bytes(in_flight) + data_.frame->bytes();
}

}  // namespace shoal
