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

/// Lays the inputs of some journeys side by side, from the held steps or else from the host.
class StepInputs {
 public:
  explicit StepInputs(Stores& stores) : stores_(stores) {}

  /// All nets share the result if there is one journey.
  StepTile collect(std::span<const Journey> journeys, Index steps) {
    const Index inputs = journeys.front().table.inputs;
    const Index net_stride = journeys.size() > 1 ? steps * inputs : 0;
    std::vector<order::Move> held;
    std::vector<order::Move> streamed;
    std::map<const Route*, Index> offsets;
    values_.clear();
    bool is_ragged = false;
    for (Index net = 0; net < std::ssize(journeys); ++net) {
      const Route& route = *journeys[net].route;
      is_ragged = is_ragged || route.steps < steps;
      if (const auto table = stores_.rows.held_at(journeys[net].table)) {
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
      route.copy_inputs(journeys[net].table, values_.data() + known->second);
    }

    if (net_stride == 0 && held.empty()) return {streamed_.upload(values_), inputs};
    if (net_stride == 0 && held.size() == 1)
      return {const_cast<float*>(stores_.rows.held()) + held.front().from, inputs};
    const Index floats = std::ssize(journeys) * steps * inputs;
    float* const out = is_ragged ? out_.zeros(floats) : out_.room(floats);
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
/// and each cell's outputs and notes, but no deltas and none of the gates' sums.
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
  [[nodiscard]] std::vector<Cut> cut(const Feed& feed, Index first, Index count,
                                     const Route::Terms& terms) const override {
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    if (feed.shuffled)
      EpochOrder{feed.seed, feed.epoch, feed.bucket}.read(*feed.source, first, rows);
    const Index steps = std::clamp<Index>((Index{1} << 22) / step_floats_, 256, 8192);
    std::vector<Cut> cuts;
    Index begin = 0;
    for (const Index end :
         terms.carries ? std::vector{count} : cut_routes(*feed.source, rows, steps, 1)) {
      const auto route = std::make_shared<Route>();
      route->lay(*feed.source, std::span(rows).first(end).subspan(begin), terms);
      cuts.push_back({begin, end - begin, route});
      begin = end;
    }
    return cuts;
  }
  [[nodiscard]] Index part_floats(Index steps) const override {
    return own_floats() + 2 * arch().carried() + step_floats_ * (steps + 2 * kVectorPad);
  }

  [[nodiscard]] Index floats_kept() const override { return floats_kept_; }
  void release() override {
    room_.reset();
    release_ops();
    floats_kept_ = 0;
  }

 private:
  struct Room {
    Room(Stores& stores, const Ops& ops, const Architecture& arch)
        : network(ops, arch, nullptr), inputs(stores), carry(*stores.gpu) {}

    StepNetwork network;
    StepInputs inputs;
    Scratch<float> carry;
  };

  Tile run(const Wave& wave, const Pass& pass, const RowSource& rows,
           std::span<double> sums) override {
    const bool is_shared = std::ranges::all_of(wave.journeys, [&](const Journey& own) {
      return own.route == wave.journeys.front().route;
    });
    const auto journeys = is_shared ? wave.journeys.first(1) : wave.journeys;
    routes_.resize(journeys.size());
    Index steps = 0;
    for (std::size_t i = 0; i < journeys.size(); ++i) {
      routes_[i] = *journeys[i].route;
      steps = std::max(steps, routes_[i].steps);
    }
    if (!room_) room_.emplace(stores(), ops(), arch());
    floats_kept_ =
        std::max(floats_kept_, pass.nets * part_floats(steps) + lattice_floats(pass.nets, steps));

    Tile outputs;
    std::vector<Sweeps> sweeps(pass.nets);
    const StepTile carry = move_carries(wave, false);
    room_->network.load(routes_, room_->inputs.collect(journeys, steps), rows, {});
    room_->network.run({pass, carry, sweeps}, 1, sums,
                       [&](const Tile& tile, Index, Index) { outputs = tile; });
    if (arch().labels_steps()) {
      const StepTile& all = room_->network.step_outputs();
      outputs = {all.data, all.stride, all.net_stride};
    }
    move_carries(wave, true);
    for (Index net = 0; net < pass.nets; ++net) {
      stores().sweeps += sweeps[net];
      if (Sweeps* own = wave.journeys[net].sweeps) *own += sweeps[net];
    }
    return outputs;
  }

  /// About what the CTC loss takes for `routes_`. It has rounds of its own, so it limits no wave.
  [[nodiscard]] Index lattice_floats(Index nets, Index steps) const {
    if (!arch().labels_steps()) return 0;
    Index labels = 0;
    for (const Route& route : routes_) {
      for (const Transcript& own : route.transcripts)
        labels = std::max(labels, std::ssize(own.labels));
    }
    const Index round = GpuLattice::usual_round_bytes(stores().gpu->info());
    const double bytes = GpuLattice::most_bytes({nets, steps, labels, arch().outputs(), 4}, round);
    return static_cast<Index>(bytes / 4);
  }

  /// Lays the parts' carries side by side, or puts them `back`. The result is empty if none has
  /// one.
  StepTile move_carries(const Wave& wave, bool back) {
    const Index size = arch().carried();
    std::vector<order::Move> moves;
    for (Index net = 0; net < std::ssize(wave.journeys); ++net) {
      const Place& own = wave.journeys[net].carry;
      if (!own.region) continue;
      moves.push_back({net * size, own.offset(), 0, size, 0});
      if (back) std::swap(moves.back().to, moves.back().from);
    }
    if (moves.empty()) return {};
    WeightStore& store = stores().weights;
    float* const side_by_side = room_->carry.room(std::ssize(wave.journeys) * size);
    store.launch(moves, back ? side_by_side : store.data(), back ? store.data() : side_by_side);
    return {side_by_side, size, size};
  }

  Index step_floats_ = floats_per_step(arch());
  Index floats_kept_ = 0;
  std::vector<Route> routes_;
  std::optional<Room> room_;
};

}  // namespace

std::unique_ptr<Runner> stepped_runner(Stores& stores, const Architecture& arch) {
  return std::make_unique<SteppedRunner>(stores, arch);
}

}  // namespace shoal
