#include <optional>

#include "gpu/arguments.h"
#include "gpu/gpu_ops.h"
#include "gpu/nets/runner.h"
#include "layers/network.h"
#include "plan/train_state.h"

namespace shoal {
namespace {

/// Gives each net of a tile the rows of one part.
class WaveRows final : public RowSource {
 public:
  WaveRows(Stores& stores, const Wave& wave, Index fields)
      : stores_(stores), wave_(wave), fields_(fields) {}

  [[nodiscard]] Index size() const override { return wave_.rows; }
  void fill(const Ops& /*ops*/, std::span<const Index> /*rows*/, const Tile& tile) const override {
    const Index rows = round_up(wave_.rows, kVectorPad);
    launch_on_tiles(stores_.weights.program(), "collect_rows",
                    {ceil_div(fields_, 256), ceil_div(rows, 64), std::ssize(wave_.parts)},
                    wave_.orders, stores_.rows.held(), stores_.rows.streamed(), as_int(fields_),
                    as_int(rows), tile);
  }

 private:
  Stores& stores_;
  const Wave& wave_;
  Index fields_;
};

class LayeredRunner final : public Runner {
 public:
  LayeredRunner(Stores& stores, const Plan& plan)
      : stores_(stores),
        plan_(plan),
        size_(plan.padded_weights()),
        ops_(stores.gpu, Formulas(plan)) {}

  /// A net that uses each weight many times on a row has enough work in a few rows.
  [[nodiscard]] Index part_rows(Index /*rows*/) const override {
    return plan_.forward_work() > 4 * plan_.weights() ? 64 : 256;
  }
  /// A layer has up to three tiles, and one holds deltas.
  [[nodiscard]] Index part_floats(Index rows) const override {
    return size_ + 4 * plan_.units() * (round_up(rows, kVectorPad) + kVectorPad);
  }

  Tile evaluate(const Wave& wave, bool /*wanted*/) override { return run(wave, {}); }

  void differentiate(const Wave& wave, float* gradients) override {
    std::vector<DropoutMask> masks;
    for (const order::Part& part : wave.parts)
      masks.push_back({part.dropout_key, static_cast<std::uint32_t>(part.first)});
    run(wave, {.gradient = gradients, .dropout = wave.dropout, .masks = masks});
  }

  [[nodiscard]] Index floats_kept() const override { return nets_ * part_floats(rows_); }
  void release() override {
    network_.reset();
    weights_.reset();
    nets_ = rows_ = 0;
  }

 private:
  void make_room(Index nets, Index rows) {
    if (nets <= nets_ && rows <= rows_) return;
    // Training and validation alternate, so there should be room for both.
    if (std::max(nets, nets_) * part_floats(std::max(rows, rows_)) <= 2 * stores_.limits.scratch) {
      nets = std::max(nets, nets_);
      rows = std::max(rows, rows_);
    }
    release();
    network_.emplace(ops_, plan_, nets, rows, Network::Rows::own);
    weights_ = ops_.allocate(nets * size_);
    nets_ = nets;
    rows_ = rows;
  }

  Tile run(const Wave& wave, Pass pass) {
    pass.nets = std::ssize(wave.parts);
    pass.rows = wave.rows;
    make_room(pass.nets, pass.rows);
    pass.weights = weights_.get();
    pass.net_stride = size_;
    stores_.weights.program().run("collect_weights", {pass.nets, groups_along(size_ / 4)},
                                  wave.orders, stores_.weights.data(), plan_.weights(), size_,
                                  weights_.get());
    const WaveRows rows(stores_, wave, plan_.fields());
    network_->load(rows, {});
    return network_->run(pass, 1,
                         {wave.sums, static_cast<std::size_t>(pass.nets * plan_.loss_sums())});
  }

  Stores& stores_;
  const Plan& plan_;
  Index size_;
  GpuOps ops_;
  std::optional<Network> network_;
  Buffer weights_;
  Index nets_ = 0;
  Index rows_ = 0;
};

}  // namespace

std::unique_ptr<Runner> layered_runner(Stores& stores, const Plan& plan) {
  return std::make_unique<LayeredRunner>(stores, plan);
}

}  // namespace shoal
