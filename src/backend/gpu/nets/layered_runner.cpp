#include <optional>

#include "backend/gpu/nets/ops_runner.h"
#include "nn/layers/network.h"

namespace shoal {
namespace {

class LayeredRunner final : public OpsRunner {
 public:
  using OpsRunner::OpsRunner;

  /// A net that uses each weight many times on a row has enough work in a few rows, and a very long
  /// window has the memory for no more.
  [[nodiscard]] std::vector<RowSlice> split(const Sampler& /*sampler*/, Index /*first*/, Index rows,
                                            const Route::Terms& /*terms*/) const override {
    if (arch().units() > Index{1} << 19) return even_slices(rows, kVectorPad);
    return even_slices(rows, arch().forward_work() > 4 * arch().weights() ? 64 : 256);
  }
  /// A layer has up to three tiles, and one holds deltas.
  [[nodiscard]] Index part_floats(Index rows) const override {
    return own_floats() + 4 * arch().units() * (round_up(rows, kVectorPad) + kVectorPad);
  }

  [[nodiscard]] Index floats_kept() const override { return nets_ * part_floats(rows_); }
  void release() override {
    network_.reset();
    release_ops();
    nets_ = rows_ = 0;
  }

 private:
  void make_room(Index nets, Index rows) {
    if (nets <= nets_ && rows <= rows_) return;
    // Training and validation alternate, so there should be room for both.
    if (std::max(nets, nets_) * part_floats(std::max(rows, rows_)) <= 2 * stores().limits.scratch) {
      nets = std::max(nets, nets_);
      rows = std::max(rows, rows_);
    }
    network_.emplace(ops(), arch(), nets, rows, Network::Rows::own);
    nets_ = nets;
    rows_ = rows;
  }

  Tile run(const LaunchBatch& batch, const Pass& pass, const RowSource& rows,
           std::span<double> sums) override {
    make_room(pass.nets, batch.rows);
    network_->load(rows, {});
    return network_->run(pass, 1, sums);
  }

  std::optional<Network> network_;
  Index nets_ = 0;
  Index rows_ = 0;
};

}  // namespace

std::unique_ptr<Runner> layered_runner(Stores& stores, const Architecture& arch) {
  return std::make_unique<LayeredRunner>(stores, arch);
}

}  // namespace shoal
