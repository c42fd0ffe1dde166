// GpuOps' operations that move steps about. Their kernels are a program of their own.

#include "backend/gpu/arguments.h"
#include "backend/gpu/gpu_ops.h"
#include "kernels/scan.h"
#include "kernels/steps.h"

namespace shoal {
namespace {

void launch_transpose(const Program& program, bool back, const Extent& extent, const Volume& layout,
                      const Tile& tile, const StepTile& steps) {
  launch_on_tiles(program, "transpose",
                  {ceil_div(extent.rows, 64) * ceil_div(layout.units(), 16), 1, extent.nets},
                  std::int32_t{back}, as_int(extent.rows), layout, tile, steps);
}

}  // namespace

const Program& GpuOps::step_program() const {
  if (step_program_ == nullptr)
    step_program_ = &gpu_->program(std::string(kernels::scan) + kernels::steps);
  return *step_program_;
}

void GpuOps::clear(float* data, Index floats) const {
  if (floats > 0) gpu_->zero(data, floats * Index{sizeof(float)});
}

void GpuOps::to_steps(const Extent& extent, const Volume& layout, const Tile& in,
                      const StepTile& out) const {
  launch_transpose(step_program(), false, extent, layout, in, out);
}

void GpuOps::from_steps(const Extent& extent, const Volume& layout, const StepTile& in,
                        const Tile& out) const {
  launch_transpose(step_program(), true, extent, layout, out, in);
}

void GpuOps::copy_steps(const Extent& extent, const Picks& picks, const StepTile& in, bool add,
                        const StepTile& out) const {
  const std::span all(picks.steps, (extent.nets - 1) * picks.net_stride + extent.rows);
  launch_on_tiles(step_program(), "copy_steps",
                  {ceil_div(extent.rows * extent.units, 256), 1, extent.nets}, as_int(extent.units),
                  extent.rows, picks_.upload(all), picks.net_stride, in, std::int32_t{add}, out);
}

}  // namespace shoal
