#include "cpu/cpu_ops.h"

namespace shoal {

std::unique_ptr<CtcLattice> CpuOps::lattice(ThreadPool* /*pool*/) const {
  fail("the CTC loss is not built for this device yet");
}

}  // namespace shoal
