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
template <int Count, class Vector>
HWY_INLINE void store_sums(const Vector* sums, bool add, float* to) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < Count; ++i) to[i] = Simd(sums[i]).sum() + (add ? to[i] : 0);
#else
  const Tag d;
  const hn::Repartition<std::uint64_t, Tag> pairs;
  const hn::FixedTag<float, 4> quad;
  const auto a = Simd(sums[0]).raw;
  const auto b = Simd(sums[1 % Count]).raw;
  const auto c = Simd(sums[2 % Count]).raw;
  const auto e = Simd(sums[3 % Count]).raw;
  // Blends run on more ports than shuffles do.
  const auto ab =
      hn::BitCast(pairs, hn::Add(hn::OddEven(b, a), hn::Shuffle2301(hn::OddEven(a, b))));
  const auto ce =
      hn::BitCast(pairs, hn::Add(hn::OddEven(e, c), hn::Shuffle2301(hn::OddEven(c, e))));
  auto all = sum_blocks(d, hn::Add(hn::BitCast(d, hn::InterleaveLower(pairs, ab, ce)),
                                   hn::BitCast(d, hn::InterleaveUpper(pairs, ab, ce))));
  if constexpr (Count >= 4) {
    if (add) all = hn::Add(all, hn::LoadU(quad, to));
    hn::StoreU(all, quad, to);
    if constexpr (Count > 4) store_sums<Count - 4>(sums + 4, add, to + 4);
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
    // GCC may also clear a copy of an array of Simds on the stack, which takes as long as the sums.
    Simd::Raw sums[Units * Inputs];
    SHOAL_UNROLL for (Simd::Raw& sum : sums) sum = hn::Zero(Tag());
    for (; d < delta + args.rows; d += kLanes, x += kLanes) {
      const auto load_delta = [&](int u) HWY_ATTR {
        return in_register(Simd::load(d + u * args.delta.stride));
      };
      const auto load_input = [&](int i) HWY_ATTR {
        return in_register(Simd::load(x + i * args.in.stride));
      };
      // The fewer of the two kinds stay in registers.
      constexpr bool kHoldsDeltas = Units <= Inputs;
      constexpr int kHeld = std::min(Units, Inputs);
      Simd held[kHeld];
      SHOAL_UNROLL for (int k = 0; k < kHeld; ++k) held[k] =
          kHoldsDeltas ? load_delta(k) : load_input(k);
      SHOAL_UNROLL for (int j = 0; j < Units * Inputs / kHeld; ++j) {
        const Simd value = kHoldsDeltas ? load_input(j) : load_delta(j);
        SHOAL_UNROLL for (int k = 0; k < kHeld; ++k) {
          Simd::Raw& sum = sums[kHoldsDeltas ? k * Inputs + j : j * Inputs + k];
          sum = fma(held[k], value, sum).raw;
        }
      }
    }
    float* const out = args.out.data + unit * args.inputs + input;
    if constexpr (Inputs % 4 == 0) {
      SHOAL_UNROLL for (int u = 0; u < Units; ++u)
          store_sums<Inputs>(sums + u * Inputs, args.out.add, out + u * args.inputs);
    } else {
      float totals[Units * Inputs];
      store_sums<Units * Inputs>(sums, false, totals);
      SHOAL_UNROLL for (int k = 0; k < Units * Inputs; ++k) {
        float& own = out[k / Inputs * args.inputs + k % Inputs];
        own = args.out.add ? totals[k] + own : totals[k];
      }
    }
  }
}

/// The dot products of `units` units from `unit` on with `blocks` x Inputs inputs from `first` on.
template <int Inputs, int Units = std::min(6, kShortBlockSums / Inputs)>
HWY_INLINE void gradient_units(const GradientArgs& args, Index unit, Index units, Index first,
                               Index blocks) {
  for (; units >= Units && (Units < 3 || units != Units + 1); units -= Units, unit += Units)
    gradient_blocks<Units, Inputs>(args, unit, first, blocks);
  if constexpr (Units > 1) {
    if (units > 0) gradient_units<Inputs, Units - 1>(args, unit, units, first, blocks);
  }
}

HWY_INLINE void gradient_by_dots(const GradientArgs& args, Index units, Index first) {
  if (const Index blocks = (args.inputs - first) / 8; units == 1 && blocks > 0) {
    gradient_blocks<1, 8>(args, 0, first, blocks);
    first += 8 * blocks;
  }
  const Index rest = (args.inputs - first) % 4;
  if (args.inputs - first >= 4) gradient_units<4>(args, 0, units, first, (args.inputs - first) / 4);
  if (rest == 1) gradient_units<1>(args, 0, units, args.inputs - rest, 1);
  if (rest == 2) gradient_units<2>(args, 0, units, args.inputs - rest, 1);
  if (rest == 3) gradient_units<3>(args, 0, units, args.inputs - rest, 1);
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

template <int Units = 8>
void bias_gradient(const GradientArgs& args, Index unit, Index units) {
  for (; units >= Units; units -= Units, unit += Units) {
    const float* delta = args.delta.data + unit * args.delta.stride;
    Simd sums[Units];
    for (Index row = 0; row < args.rows; row += kLanes) {
      SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
        sums[u] = sums[u] + Simd::load(delta + u * args.delta.stride + row);
      }
    }
    store_sums<Units>(sums, args.out.add, args.out.bias + unit);
  }
  if constexpr (Units > 1) {
    if (units > 0) bias_gradient<Units / 2>(args, unit, units);
  }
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
  if (done < args.inputs) gradient_by_dots(args, units, done);
  if (args.out.bias != nullptr) bias_gradient(args, 0, units);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
