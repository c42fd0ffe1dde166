// GpuOps' operations on steps.

#include "base/fail.h"
#include "gpu/gpu_ops.h"

namespace shoal {

void GpuOps::clear(float* data, Index floats) const {
  if (floats > 0) gpu_->zero(data, floats * Index{sizeof(float)});
}

void GpuOps::to_steps(const Extent&, const Volume&, const Tile&, const StepTile&) const {
  fail_device("recurrent layers need --device cpu");
}
void GpuOps::from_steps(const Extent&, const Volume&, const StepTile&, const Tile&) const {
  fail_device("recurrent layers need --device cpu");
}
void GpuOps::copy_steps(const Extent&, const Picks&, const StepTile&, bool, const StepTile&) const {
  fail_device("recurrent layers need --device cpu");
}
std::unique_ptr<Recurrence> GpuOps::recurrence(const CellPlan&, bool) const {
  fail_device("recurrent layers need --device cpu");
}

}  // namespace shoal
