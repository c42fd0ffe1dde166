// Passes that apply a formula to every element of a tile or a weight vector.

#if defined(SHOAL_CPU_MAPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_MAPS_INL_H
#undef SHOAL_CPU_MAPS_INL_H
#else
#define SHOAL_CPU_MAPS_INL_H
#endif

#include <cmath>
#include <cstdint>

#include "backend/cpu/simd-inl.h"
#include "nn/ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// out[i] = function(in[i]...) for `count` floats. `out` may be one of `in`.
template <class Function, class... Pointers>
HWY_INLINE void map_run(Index count, const Function& function, float* out, const Pointers... in) {
  constexpr Index kTogether = 4;  // Formulas are long chains, so several run side by side.
  Index at = 0;
  for (; at + kTogether * kLanes <= count; at += kTogether * kLanes) {
    Simd results[kTogether];
    SHOAL_UNROLL for (Index i = 0; i < kTogether; ++i) results[i] =
        function(Simd::load(in + at + i * kLanes)...);
    SHOAL_UNROLL for (Index i = 0; i < kTogether; ++i) results[i].store(out + at + i * kLanes);
  }
  for (; at < count; at += kLanes) function(Simd::load(in + at)...).store(out + at);
}

/// The same over one net's tiles.
template <class Function, class... Tiles>
HWY_INLINE void map_tiles(Extent extent, const Function& function, const Tile out,
                          const Tiles... in) {
  extent.rows = round_up(extent.rows, kLanes);
  if (extent.rows == out.stride && ((in.stride == out.stride) && ...)) {
    extent = {.units = 1, .rows = extent.units * extent.rows};
  }
  for (Index unit = 0; unit < extent.units; ++unit) {
    map_run(extent.rows, function, out.from_unit(unit).data, in.from_unit(unit).data...);
  }
}

template <class Formula>
HWY_INLINE void chain_rule(Formula f, const Extent extent, const Tile in, const Tile out,
                           const Tile delta, const float* factors) {
  const auto chain = [&](Simd x, Simd y, Simd d) HWY_ATTR { return d * f.derivative(x, y); };
  if (factors == nullptr) return map_tiles(extent, chain, out, in, out, delta);
  for (Index unit = 0; unit < extent.units; ++unit) {
    const Simd factor = factors[unit];
    const auto scaled = [&](Simd x, Simd y, Simd d) HWY_ATTR { return chain(x, y, d * factor); };
    float* own = out.from_unit(unit).data;
    map_run(round_up(extent.rows, kLanes), scaled, own, in.from_unit(unit).data, own,
            delta.from_unit(unit).data);
  }
}

/// A bijection of 32-bit lanes in which each input bit flips about half of the output's.
template <class D>
HWY_INLINE hn::Vec<D> avalanche(D d, hn::Vec<D> x) {
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(d, 0x85EBCA6BU));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<13>(x)), hn::Set(d, 0xC2B2AE35U));
  return hn::Xor(x, hn::ShiftRight<16>(x));
}

HWY_INLINE void dropout_tile(const Extent extent, float share, std::uint32_t key, Index first_row,
                             const Tile in, const Tile out) {
  const hn::RebindToUnsigned<Tag> d;
  const hn::RebindToSigned<Tag> signed_d;
  const Simd gain = 1 / (1 - share);
  const auto net_key = avalanche(d, hn::Set(d, key));
  for (Index unit = 0; unit < extent.units; ++unit) {
    const auto unit_key =
        avalanche(d, hn::Add(net_key, hn::Set(d, static_cast<std::uint32_t>(unit))));
    auto counter = hn::Add(unit_key, hn::Iota(d, static_cast<std::uint32_t>(first_row)));
    for (Index row = 0; row < extent.rows; row += kLanes) {
      const auto bits = hn::BitCast(signed_d, hn::ShiftRight<8>(avalanche(d, counter)));
      const auto dropped = Simd(hn::ConvertTo(Tag(), bits)) < share * 0x1p24F;
      select(dropped, 0.0F, Simd::load(in.data + unit * in.stride + row) * gain)
          .store(out.data + unit * out.stride + row);
      counter = hn::Add(counter, hn::Set(d, kLanes));
    }
  }
}

/// Writes each row's own gradient of a matrix, and of its biases if it has them.
HWY_INLINE void row_gradient_tile(const Extent extent, Index inputs, bool with_bias,
                                  const Tile delta, const Tile in, const Tile out) {
  const auto times = [](Simd a, Simd b) HWY_ATTR { return a * b; };
  for (Index unit = 0; unit < extent.units; ++unit) {
    map_tiles(extent.with_units(inputs), times, out.from_unit(unit * inputs), in,
              Tile{delta.from_unit(unit).data});
  }
  if (with_bias)
    map_tiles(
        extent, [](Simd d) HWY_ATTR { return d; }, out.from_unit(extent.units * inputs), delta);
}

template <class Rule>
HWY_INLINE void update_weights(const Rule rule, Index count, Index penalized, Simd l1_step,
                               const float* gradient, float* weights, float* slots) {
  for (Index i = 0; i < count; i += kLanes) {
    Simd weight = Simd::load(weights + i);
    Simd state[Rule::kSlots];
    SHOAL_UNROLL for (Index s = 0; s < Rule::kSlots; ++s) state[s] =
        Simd::load(slots + s * count + i);
    rule.apply(Simd::load(gradient + i), weight, state);
    if (i < penalized) {
      const Simd shrunk = weight - min(l1_step, max(0.0F - l1_step, weight));
      weight = select(hn::FirstN(Tag(), std::min(penalized - i, kLanes)), shrunk, weight);
    }
    weight.store(weights + i);
    SHOAL_UNROLL for (Index s = 0; s < Rule::kSlots; ++s) state[s].store(slots + s * count + i);
  }
}

HWY_INLINE double vector_norm(Index count, const float* values) {
  constexpr Index kRun = 1024;  // Longer sums continue in double.
  double total = 0;
  for (Index start = 0; start < count; start += kRun) {
    Simd sum;
    for (Index i = start; i < std::min(count, start + kRun); i += kLanes) {
      const Simd value = Simd::load(values + i);
      sum = fma(value, value, sum);
    }
    total += sum.sum();
  }
  return std::sqrt(total);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
