// A matrix times a tile: weights are broadcast and vectors run along the rows. Each output is one
// chain of multiply-adds in input order, so the blocking never shows in the result.

#if defined(SHOAL_CPU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_PRODUCT_INL_H
#undef SHOAL_CPU_PRODUCT_INL_H
#else
#define SHOAL_CPU_PRODUCT_INL_H
#endif

#include <algorithm>

#include "backend/cpu/simd-inl.h"
#include "nn/ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// The vector registers that hold sums; the rest hold operands.
constexpr int kSumRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 12 : 24;

/// A short block takes only so many, so that the next block can start while its results are stored.
constexpr int kShortBlockSums = 12;

/// out (+)= matrix x in (+ bias). Only `in` need be aligned.
struct Product {
  Index inputs;
  Matrix matrix;
  Tile in;
  Tile out;
};

/// Computes `blocks` blocks of Units x Vectors sums, each in registers from start to end.
template <int Units, int Vectors>
HWY_NOINLINE void product_blocks(const Product& args, Index unit, Index row, Index blocks) {
  const Index row_stride = args.matrix.row_stride;
  const Index column_stride = args.matrix.column_stride;
  const Index in_stride = args.in.stride;
  const Index out_stride = args.out.stride;
  // Copies, which the stores cannot alias.
  const Index inputs = args.inputs;
  const float* const in = args.in.data + row;
  const float* weights = args.matrix.data + unit * row_stride;
  const float* bias = args.matrix.bias != nullptr ? args.matrix.bias + unit : nullptr;
  float* y = args.out.data + unit * out_stride + row;
  for (; blocks > 0; --blocks, weights += Units * row_stride) {
    Simd sums[Units][Vectors];
    if (bias != nullptr) {
      SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[u][v] = bias[u];
      }
      bias += Units;
    } else if (args.matrix.add) {
      float* from = y;
      SHOAL_UNROLL for (int u = 0; u < Units; ++u, from += out_stride) {
        from = not_before_now(from);
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[u][v] =
            hn::LoadU(Tag(), from + v * kLanes);
      }
    }
    const float* weight = weights;
    const float* x = in;
    for (Index i = inputs; i > 0; --i, weight += column_stride, x += in_stride) {
      if constexpr (Units >= Vectors) {
        Simd xs[Vectors];
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) xs[v] = Simd::load(x + v * kLanes);
        SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
          const Simd w = weight[u * row_stride];
          SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[u][v] = fma(w, xs[v], sums[u][v]);
        }
      } else {
        Simd ws[Units];
        SHOAL_UNROLL for (int u = 0; u < Units; ++u) ws[u] = weight[u * row_stride];
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) {
          const Simd value = in_register(Simd::load(x + v * kLanes));
          SHOAL_UNROLL for (int u = 0; u < Units; ++u) sums[u][v] = fma(ws[u], value, sums[u][v]);
        }
      }
    }
    SHOAL_UNROLL for (int u = 0; u < Units; ++u, y += out_stride) {
      y = not_before_now(y);
      SHOAL_UNROLL for (int v = 0; v < Vectors; ++v)
          hn::StoreU(sums[u][v].raw, Tag(), y + v * kLanes);
    }
  }
}

/// Covers `units` units from `unit` on with blocks of at most Units.
template <int Vectors, int Units = std::min(8, kSumRegisters / Vectors)>
HWY_INLINE void product_units(const Product& args, Index unit, Index row, Index units) {
  Index blocks = units / Units;
  // A last block of few sums would wait on their latency; two of middle size do not.
  if (units % Units != 0 && 2 * (units % Units) < Units && Units > 2 && blocks > 0) --blocks;
  if (blocks > 0) product_blocks<Units, Vectors>(args, unit, row, blocks);
  if constexpr (Units > 1) {
    const Index done = blocks * Units;
    if (done < units) product_units<Vectors, Units - 1>(args, unit + done, row, units - done);
  }
}

template <int Vectors>
HWY_INLINE void product_rows(const Product& args, Index row, Index units) {
  constexpr Index kMostShortInputs = 64;
  if (kSumRegisters > kShortBlockSums && args.inputs <= kMostShortInputs)
    return product_units<Vectors, kShortBlockSums / Vectors>(args, 0, row, units);
  product_units<Vectors>(args, 0, row, units);
}

HWY_NOINLINE inline void product_tile(const Product& args, Index units, Index rows) {
  for (Index row = 0; row < rows;) {
    const Index vectors = ceil_div(rows - row, kLanes);
    if (units == 1 && vectors >= 8) {
      product_units<8, 1>(args, 0, row, units);
      row += 8 * kLanes;
    } else if (vectors >= 4 && vectors != 5) {
      product_rows<4>(args, row, units);
      row += 4 * kLanes;
    } else if (vectors >= 3) {
      product_rows<3>(args, row, units);
      row += 3 * kLanes;
    } else if (vectors == 2) {
      product_rows<2>(args, row, units);
      row += 2 * kLanes;
    } else {
      product_units<1>(args, 0, row, units);
      row += kLanes;
    }
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
