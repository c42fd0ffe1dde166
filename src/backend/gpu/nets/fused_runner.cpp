#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/runner.h"

namespace shoal {
namespace {

class FusedRunner final : public Runner {
 public:
  FusedRunner(Stores& stores, const Architecture& arch, const std::string& source)
      : stores_(stores), outputs_(arch.outputs()), program_(stores.gpu->program(source)) {}

  /// Enough parts to fill a large card, and each enough rows to repay loading the weights.
  [[nodiscard]] std::vector<Cut> cut(const Feed& /*feed*/, Index /*first*/, Index rows,
                                     const Route::Terms& /*terms*/) const override {
    return even_cuts(rows, std::clamp<Index>(round_up(rows / 512, 64), 256, 4096));
  }
  [[nodiscard]] Index part_floats(Index /*rows*/) const override { return 0; }

  Tile evaluate(const Wave& wave, bool wanted) override {
    const Index parts = std::ssize(wave.parts);
    const Tile tile{wanted ? stores_.results.room(parts * outputs_ * wave.rows) : nullptr,
                    wave.rows, outputs_ * wave.rows};
    program_.run("evaluate", {parts}, wave.orders, stores_.rows.held(), stores_.rows.streamed(),
                 stores_.weights.data(), tile.data, tile.stride, wave.sums);
    return tile;
  }

  void differentiate(const Wave& wave, float* gradients) override {
    program_.run("differentiate", {std::ssize(wave.parts)}, wave.orders, stores_.rows.held(),
                 stores_.rows.streamed(), stores_.weights.data(), wave.dropout, gradients,
                 wave.sums);
  }

  const Program* trainer() override { return &program_; }

 private:
  Stores& stores_;
  Index outputs_;
  const Program& program_;
};

}  // namespace

std::unique_ptr<Runner> fused_runner(Stores& stores, const Architecture& arch) {
  const auto source = fused_source(arch, stores.limits.local_bytes);
  return source ? std::make_unique<FusedRunner>(stores, arch, *source) : nullptr;
}

}  // namespace shoal
