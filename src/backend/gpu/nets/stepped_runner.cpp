#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "backend/gpu/gpu_lattice.h"
#include "backend/gpu/nets/ops_runner.h"
#include "nn/layers/step_network.h"
#include "nn/ops/epoch_order.h"

namespace shoal {
namespace {

/// Lays the inputs of some parts side by side, from the held steps or else from the host.
class StepInputs {
 public:
  explicit StepInputs(Stores& stores) : stores_(stores) {}

  /// All nets share the result if there is one part.
  StepTile collect(std::span<const StepPart> step_parts, Index steps) {
    const Index inputs = step_parts.front().table.inputs;
    const Index net_stride = step_parts.size() > 1 ? steps * inputs : 0;
    std::vector<order::Move> held;
    std::vector<order::Move> streamed;
    std::map<const Route*, Index> offsets;
    values_.clear();
    bool is_ragged = false;
    for (Index net = 0; net < std::ssize(step_parts); ++net) {
      const Route& route = *step_parts[net].route;
      is_ragged = is_ragged || route.steps < steps;
      if (const auto table = stores_.rows.held_at(step_parts[net].table)) {
        for (std::size_t i = 0; i < route.spans.size(); ++i) {
          held.push_back({net * net_stride + route.spans[i].first * inputs,
                          *table + route.origins[i] * inputs, 0, route.spans[i].count * inputs, 0});
        }
        continue;
      }
      const auto [known, is_new] = offsets.try_emplace(&route, std::ssize(values_));
      streamed.push_back({net * net_stride, known->second, 0, route.steps * inputs, 0});
      if (!is_new) continue;
      values_.resize(known->second + route.steps * inputs);
      route.copy_inputs(step_parts[net].table, values_.data() + known->second);
    }

    if (net_stride == 0 && held.empty()) return {streamed_.upload(values_), inputs};
    // The batches along a series are copied, so that their launches have the same arguments.
    if (net_stride == 0 && held.size() == 1 && !step_parts.front().carry.region)
      return {const_cast<float*>(stores_.rows.held()) + held.front().from, inputs};
    const Index floats = std::ssize(step_parts) * steps * inputs;
    float* const out = is_ragged ? out_.zeros(floats) : out_.reserve(floats);
    if (!held.empty()) stores_.weights.launch(held, stores_.rows.held(), out);
    if (!streamed.empty()) stores_.weights.launch(streamed, streamed_.upload(values_), out);
    return {out, inputs, net_stride};
  }

 private:
  Stores& stores_;
  std::vector<float> values_;
  Scratch<float> streamed_{*stores_.gpu};
  Scratch<float> out_{*stores_.gpu};
};

/// About the device memory that training takes for each step. Architecture::units() has the inputs,
/// and each cell's outputs and saved values, but no deltas and none of the gates' sums.
Index floats_per_step(const Architecture& arch) {
  Index floats = 2 * arch.units() + arch.fields();
  for (const LayerConfig& layer : arch.layers) {
    floats += layer.directions > 0 ? 2 * layer.directions * layer.cell.sums()
                                   : 5 * (layer.inputs + layer.outputs);
  }
  return floats;
}

class SteppedRunner final : public OpsRunner {
 public:
  using OpsRunner::OpsRunner;

  /// A series is one part, however long. Sequences make parts of some thousands of steps.
  [[nodiscard]] std::vector<RowSlice> split(const Sampler& sampler, Index first, Index count,
                                            const Route::Terms& terms) const override {
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    if (sampler.shuffled)
      EpochOrder{sampler.seed, sampler.epoch, sampler.bucket}.read(*sampler.source, first, rows);
    const Index steps = std::clamp<Index>((Index{1} << 22) / step_floats_, 256, 8192);
    std::vector<RowSlice> slices;
    Index begin = 0;
    for (const Index end :
         terms.carries ? std::vector{count} : cut_routes(*sampler.source, rows, steps, 1)) {
      const auto route = std::make_shared<Route>();
      route->lay(*sampler.source, std::span(rows).first(end).subspan(begin), terms);
      slices.push_back({begin, end - begin, route});
      begin = end;
    }
    return slices;
  }
  [[nodiscard]] Index part_floats(Index steps) const override {
    return own_floats() + 2 * arch().carried() + step_floats_ * (steps + 2 * kVectorPad);
  }

  [[nodiscard]] Index floats_kept() const override { return floats_kept_; }
  void release() override {
    buffers_.reset();
    release_ops();
    floats_kept_ = 0;
  }

 private:
  struct Buffers {
    Buffers(Stores& stores, const Ops& ops, const Architecture& arch)
        : network(ops, arch, nullptr), inputs(stores), carry(*stores.gpu) {}

    StepNetwork network;
    StepInputs inputs;
    Scratch<float> carry;
  };

  Tile run(const LaunchBatch& batch, const Pass& pass, const RowSource& rows,
           std::span<double> sums) override {
    const bool is_shared = std::ranges::all_of(batch.step_parts, [&](const StepPart& own) {
      return own.route == batch.step_parts.front().route;
    });
    const auto step_parts = is_shared ? batch.step_parts.first(1) : batch.step_parts;
    routes_.resize(step_parts.size());
    Index steps = 0;
    for (std::size_t i = 0; i < step_parts.size(); ++i) {
      routes_[i] = *step_parts[i].route;
      steps = std::max(steps, routes_[i].steps);
    }
    if (!buffers_) buffers_.emplace(stores(), ops(), arch());
    floats_kept_ =
        std::max(floats_kept_, pass.nets * part_floats(steps) + lattice_floats(pass.nets, steps));

    Tile outputs;
    std::vector<int> tallies(pass.nets);
    std::ranges::transform(batch.step_parts, tallies.begin(), &StepPart::tally);
    stores().tallies.assign(std::move(tallies));
    const StepTile carry = move_carries(batch, false);
    buffers_->network.load(routes_, buffers_->inputs.collect(step_parts, steps), rows, {});
    buffers_->network.run({pass, carry}, 1, sums,
                          [&](const Tile& tile, Index, Index) { outputs = tile; });
    if (arch().labels_steps()) {
      const StepTile& all = buffers_->network.step_outputs();
      outputs = {all.data, all.stride, all.net_stride};
    }
    move_carries(batch, true);
    return outputs;
  }

  /// About what the CTC loss takes for `routes_`. It has rounds of its own, so it limits no batch.
  [[nodiscard]] Index lattice_floats(Index nets, Index steps) const {
    if (!arch().labels_steps()) return 0;
    Index labels = 0;
    for (const Route& route : routes_) {
      for (const Transcript& own : route.transcripts)
        labels = std::max<Index>(labels, std::ssize(own.labels));
    }
    const Index round = GpuLattice::usual_round_bytes(stores().gpu->info());
    const double bytes = GpuLattice::most_bytes({nets, steps, labels, arch().outputs(), 4}, round);
    return static_cast<Index>(bytes / 4);
  }

  /// Lays the parts' carries side by side, or puts the new ones `back` after the old. The result is
  /// empty if none has one.
  StepTile move_carries(const LaunchBatch& batch, bool back) {
    const Index size = arch().carried();
    std::vector<order::Move> moves;
    for (Index net = 0; net < std::ssize(batch.step_parts); ++net) {
      const WeightRef& own = batch.step_parts[net].carry;
      if (!own.region) continue;
      moves.push_back(back ? order::Move{own.offset() + size, net * size, 0, size, 0}
                           : order::Move{net * size, own.offset(), 0, size, 0});
    }
    if (moves.empty()) return {};
    WeightStore& store = stores().weights;
    float* const side_by_side = buffers_->carry.reserve(std::ssize(batch.step_parts) * size);
    store.launch(moves, back ? side_by_side : store.data(), back ? store.data() : side_by_side);
    return {side_by_side, size, size};
  }

  Index step_floats_ = floats_per_step(arch());
  Index floats_kept_ = 0;
  std::vector<Route> routes_;
  std::optional<Buffers> buffers_;
};

}  // namespace

std::unique_ptr<Runner> stepped_runner(Stores& stores, const Architecture& arch) {
  return std::make_unique<SteppedRunner>(stores, arch);
}

}  // namespace shoal
