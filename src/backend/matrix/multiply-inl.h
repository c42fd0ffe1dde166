// The matrix product, blocked for the caches: a packed block of the left side stays in L2 while
// six columns of the right stay in L1.

#if defined(SHOAL_MATRIX_MULTIPLY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_MULTIPLY_INL_H
#undef SHOAL_MATRIX_MULTIPLY_INL_H
#else
#define SHOAL_MATRIX_MULTIPLY_INL_H
#endif

#include <algorithm>
#include <array>
#include <memory>

#include <hwy/highway.h>

#include "backend/matrix/copy-inl.h"
#include "base/aligned.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

constexpr int kTileCols = 6;
/// Their sums fill 12 of 16 registers, or 24 of 32.
constexpr int kTileVectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
constexpr Index kBlockDepth = 256;

/// One tile of the result, over one block of the depth.
template <class T>
struct TileArgs {
  Index depth;
  const T* a;  ///< Packed and aligned.
  std::array<const T*, kTileCols> b;
  Index b_step;
  T* out;
  Index out_step;
  bool adds;
};

template <class T, int Vectors>
HWY_NOINLINE void multiply_tile(const TileArgs<T>& args) {
  const hn::ScalableTag<T> d;
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<T>());
  hn::Vec<decltype(d)> sums[kTileCols][Vectors];
  SHOAL_UNROLL_TILE for (int c = 0; c < kTileCols; ++c) {
    SHOAL_UNROLL_TILE for (int v = 0; v < Vectors; ++v) {
      sums[c][v] = hn::Zero(d);
      shoal::prefetch(args.out + c * args.out_step + v * kStep);
    }
  }
  const T* a = args.a;
  for (Index left = args.depth, at = 0; left > 0; --left, at += args.b_step, a += Vectors * kStep) {
    hn::Vec<decltype(d)> xs[Vectors];
    SHOAL_UNROLL_TILE for (int v = 0; v < Vectors; ++v) xs[v] = hn::Load(d, a + v * kStep);
    SHOAL_UNROLL_TILE for (int c = 0; c < kTileCols; ++c) {
      const auto y = hn::Set(d, args.b[c][at]);
      SHOAL_UNROLL_TILE for (int v = 0; v < Vectors; ++v) sums[c][v] =
          hn::MulAdd(xs[v], y, sums[c][v]);
    }
  }
  T* out = args.out;
  const Index out_step = args.out_step;
  const bool adds = args.adds;
  SHOAL_UNROLL_TILE for (int c = 0; c < kTileCols; ++c) {
    SHOAL_UNROLL_TILE for (int v = 0; v < Vectors; ++v) {
      T* y = out + c * out_step + v * kStep;
      hn::StoreU(adds ? hn::Add(hn::LoadU(d, y), sums[c][v]) : sums[c][v], d, y);
    }
  }
}

/// For a tile of any size up to the full one.
template <class T>
HWY_INLINE void multiply_edge(TileArgs<T>& args, Index rows, Index cols) {
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<T>());
  constexpr std::array kTiles{multiply_tile<T, 1>, multiply_tile<T, 2>,
                              multiply_tile<T, kTileVectors - 1>, multiply_tile<T, kTileVectors>};
  const auto run = kTiles[ceil_div(rows, kStep) - 1];
  if (rows % kStep == 0 && cols == kTileCols) return run(args);

  T spare[kTileCols * kTileVectors * kStep];
  const Strided inside{spare, 1, kTileVectors * kStep};
  const Strided outside{args.out, 1, args.out_step};
  if (args.adds) {
    std::ranges::fill(spare, T{});
    copy_strided<T>(outside, inside, rows, cols);
  }
  TileArgs<T> whole = args;
  whole.out = spare;
  whole.out_step = inside.col_step;
  run(whole);
  copy_strided<T>(inside, outside, rows, cols);
}

template <class T>
void multiply_blocks(const Multiplication& args) {
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<T>());
  constexpr Index kTileRows = kTileVectors * kStep;
  constexpr Index kBlockRows = kTileVectors * 64 * 1024 / (kBlockDepth * sizeof(T));
  const Index room =
      std::min(kBlockRows, round_up(args.rows, kStep)) * std::min(kBlockDepth, args.depth);
  const auto release = [](T* block) { AlignedAllocator<T>().deallocate(block, 0); };
  const std::unique_ptr<T, decltype(release)> packed(AlignedAllocator<T>().allocate(room));
  T packed_b[kBlockDepth * kTileCols];

  for (Index deep = 0; deep < args.depth; deep += kBlockDepth) {
    const Index depth = std::min(kBlockDepth, args.depth - deep);
    for (Index top = 0; top < args.rows; top += kBlockRows) {
      const Index height = std::min(kBlockRows, args.rows - top);
      for (Index row = 0; row < height; row += kTileRows) {
        const Index rows = std::min(kTileRows, height - row);
        const Strided panel{packed.get() + row * depth, 1, round_up(rows, kStep)};
        if (rows < panel.col_step)
          std::fill_n(packed.get() + row * depth, panel.col_step * depth, T{});
        copy_strided<T>(args.a.from(top + row, deep, sizeof(T)), panel, rows, depth);
      }
      for (Index col = 0; col < args.cols; col += kTileCols) {
        const Index cols = std::min<Index>(kTileCols, args.cols - col);
        Strided b = args.b.from(deep, col, sizeof(T));
        if (b.row_step > kTileCols) {
          const Strided near{packed_b, kTileCols, 1};
          copy_strided<T>(b, near, depth, cols);
          b = near;
        }
        TileArgs<T> tile{depth, nullptr, {}, b.row_step, nullptr, args.out.col_step, deep > 0};
        for (Index c = 0; c < kTileCols; ++c)
          tile.b[c] = static_cast<const T*>(b.data) + std::min(c, cols - 1) * b.col_step;
        for (Index row = 0; row < height; row += kTileRows) {
          tile.a = packed.get() + row * depth;
          tile.out = static_cast<T*>(args.out.data) + top + row + col * args.out.col_step;
          multiply_edge(tile, std::min(kTileRows, height - row), cols);
        }
      }
    }
  }
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
