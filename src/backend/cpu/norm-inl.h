// Layer normalisation and its gradient, for one net.

#if defined(SHOAL_CPU_NORM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_NORM_INL_H
#undef SHOAL_CPU_NORM_INL_H
#else
#define SHOAL_CPU_NORM_INL_H
#endif

#include <algorithm>

#include "backend/cpu/simd-inl.h"
#include "nn/ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// The mean of term(unit). It is summed in runs, so that many units lose no precision.
template <class Term>
HWY_INLINE Simd mean_over(Index units, const Term& term) {
  constexpr Index kRun = 256;
  Simd total;
  for (Index first = 0; first < units; first += kRun) {
    Simd sum;
    for (Index unit = first; unit < std::min(units, first + kRun); ++unit) sum = sum + term(unit);
    total = total + sum;
  }
  return total / static_cast<float>(units);
}

HWY_INLINE Simd load_at(const Tile& tile, Index unit, Index row) {
  return Simd::load(tile.from_unit(unit).data + row);
}

HWY_INLINE void normalize_tile(const Extent extent, const float* gains, const float* biases,
                               const Tile in, const Tile moments, const Tile out) {
  for (Index row = 0; row < extent.rows; row += kLanes) {
    const Simd mean =
        mean_over(extent.units, [&](Index unit) HWY_ATTR { return load_at(in, unit, row); });
    const Simd variance = mean_over(extent.units, [&](Index unit) HWY_ATTR {
      const Simd off = load_at(in, unit, row) - mean;
      return off * off;
    });
    const Simd factor = Simd(1.0F) / sqrt(variance + kNormEpsilon);
    mean.store(moments.data + row);
    factor.store(moments.from_unit(1).data + row);
    for (Index unit = 0; unit < extent.units; ++unit) {
      fma((load_at(in, unit, row) - mean) * factor, gains[unit], biases[unit])
          .store(out.from_unit(unit).data + row);
    }
  }
}

HWY_INLINE void normalize_gradient_tile(const Extent extent, const float* gains, const Tile delta,
                                        const Tile in, const Tile moments,
                                        const MatrixGradient gradient, const Tile out) {
  const auto standard = [&](Index unit, Index row) HWY_ATTR {
    return (load_at(in, unit, row) - load_at(moments, 0, row)) * load_at(moments, 1, row);
  };
  for (Index unit = 0; unit < extent.units; ++unit) {
    Simd by_gain;
    Simd by_bias;
    for (Index row = 0; row < extent.rows; row += kLanes) {
      by_gain = fma(load_at(delta, unit, row), standard(unit, row), by_gain);
      by_bias = by_bias + load_at(delta, unit, row);
    }
    gradient.data[unit] = by_gain.sum() + (gradient.add ? gradient.data[unit] : 0);
    gradient.bias[unit] = by_bias.sum() + (gradient.add ? gradient.bias[unit] : 0);
  }
  for (Index row = 0; row < extent.rows && out.data != nullptr; row += kLanes) {
    const auto term = [&](Index unit) HWY_ATTR { return load_at(delta, unit, row) * gains[unit]; };
    const Simd shift = mean_over(extent.units, term);
    const Simd stretch = mean_over(
        extent.units, [&](Index unit) HWY_ATTR { return term(unit) * standard(unit, row); });
    for (Index unit = 0; unit < extent.units; ++unit) {
      (minus_product(term(unit) - shift, standard(unit, row), stretch) * load_at(moments, 1, row))
          .store(out.from_unit(unit).data + row);
    }
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
