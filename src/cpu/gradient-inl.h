// The gradient of a product: dot products along the rows of a delta's units and an input's.

#if defined(SHOAL_CPU_GRADIENT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_GRADIENT_INL_H
#undef SHOAL_CPU_GRADIENT_INL_H
#else
#define SHOAL_CPU_GRADIENT_INL_H
#endif

#include "cpu/product-inl.h"
#include "cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
/// Adds a vector's 128-bit blocks.
template <class D>
HWY_INLINE auto sum_blocks(D d, hn::Vec<D> v) {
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

struct GradientTask {
  Index rows;
  Index inputs;
  Tile delta;
  Tile in;
  MatrixGradient out;
};

/// Computes `blocks` blocks of Units x Inputs dot products, side by side along the inputs.
template <int Units, int Inputs>
HWY_NOINLINE void gradient_blocks(const GradientTask task, Index unit, Index input, Index blocks) {
  const float* const delta = task.delta.data + unit * task.delta.stride;
  for (; blocks > 0; --blocks, input += Inputs) {
    const float* d = delta;
    const float* x = task.in.data + input * task.in.stride;
    Simd sums[Units][Inputs];
    for (; d < delta + task.rows; d += kLanes, x += kLanes) {
      Simd ds[Units];
      SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
        ds[u] = in_register(Simd::load(d + u * task.delta.stride));
      }
      SHOAL_UNROLL for (int i = 0; i < Inputs; ++i) {
        const Simd value = in_register(Simd::load(x + i * task.in.stride));
        SHOAL_UNROLL for (int u = 0; u < Units; ++u) sums[u][i] = fma(ds[u], value, sums[u][i]);
      }
    }
    SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
      store_sums(sums[u], task.out.add, task.out.data + (unit + u) * task.inputs + input);
    }
  }
}

template <int Units = kSumRegisters / 4>
void gradient_units(const GradientTask& task, Index unit, Index units) {
  const Index whole = task.inputs / 4;
  for (; units >= Units && (Units < 3 || units != Units + 1); units -= Units, unit += Units) {
    gradient_blocks<Units, 4>(task, unit, 0, whole);
    if (task.inputs % 4 == 1) gradient_blocks<Units, 1>(task, unit, 4 * whole, 1);
    if (task.inputs % 4 == 2) gradient_blocks<Units, 2>(task, unit, 4 * whole, 1);
    if (task.inputs % 4 == 3) gradient_blocks<Units, 3>(task, unit, 4 * whole, 1);
  }
  if constexpr (Units > 1) gradient_units<Units - 1>(task, unit, units);
}

template <int Units = 4>
void bias_gradient(const GradientTask& task, Index unit, Index units) {
  for (; units >= Units; units -= Units, unit += Units) {
    const float* delta = task.delta.data + unit * task.delta.stride;
    Simd sums[Units];
    for (Index row = 0; row < task.rows; row += kLanes) {
      SHOAL_UNROLL for (int u = 0; u < Units; ++u) {
        sums[u] = sums[u] + Simd::load(delta + u * task.delta.stride + row);
      }
    }
    store_sums(sums, task.out.add, task.out.bias + unit);
  }
  if constexpr (Units > 1) bias_gradient<Units - 1>(task, unit, units);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
