#include "base/fail.h"
#include "gpu/gpu_ops.h"

namespace shoal {

void GpuOps::convolve(const Extent&, const Scan&, const Matrix&, const Tile&, const Tile&) const {
  fail_device("this layer runs only on the CPU");
}

void GpuOps::convolve_gradient(const Extent&, const Scan&, const Tile&, const Tile&,
                               const MatrixGradient&) const {
  fail_device("this layer runs only on the CPU");
}

void GpuOps::convolve_back(const Extent&, const Scan&, const Matrix&, const Tile&,
                           const Tile&) const {
  fail_device("this layer runs only on the CPU");
}

void GpuOps::pool(const Extent&, const Scan&, const Tile&, const Tile&, const Tile&) const {
  fail_device("this layer runs only on the CPU");
}

void GpuOps::pool_back(const Extent&, const Scan&, const Tile&, const Tile&, const Tile&) const {
  fail_device("this layer runs only on the CPU");
}

void GpuOps::normalize(const Extent&, const Matrix&, const Tile&, const Tile&, const Tile&) const {
  fail_device("this layer runs only on the CPU");
}

void GpuOps::normalize_gradient(const Extent&, const Matrix&, const Tile&, const Tile&, const Tile&,
                                const MatrixGradient&, const Tile&) const {
  fail_device("this layer runs only on the CPU");
}

}  // namespace shoal
