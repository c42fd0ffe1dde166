#include "gpu/gpu_ops.h"

#include <cmath>

#include "cpu/cpu_ops.h"
#include "gpu/arguments.h"
#include "kernels/maps.h"
#include "kernels/products.h"
#include "kernels/row_loss.h"
#include "plan/train_state.h"

namespace shoal {
namespace {

constexpr Index kFloatBytes = sizeof(float);

Index padded_rows(const Extent& extent) {
  return round_up(extent.rows, kVectorPad);
}

/// Of 256 threads that take four rows each.
Index groups_for_fours(const Extent& extent) {
  return ceil_div(extent.units * padded_rows(extent), 4 * 256);
}

/// Of 64 threads that take a row each.
Index groups_for_rows(const Extent& extent) {
  return ceil_div(extent.rows, 64);
}

Grid product_grid(Index ms, Index ns, Index nets) {
  constexpr Index kSide = 64;
  return {ceil_div(ms, kSide) * ceil_div(ns, kSide), 1, nets};
}

/// Sends up the units that fill() makes in the host's memory.
template <class Fill>
void upload_units(Gpu& gpu, Index units, const Tile& out, const Fill& fill) {
  Floats host(units * out.stride);
  fill(Tile{host.data(), out.stride});
  if (units > 0) gpu.upload(out.data, host.data(), std::ssize(host) * kFloatBytes);
}

}  // namespace

GpuOps::GpuOps(std::shared_ptr<Gpu> gpu, Formulas formulas)
    : gpu_(std::move(gpu)), formulas_(std::move(formulas)), masks_(*gpu_) {}

const Program& GpuOps::program() const {
  if (program_ == nullptr || formulas_built_ != formulas_.size()) {
    program_ = &gpu_->program(formulas_.source() + "#define SPACE GLOBAL\n" + kernels::row_loss +
                              kernels::products + kernels::maps);
    formulas_built_ = formulas_.size();
  }
  return *program_;
}

template <class... Values>
void GpuOps::run(std::string_view kernel, Index groups, const Extent& extent,
                 const Values&... values) const {
  launch_on_tiles(program(), kernel, {groups, 1, extent.nets}, as_int(extent.units),
                  as_int(padded_rows(extent)), values...);
}

Buffer GpuOps::allocate(Index floats) const {
  const Index bytes = std::max<Index>(1, floats) * kFloatBytes;
  const std::shared_ptr<void> block = gpu_->allocate(bytes);
  gpu_->zero(block.get(), bytes);
  return std::static_pointer_cast<float>(block);
}

void GpuOps::gather(const Records& records, std::span<const Index> rows, const Tile& out) const {
  upload_units(*gpu_, records.fields, out,
               [&](const Tile& host) { CpuOps::best().gather(records, rows, host); });
}

void GpuOps::one_hot(const Records& records, std::span<const Index> rows, Index units,
                     const Tile& out) const {
  upload_units(*gpu_, units, out,
               [&](const Tile& host) { CpuOps::best().one_hot(records, rows, units, host); });
}

void GpuOps::product(const Extent& extent, Index inputs, const Matrix& matrix, const Tile& in,
                     const Tile& out) const {
  const Index rows = padded_rows(extent);
  launch_on_tiles(program(), "product", product_grid(extent.units, rows, extent.nets),
                  as_int(extent.units), as_int(rows), as_int(inputs), matrix.data,
                  matrix.row_stride, matrix.column_stride, matrix.net_stride, in.data, Index{1},
                  in.stride, in.net_stride, matrix.bias, std::int32_t{matrix.add}, out);
}

void GpuOps::product_gradient(const Extent& extent, Index inputs, const Tile& delta, const Tile& in,
                              const MatrixGradient& gradient) const {
  const std::int32_t adds{gradient.add};
  launch_on_tiles(program(), "product", product_grid(extent.units, inputs, extent.nets),
                  as_int(extent.units), as_int(inputs), as_int(extent.rows), delta.data,
                  delta.stride, Index{1}, delta.net_stride, in.data, in.stride, Index{1},
                  in.net_stride, nullptr, adds, gradient.data, inputs, gradient.net_stride);
  if (gradient.bias != nullptr)
    run("row_sums", ceil_div(extent.units, 8), extent, delta, adds, gradient.bias,
        gradient.net_stride);
}

void GpuOps::row_gradients(const Extent& extent, Index inputs, bool with_bias, const Tile& delta,
                           const Tile& in, const Tile& out) const {
  const Extent all = extent.with_units(extent.units * (inputs + (with_bias ? 1 : 0)));
  run("row_gradients", groups_for_fours(all), all, as_int(extent.units * inputs), as_int(inputs),
      delta, in, out);
}

void GpuOps::softmax(const Extent& extent, const Transfer& f, const Tile& in, const Tile& out,
                     const Delta& delta) const {
  run("capped_softmax", groups_for_rows(extent), extent, std::log(f.parameters[0]),
      std::log(f.parameters[1]), in, out, delta.tile, delta.factors, delta.net_stride);
}

void GpuOps::activate(const Extent& extent, const Transfer& f, const Tile& in,
                      const Tile& out) const {
  if (f.kind == Activation::softmax) return softmax(extent, f, in, out, {});
  if (f.kind == Activation::winners)
    return run("share_among_winners", groups_for_rows(extent), extent, f.parameters[0], in, out);
  run("activate", groups_for_fours(extent), extent, formulas_.number(f), in, out);
}

void GpuOps::activate_gradient(const Extent& extent, const Transfer& f, const Tile& in,
                               const Tile& out, const Delta& delta) const {
  if (f.kind == Activation::softmax) return softmax(extent, f, in, out, delta);
  run("activate_gradient", groups_for_fours(extent), extent, formulas_.number(f),
      f.slope_needs_input() ? in : out, out, delta.tile, delta.factors, delta.net_stride);
}

void GpuOps::dropout(const Extent& extent, float share, std::span<const DropoutMask> masks,
                     const Tile& in, const Tile& out) const {
  run("dropout", groups_for_fours(extent), extent, share, masks_.upload(masks), in, out);
}

void GpuOps::loss(const Extent& extent, const Head& head, const Tile& outputs, const Truth& truth,
                  const Tile& delta, std::span<double> sums) const {
  run("loss", 1, extent, as_int(extent.nets), loss_kind(head), formulas_.number(head), outputs,
      truth.targets, truth.weights, truth.scale, delta, sums.data());
}

void GpuOps::root_weights(const Extent& extent, Index unit, const Truth& truth,
                          const Tile& delta) const {
  run("root_weights", groups_for_fours(extent), extent, as_int(unit), truth.targets, truth.weights,
      delta);
}

}  // namespace shoal
