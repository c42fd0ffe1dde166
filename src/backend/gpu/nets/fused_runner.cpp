#include "backend/gpu/nets/runner.h"

namespace shoal {
namespace {

class FusedRunner final : public Runner {
 public:
  FusedRunner(Stores& stores, const Architecture& arch, const Program& program)
      : stores_(stores), outputs_(arch.outputs()), program_(program) {}

  [[nodiscard]] std::vector<RowSlice> split(const Sampler& /*sampler*/, Index /*first*/, Index rows,
                                            const Route::Terms& /*terms*/) const override {
    return even_slices(rows, fused_part_rows(rows));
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

 private:
  Stores& stores_;
  Index outputs_;
  const Program& program_;
};

}  // namespace

std::unique_ptr<Runner> fused_runner(Stores& stores, const Architecture& arch,
                                     const Program& program) {
  return std::make_unique<FusedRunner>(stores, arch, program);
}

}  // namespace shoal
