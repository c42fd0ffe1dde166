#include "gpu/gpu_ops.h"

namespace shoal {

std::unique_ptr<CtcLattice> GpuOps::lattice(ThreadPool* /*pool*/) const {
  fail("the CTC loss is not built for this device yet");
}

}  // namespace shoal
