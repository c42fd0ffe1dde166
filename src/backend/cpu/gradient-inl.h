// The gradient of a product: dot products along the rows of a delta's units and an input's.

#if defined(SHOAL_CPU_GRADIENT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_GRADIENT_INL_H
#undef SHOAL_CPU_GRADIENT_INL_H
#else
#define SHOAL_CPU_GRADIENT_INL_H
#endif

#include "backend/cpu/gather-inl.h"
#include "backend/cpu/product-inl.h"
#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
/// Adds a vector's 128-bit blocks.
template <class D>
HWY_INLINE auto sum_blocks(D /*d*/, hn::Vec<D> v) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return v;
  } else {
    const hn::Half<D> half;
    return sum_blocks(half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}
#endif

/// Writes or adds the sum of the lanes of each of Count vectors. Four share their shuffles.
template <int Count>
HWY_INLINE void store_sums(const Simd (&sums)[Count], bool add, float* to) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < Count; ++i) to[i] = sums[i].sum() + (add ? to[i] : 0);
#else
  const Tag d;
  const hn::Repartition<std::uint64_t, Tag> pairs;
  const hn::FixedTag<float, 4> quad;
  const auto a = sums[0].raw;
  const auto b = sums[1 % Count].raw;
  const auto c = sums[2 % Count].raw;
  const auto e = sums[3 % Count].raw;
  // Blends run on more ports than shuffles do.
  const auto ab =
      hn::BitCast(pairs, hn::Add(hn::OddEven(b, a), hn::Shuffle2301(hn::OddEven(a, b))));
  const auto ce =
      hn::BitCast(pairs, hn::Add(hn::OddEven(e, c), hn::Shuffle2301(hn::OddEven(c, e))));
  auto all = sum_blocks(d, hn::Add(hn::BitCast(d, hn::InterleaveLower(pairs, ab, ce)),
                                   hn::BitCast(d, hn::InterleaveUpper(pairs, ab, ce))));
  if constexpr (Count == 4) {
    if (add) all = hn::Add(all, hn::LoadU(quad, to));
    hn::StoreU(all, quad, to);
  } else {
    HWY_ALIGN float lanes[4];
    hn::Store(all, quad, lanes);
    SHOAL_UNROLL for (int i = 0; i < Count; ++i) to[i] = add ? lanes[i] + to[i] : lanes[i];
  }
#endif
}

struct GradientArgs {
  Index rows;
  Index inputs;
  Tile delta;
  Tile in;
  MatrixGradient out;
};

/// Computes `blocks` blocks of Units x Inputs dot products, side by side along the inputs.
template <int Units, int Inputs>
HWY_NOINLINE void gradient_blocks(const GradientArgs& given, Index unit, Index input,
                                  Index blocks) {
  const GradientArgs args = given;  // A copy, which the stores cannot alias.
  const float* const delta = args.delta.data + unit * args.delta.stride;
  for (; blocks > 0; --blocks, input += Inputs) {
    const float* d = delta;
    const float* x = args.in.data + input * args.in.stride;
    Simd sums[Units][Inputs];
    for (; d < delta + args.rows; d += kLanes, x += kLanes) {
      Simd ds[Units];
      SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
        ds[u] = in_register(Simd::load(d + u * args.delta.stride));
      }
      SHOAL_UNROLL for (int i = 0; i < Inputs; ++i) {
        const Simd value = in_register(Simd::load(x + i * args.in.stride));
        SHOAL_UNROLL for (int u = 0; u < Units; ++u) sums[u][i] = fma(ds[u], value, sums[u][i]);
      }
    }
    SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
      store_sums(sums[u], args.out.add, args.out.data + (unit + u) * args.inputs + input);
    }
  }
}

/// The dot products of `units` units from `unit` on with the inputs from `first` on.
template <int Units = kSumRegisters / 4>
HWY_INLINE void gradient_units(const GradientArgs& args, Index unit, Index units, Index first) {
  const Index whole = (args.inputs - first) / 4;
  const Index rest = (args.inputs - first) % 4;
  for (; units >= Units && (Units < 3 || units != Units + 1); units -= Units, unit += Units) {
    if (whole > 0) gradient_blocks<Units, 4>(args, unit, first, whole);
    if (rest == 1) gradient_blocks<Units, 1>(args, unit, args.inputs - rest, 1);
    if (rest == 2) gradient_blocks<Units, 2>(args, unit, args.inputs - rest, 1);
    if (rest == 3) gradient_blocks<Units, 3>(args, unit, args.inputs - rest, 1);
  }
  if constexpr (Units > 1) gradient_units<Units - 1>(args, unit, units, first);
}

/// The same as a plain product, with vectors along `width` inputs, which are transposed for it.
HWY_NOINLINE inline void gradient_by_product(const GradientArgs& args, Index units, Index first,
                                             Index width) {
  constexpr Index kRows = 128;
  HWY_ALIGN float transposed[kRows * 4 * kLanes];
  for (Index row = 0; row < args.rows; row += kRows) {
    const Index rows = std::min(kRows, args.rows - row);
    for (Index input = 0; input < width; input += kLanes) {
      const float* from[kLanes];
      SHOAL_UNROLL for (Index i = 0; i < kLanes; ++i) from[i] =
          args.in.data + (first + input + i) * args.in.stride + row;
      gather_vector(from, round_up(rows, 4), transposed + input, width);
    }
    product_tile({.inputs = rows,
                  .matrix = {.data = args.delta.data + row,
                             .row_stride = args.delta.stride,
                             .column_stride = 1,
                             .add = args.out.add || row > 0},
                  .in = {transposed, width},
                  .out = {args.out.data + first, args.inputs}},
                 units, width);
  }
}

template <int Units = 4>
void bias_gradient(const GradientArgs& args, Index unit, Index units) {
  for (; units >= Units; units -= Units, unit += Units) {
    const float* delta = args.delta.data + unit * args.delta.stride;
    Simd sums[Units];
    for (Index row = 0; row < args.rows; row += kLanes) {
      SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
        sums[u] = sums[u] + Simd::load(delta + u * args.delta.stride + row);
      }
    }
    store_sums(sums, args.out.add, args.out.bias + unit);
  }
  if constexpr (Units > 1) bias_gradient<Units - 1>(args, unit, units);
}

HWY_INLINE void gradient_tile(const GradientArgs& args, Index units) {
  // Dot products suit any shape but end in sums across lanes. Transposing costs less than those
  // once enough units share it.
  constexpr Index kLeastUnits = 12;
  Index done = 0;
  while (units >= kLeastUnits && args.inputs - done >= 2 * kLanes) {
    const Index vectors = (args.inputs - done) / kLanes;
    const Index width = (vectors == 5 ? 3 : std::min<Index>(vectors, 4)) * kLanes;
    gradient_by_product(args, units, done, width);
    done += width;
  }
  if (done < args.inputs) gradient_units(args, 0, units, done);
  if (args.out.bias != nullptr) bias_gradient(args, 0, units);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
