#include "backend/gpu/nets/gpu_curvature.h"

#include <numeric>

#include "backend/gpu/gpu_ops.h"
#include "nn/layers/curvature.h"

namespace shoal {

void gpu_curvature(const Stores& stores, const Architecture& arch,
                   const CurvatureRequest& request) {
  constexpr Index kTileRows = 1024;
  constexpr Index kSummedRows = 8 * kTileRows;  // Longer sums continue in double.
  const Index count = request.rows.size();
  const Index tile_rows = std::min(kTileRows, count);
  const GpuOps ops(stores.gpu, Formulas(arch));
  Network network(ops, arch, 1, tile_rows);
  Curvature curvature(ops, network, tile_rows);
  Scratch<float> weights(*stores.gpu);
  Scratch<float> panels(*stores.gpu);
  std::vector<double> total(Curvature::size(arch.weights()));
  Pass pass{.weights = weights.upload(request.weights)};
  std::vector<Index> rows;
  for (Index first = 0; first < count; first += tile_rows) {
    pass.rows = std::min(tile_rows, count - first);
    pass.add_gradient = first % kSummedRows > 0;
    rows.resize(pass.rows);
    std::iota(rows.begin(), rows.end(), first);
    curvature.run(pass, request.rows, rows, panels.reserve(std::ssize(total)));
    if (const Index end = first + pass.rows; end == count || end % kSummedRows == 0)
      std::ranges::transform(total, panels.download(std::ssize(total)), total.begin(), std::plus());
  }
  Curvature::unpack(total, arch, count, request.matrix);
}

}  // namespace shoal
