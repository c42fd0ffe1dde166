#include "backend/cpu/tiling.h"

#include <algorithm>

namespace shoal {
namespace {

constexpr Index kLeastPartWork = Index{1} << 21;  // Multiply-adds that repay waking a thread.
constexpr Index kMostPartRows = 8192;             // Keeps a float sum from stalling.
constexpr Index kPartsWanted = 64;

}  // namespace

Tiling::Tiling(const Architecture& arch, Index rows, Index work)
    : rows(rows),
      tile_rows(std::min<Index>(round_up(rows, kVectorPad), arch.units() <= 32 ? 256 : 128)) {
  const Index wanted = std::max(ceil_div(kLeastPartWork, work), rows / kPartsWanted);
  part_rows = round_up(std::min(wanted, kMostPartRows), arch.is_dense() ? 64 : kVectorPad);
  if (arch.is_binned()) {
    // Each tile turns the first layer's weights over, and many rows should share that work.
    constexpr Index kBinnedRows = 256;
    tile_rows = std::min(round_up(rows, kVectorPad), kBinnedRows);
    part_rows = std::max(round_up(part_rows, kBinnedRows), 2 * kBinnedRows);
  }
  // An image has so many units that the second cache holds them for only a few rows.
  constexpr Index kCachedFloats = Index{1} << 16;
  if (!arch.is_dense()) {
    const Index cached = kCachedFloats / arch.units() / kVectorPad * kVectorPad;
    tile_rows = std::min({tile_rows, part_rows, std::max(cached, kVectorPad)});
  }
}

Index Tiling::nets_together(const Architecture& arch, Index nets, Index threads) const {
  // They share each tile of rows, so their weights should stay in the second cache.
  constexpr Index kCachedWeights = Index{1} << 15;
  const Index least = ceil_div(kLeastPartWork / 8, tile_rows * (arch.weights() + 100));
  const Index balanced = nets * parts() / (16 * threads);
  return std::max(least, std::min({balanced, nets, kCachedWeights / arch.weights()}));
}

}  // namespace shoal
