// GpuOps' convolution, pooling and normalisation. Their kernels are a program of their own, which a
// dense net never builds.

#include <algorithm>

#include "backend/gpu/arguments.h"
#include "backend/gpu/gpu_ops.h"
#include "kernels/convolution.h"
#include "kernels/norm.h"
#include "kernels/pool.h"
#include "kernels/scan.h"

namespace shoal {
namespace {

constexpr Index kScanThreads = 128;
constexpr Index kFilterBlock = 8;
constexpr Index kPieceRows = 512;  ///< That one work-group sums.

/// Threads take four rows each, up to the end of the padding.
Index fours_of(const Extent& extent) {
  return round_up(extent.rows, kVectorPad) / 4;
}

Index scan_groups(const Extent& extent, Index places) {
  return ceil_div(as_int(places * fours_of(extent)), kScanThreads);
}

void launch_convolution(const Program& program, const Extent& extent, const Scan& scan, bool back,
                        const Matrix& filters, const Tile& from, const Tile& to) {
  const Volume& target = back ? scan.in : scan.out;
  const Index groups =
      scan_groups(extent, target.places()) * ceil_div(target.channels, kFilterBlock);
  launch_on_tiles(program, "convolve", {groups, 1, extent.nets}, std::int32_t{back},
                  as_int(fours_of(extent)), back ? scan.out : scan.in, target, scan.down,
                  scan.across, filters.data, filters.bias, filters.net_stride, from, to);
}

void launch_pooling(const Program& program, const Extent& extent, const Scan& scan, bool back,
                    const Tile& from, const Tile& choices, const Tile& to) {
  const Volume& target = back ? scan.in : scan.out;
  launch_on_tiles(program, back ? "pool_back" : "pool",
                  {scan_groups(extent, target.units()), 1, extent.nets}, as_int(fours_of(extent)),
                  back ? scan.out : scan.in, target, scan.down, scan.across, from, choices, to);
}

}  // namespace

const Program& GpuOps::scan_program() const {
  if (scan_program_ == nullptr) {
    scan_program_ = &gpu_->program(std::string(kernels::scan) + kernels::convolution +
                                   kernels::pool + kernels::norm);
  }
  return *scan_program_;
}

void GpuOps::convolve(const Extent& extent, const Scan& scan, const Matrix& filters, const Tile& in,
                      const Tile& out) const {
  launch_convolution(scan_program(), extent, scan, false, filters, in, out);
}

void GpuOps::convolve_back(const Extent& extent, const Scan& scan, const Matrix& filters,
                           const Tile& delta, const Tile& out) const {
  launch_convolution(scan_program(), extent, scan, true, filters, delta, out);
}

void GpuOps::convolve_gradient(const Extent& extent, const Scan& scan, const Tile& delta,
                               const Tile& in, const MatrixGradient& gradient) const {
  const Index filters = scan.out.channels;
  const Index fan_in = scan.in.channels * scan.taps();
  const Index size = as_int(filters * (fan_in + 1));
  const Index groups = ceil_div(filters, kFilterBlock) * ceil_div(fan_in + 1, kFilterBlock);
  // A few filters alone would leave most of a card idle. The shares show in the rounding, so
  // they depend on neither the nets nor the rows.
  constexpr Index kGroupsWanted = 512;
  constexpr Index kLeastPlaces = 32;
  const Index shares =
      std::clamp<Index>(scan.out.places() / kLeastPlaces, 1, ceil_div(kGroupsWanted, groups));
  const Index pieces = ceil_div(extent.rows, kPieceRows);
  launch_on_tiles(scan_program(), "filter_shares", {groups * pieces, shares, extent.nets},
                  as_int(extent.rows), as_int(kPieceRows), scan.in, scan.out, scan.down,
                  scan.across, delta, in, shares_.reserve(extent.nets * pieces * shares * size));
  add_shares({extent.nets, filters, fan_in}, pieces * shares, gradient, fan_in);
}

void GpuOps::pool(const Extent& extent, const Scan& scan, const Tile& in, const Tile& choices,
                  const Tile& out) const {
  launch_pooling(scan_program(), extent, scan, false, in, choices, out);
}

void GpuOps::pool_back(const Extent& extent, const Scan& scan, const Tile& delta,
                       const Tile& choices, const Tile& out) const {
  launch_pooling(scan_program(), extent, scan, true, delta, choices, out);
}

void GpuOps::normalize(const Extent& extent, const Matrix& gains, const Tile& in,
                       const Tile& moments, const Tile& out) const {
  launch_on_tiles(scan_program(), "normalize_rows", {ceil_div(extent.rows, 16), 1, extent.nets},
                  as_int(extent.units), kNormEpsilon, gains.data, gains.bias, gains.net_stride, in,
                  moments, out);
}

void GpuOps::normalize_gradient(const Extent& extent, const Matrix& gains, const Tile& delta,
                                const Tile& in, const Tile& moments, const MatrixGradient& gradient,
                                const Tile& out) const {
  const Index pieces = ceil_div(extent.rows, kPieceRows);
  launch_on_tiles(scan_program(), "gain_shares",
                  {ceil_div(extent.units, 16) * pieces, 1, extent.nets}, as_int(extent.units),
                  as_int(extent.rows), as_int(kPieceRows), delta, in, moments,
                  shares_.reserve(extent.nets * pieces * extent.units * 2));
  add_shares({extent.nets, extent.units, 1}, pieces, gradient, 1);
  if (out.data == nullptr) return;
  launch_on_tiles(scan_program(), "normalize_back", {ceil_div(extent.rows, 16), 1, extent.nets},
                  as_int(extent.units), gains.data, gains.net_stride, delta, in, moments, out);
}

}  // namespace shoal
