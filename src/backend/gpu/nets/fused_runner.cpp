#include "backend/gpu/nets/runner.h"

namespace shoal {
namespace {

class FusedRunner final : public Runner {
 public:
  FusedRunner(Stores& stores, const Architecture& arch, const FusedSource& source)
      : stores_(stores), outputs_(arch.outputs()), source_(source) {}

  [[nodiscard]] std::vector<RowSlice> split(const Sampler& /*sampler*/, Index /*first*/, Index rows,
                                            const Route::Terms& /*terms*/) const override {
    return even_slices(rows, fused_part_rows(rows, false));
  }
  [[nodiscard]] std::vector<RowSlice> split_scored(const Sampler& /*sampler*/, Index /*first*/,
                                                   Index rows) const override {
    return even_slices(rows, fused_part_rows(rows, true));
  }
  [[nodiscard]] Index part_floats(Index /*rows*/) const override { return 0; }

  Tile evaluate(const LaunchBatch& batch, bool wanted) override {
    const Index parts = std::ssize(batch.parts);
    const Tile tile{wanted ? stores_.results.reserve(parts * outputs_ * batch.rows) : nullptr,
                    batch.rows, outputs_ * batch.rows};
    if (steps_ == nullptr) steps_ = &stores_.gpu->program(source_.steps());
    steps_->run("evaluate", {parts}, batch.orders, stores_.rows.held(), stores_.rows.streamed(),
                stores_.weights.data(), tile.data, tile.stride, batch.sums);
    return tile;
  }

  void differentiate(const LaunchBatch& batch, float* gradients) override {
    if (gradients_ == nullptr) gradients_ = &stores_.gpu->program(source_.gradients());
    gradients_->run("differentiate", {std::ssize(batch.parts)}, batch.orders, stores_.rows.held(),
                    stores_.rows.streamed(), stores_.weights.data(), batch.dropout, gradients,
                    batch.sums);
  }

 private:
  Stores& stores_;
  Index outputs_;
  const FusedSource& source_;
  const Program* steps_ = nullptr;
  const Program* gradients_ = nullptr;
};

}  // namespace

std::unique_ptr<Runner> fused_runner(Stores& stores, const Architecture& arch,
                                     const FusedSource& source) {
  return std::make_unique<FusedRunner>(stores, arch, source);
}

}  // namespace shoal
