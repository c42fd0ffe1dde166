#include "backend/gpu/nets/ops_runner.h"

#include "backend/gpu/arguments.h"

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
                    {ceil_div(fields_, 256) * ceil_div(rows, 64), 1, std::ssize(wave_.parts)},
                    wave_.orders, stores_.rows.held(), stores_.rows.streamed(), as_int(fields_),
                    as_int(rows), tile);
  }

 private:
  Stores& stores_;
  const Wave& wave_;
  Index fields_;
};

}  // namespace

void OpsRunner::release_ops() {
  ops_ = std::make_unique<GpuOps>(stores_.gpu, Formulas(arch_));
  weights_ = std::make_unique<Scratch<float>>(*stores_.gpu);
}

void OpsRunner::differentiate(const Wave& wave, float* gradients) {
  std::vector<DropoutMask> masks;
  for (const order::Part& part : wave.parts)
    masks.push_back({part.dropout_key, static_cast<std::uint32_t>(part.first)});
  prepare_and_run(wave, {.gradient = gradients, .dropout = wave.dropout, .masks = masks});
}

Tile OpsRunner::prepare_and_run(const Wave& wave, Pass pass) {
  const Index size = arch_.padded_weights();
  pass.nets = std::ssize(wave.parts);
  pass.rows = wave.rows;
  pass.weights = weights_->room(pass.nets * size);
  pass.net_stride = size;
  stores_.weights.program().run("collect_weights", {pass.nets, groups_along(size / 4)}, wave.orders,
                                stores_.weights.data(), arch_.weights(), size, weights_->data());
  return run(wave, pass, WaveRows(stores_, wave, arch_.fields()),
             {wave.sums, static_cast<std::size_t>(pass.nets * arch_.loss_sums())});
}

}  // namespace shoal
