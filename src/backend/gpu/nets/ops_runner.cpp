#include "backend/gpu/nets/ops_runner.h"

#include "backend/gpu/arguments.h"

namespace shoal {
namespace {

/// Gives each net of a tile the rows of one part.
class BatchRows final : public RowSource {
 public:
  BatchRows(Stores& stores, const LaunchBatch& batch, Index fields)
      : stores_(stores), batch_(batch), fields_(fields) {}

  [[nodiscard]] Index size() const override { return batch_.rows; }
  void fill(const Ops& /*ops*/, std::span<const Index> /*rows*/, const Tile& tile) const override {
    const Index rows = round_up(batch_.rows, kVectorPad);
    launch_on_tiles(stores_.weights.program(), "collect_rows",
                    {ceil_div(fields_, 256) * ceil_div(rows, 64), 1, std::ssize(batch_.parts)},
                    batch_.orders, stores_.rows.held(), stores_.rows.streamed(), as_int(fields_),
                    as_int(rows), tile);
  }

 private:
  Stores& stores_;
  const LaunchBatch& batch_;
  Index fields_;
};

}  // namespace

void OpsRunner::release_ops() {
  ops_ = std::make_unique<GpuOps>(stores_.gpu, Formulas::with_usual(arch_),
                                  stores_.limits.tensor_cores, &stores_.tallies);
  weights_ = std::make_unique<Scratch<float>>(*stores_.gpu);
}

void OpsRunner::differentiate(const LaunchBatch& batch, float* gradients) {
  std::vector<DropoutMask> masks;
  for (const order::Part& part : batch.parts)
    masks.push_back({part.dropout_key, static_cast<std::uint32_t>(part.first)});
  prepare_and_run(batch, {.gradient = gradients, .dropout = batch.dropout, .masks = masks});
}

Tile OpsRunner::prepare_and_run(const LaunchBatch& batch, Pass pass) {
  const Index size = arch_.padded_weights();
  pass.nets = std::ssize(batch.parts);
  pass.rows = batch.rows;
  pass.weights = weights_->reserve(pass.nets * size);
  pass.net_stride = size;
  stores_.weights.program().run("collect_weights", {pass.nets, groups_along(size / 4)},
                                batch.orders, stores_.weights.data(), arch_.weights(), size,
                                weights_->data());
  return run(batch, pass, BatchRows(stores_, batch, arch_.fields()),
             {batch.sums, static_cast<std::size_t>(pass.nets * arch_.loss_sums())});
}

}  // namespace shoal
