#include "backend/gpu/gpu_ops.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_ops.h"
#include "backend/gpu/arguments.h"
#include "backend/gpu/tensor_source.h"
#include "base/aligned.h"
#include "kernels/maps.h"
#include "kernels/products.h"
#include "kernels/row_loss.h"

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

/// For one net, each with a square of results and a share of the depth.
Index product_groups(Index side, const Extent& extent, Index depth, Index share) {
  return ceil_div(extent.units, side) * ceil_div(std::max<Index>(1, extent.rows), side) *
         (depth > share ? ceil_div(depth, share) : 1);
}

/// Sends up the units that fill() makes in the host's memory.
template <class Fill>
void upload_units(Gpu& gpu, Index units, const Tile& out, const Fill& fill) {
  Floats host(units * out.stride);
  fill(Tile{host.data(), out.stride});
  if (units > 0) gpu.upload(out.data, host.data(), std::ssize(host) * kFloatBytes);
}

}  // namespace

GpuOps::GpuOps(std::shared_ptr<Gpu> gpu, Formulas formulas, TensorCores tensor_cores,
               ChunkTallies* tallies)
    : gpu_(std::move(gpu)),
      tensor_cores_(tensor_cores),
      tallies_(tallies),
      formulas_(std::move(formulas)),
      masks_(*gpu_) {}

std::string GpuOps::source(const Formulas& formulas, TensorCores tensor_cores) {
  return formulas.source() + "#define SPACE GLOBAL\n" + kernels::row_loss + mixture_source() +
         tensor_source(tensor_cores) + kernels::products + kernels::maps;
}

const Program& GpuOps::program() const {
  if (program_ == nullptr || formulas_built_ != formulas_.size()) {
    program_ = &gpu_->program(source(formulas_, tensor_cores_));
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

void GpuOps::launch_product(const Program& program, Index side, const Extent& extent, Index depth,
                            Index share, const Matrix& a, const Matrix& b, const Tile& out,
                            const Tile& totals) {
  launch_on_tiles(program, side == kLargeSide ? "product_64" : "product_32",
                  {product_groups(side, extent, depth, share), 1, extent.nets},
                  as_int(extent.units), as_int(extent.rows), as_int(depth), as_int(share), a.data,
                  as_int(a.row_stride), as_int(a.column_stride), a.net_stride, b.data,
                  as_int(b.row_stride), as_int(b.column_stride), b.net_stride, a.bias,
                  std::int32_t{a.add}, out, totals.data, totals.stride);
}

void GpuOps::launch_product(const Extent& extent, Index depth, Index share, const Matrix& a,
                            const Matrix& b, const Tile& out, const Tile& totals) const {
  // Small squares read the factors more often, but end sooner if the card has room for them.
  const bool fills_card =
      extent.nets * product_groups(kLargeSide, extent, depth, share) >= gpu_->info().units;
  const bool is_small = std::max(extent.units, extent.rows) <= kSmallSide;
  launch_product(program(), fills_card && !is_small ? kLargeSide : kSmallSide, extent, depth, share,
                 a, b, out, totals);
}

void GpuOps::add_shares(const Extent& extent, Index count, const MatrixGradient& to,
                        Index stride) const {
  program().run("add_shares", {ceil_div(extent.units * (extent.rows + 1), 128), 1, extent.nets},
                as_int(extent.units), as_int(extent.rows), as_int(count), shares_.data(),
                std::int32_t{to.add}, to.data, stride, to.net_stride, to.bias);
}

void GpuOps::multiply(const Extent& extent, Index depth, const Matrix& a, const Matrix& b,
                      const Tile& out) const {
  launch_product(extent, depth, depth, a, b, out, {});
}

void GpuOps::sum_products(const Extent& extent, Index depth, const Matrix& a, const Matrix& b,
                          const MatrixGradient& gradient) const {
  // The shares show in the rounding, so their length depends on the result's shape alone. Together
  // they take about a quarter of the larger factor's memory at most.
  const Index share =
      4 * round_up(std::max<Index>(1, std::min(extent.units, extent.rows)), kLargeSide);
  Matrix left{a.data, a.row_stride, a.column_stride, a.net_stride};
  if (depth <= share) {
    left.add = gradient.add;
    return launch_product(extent, depth, share, left, b,
                          {gradient.data, extent.rows, gradient.net_stride}, {gradient.bias, 1});
  }
  const Index count = ceil_div(depth, share);
  const Index stride = extent.rows + 1;
  const Index floats = count * extent.units * stride;
  float* const shares = shares_.reserve(extent.nets * floats);
  launch_product(extent, depth, share, left, b, {shares, stride, floats},
                 {shares + extent.rows, stride});
  add_shares(extent, count, gradient, extent.rows);
}

void GpuOps::product(const Extent& extent, Index inputs, const Matrix& matrix, const Tile& in,
                     const Tile& out) const {
  multiply({extent.nets, extent.units, padded_rows(extent)}, inputs, matrix,
           {in.data, 1, in.stride, in.net_stride}, out);
}

void GpuOps::product_gradient(const Extent& extent, Index inputs, const Tile& delta, const Tile& in,
                              const MatrixGradient& gradient) const {
  sum_products({extent.nets, extent.units, inputs}, extent.rows,
               {delta.data, delta.stride, 1, delta.net_stride},
               {in.data, in.stride, 1, in.net_stride}, gradient);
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
      f.derivative_needs_input() ? in : out, out, delta.tile, delta.factors, delta.net_stride);
}

void GpuOps::dropout(const Extent& extent, float share, std::span<const DropoutMask> masks,
                     const Tile& in, const Tile& out) const {
  run("dropout", groups_for_fours(extent), extent, share, masks_.upload(masks), in, out);
}

void GpuOps::loss(const Extent& extent, const Head& head, const Tile& outputs, const Truth& truth,
                  const Tile& delta, std::span<double> sums) const {
  // A thread waits for memory at each head of a row, so it gets only a few.
  constexpr Index kGroupHeads = 512;
  const Index share = round_up(ceil_div(kGroupHeads, extent.units / head.outputs), kVectorPad);
  const Index count = ceil_div(extent.rows, share);
  const auto launch = [&](bool adds, const Tile& to) {
    run("loss", count, extent, as_int(share), as_int(head.outputs), loss_kind(head),
        formulas_.number(head), outputs, truth.targets, truth.weights, truth.scale, delta,
        std::int32_t{adds}, to);
  };
  const Tile totals{reinterpret_cast<float*>(sums.data()), 2 * extent.nets, 2};
  if (count <= 1) return launch(true, totals);
  const Index own = std::max<Index>(1, head.own_sums());
  launch(false, {shares_.reserve(extent.nets * count * own * 2), 2, count * own * 2});
  add_shares({extent.nets, own, 1}, count, {totals.data, nullptr, totals.net_stride, true},
             totals.stride);
}

void GpuOps::mixture_answers(const Extent& extent, const Tile& outputs, const Truth& truth,
                             const Tile& out) const {
  run("mixture_answers", groups_for_rows(extent), extent, outputs, truth.targets, truth.weights,
      out);
}

void GpuOps::root_weights(const Extent& extent, Index unit, const Truth& truth,
                          const Tile& delta) const {
  run("root_weights", groups_for_fours(extent), extent, as_int(unit), truth.targets, truth.weights,
      delta);
}

}  // namespace shoal
