#pragma once

#include <memory>

#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/nets/runner.h"
#include "nn/layers/layer.h"

namespace shoal {

/// What the runners share that go layer by layer over GpuOps, with the parts along the net axis.
class OpsRunner : public Runner {
 public:
  OpsRunner(Stores& stores, const Architecture& arch) : stores_(stores), arch_(arch) {
    release_ops();
  }

  Tile evaluate(const LaunchBatch& batch, bool /*wanted*/) final {
    return prepare_and_run(batch, {});
  }
  void differentiate(const LaunchBatch& batch, float* gradients) final;

 protected:
  /// `rows` fills a tile for each part. Returns the outputs.
  virtual Tile run(const LaunchBatch& batch, const Pass& pass, const RowSource& rows,
                   std::span<double> sums) = 0;

  [[nodiscard]] Stores& stores() const { return stores_; }
  [[nodiscard]] const Architecture& arch() const { return arch_; }
  [[nodiscard]] const Ops& ops() const { return *ops_; }
  /// What a part needs whatever its length: its weights, and a recurrent layer's turned over.
  [[nodiscard]] Index own_floats() const {
    return arch_.padded_weights() * (arch_.has(LayerKind::recurrent) ? 2 : 1);
  }
  /// Gives back the memory of the weights and of ops(), which nothing may still use.
  void release_ops();

 private:
  Tile prepare_and_run(const LaunchBatch& batch, Pass pass);

  Stores& stores_;
  const Architecture& arch_;
  std::unique_ptr<GpuOps> ops_;
  std::unique_ptr<Scratch<float>> weights_;
};

}  // namespace shoal
