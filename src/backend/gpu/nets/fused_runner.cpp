#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/runner.h"

namespace shoal {
namespace {

class FusedRunner final : public Runner {
 public:
  FusedRunner(Stores& stores, const Architecture& arch, const std::string& source)
      : stores_(stores), outputs_(arch.outputs()), program_(stores.gpu->program(source)) {}

  /// Enough parts to fill a large card, and each enough rows to repay loading the weights.
  [[nodiscard]] std::vector<RowSlice> split(const Sampler& /*sampler*/, Index /*first*/, Index rows,
                                            const Route::Terms& /*terms*/) const override {
    return even_slices(rows, std::clamp<Index>(round_up(rows / 512, 64), 256, 4096));
  }
  [[nodiscard]] Index part_floats(Index /*rows*/) const override { return 0; }

  Tile evaluate(const LaunchBatch& batch, bool wanted) override {
    const Index parts = std::ssize(batch.parts);
    const Tile tile{wanted ? stores_.results.reserve(parts * outputs_ * batch.rows) : nullptr,
                    batch.rows, outputs_ * batch.rows};
    program_.run("evaluate", {parts}, batch.orders, stores_.rows.held(), stores_.rows.streamed(),
                 stores_.weights.data(), tile.data, tile.stride, batch.sums);
    return tile;
  }

  void differentiate(const LaunchBatch& batch, float* gradients) override {
    program_.run("differentiate", {std::ssize(batch.parts)}, batch.orders, stores_.rows.held(),
                 stores_.rows.streamed(), stores_.weights.data(), batch.dropout, gradients,
                 batch.sums);
  }

  const Program* trainer() override { return &program_; }

 private:
  Stores& stores_;
  Index outputs_;
  const Program& program_;
};

}  // namespace

std::unique_ptr<Runner> fused_runner(Stores& stores, const Architecture& arch) {
  const auto source = fused_source(arch, stores.limits.local_bytes, stores.limits.tensor_cores);
  return source ? std::make_unique<FusedRunner>(stores, arch, *source) : nullptr;
}

}  // namespace shoal
