// Activations in which each unit's value depends on all the units of its row.

#if defined(SHOAL_CPU_ACROSS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_ACROSS_INL_H
#undef SHOAL_CPU_ACROSS_INL_H
#else
#define SHOAL_CPU_ACROSS_INL_H
#endif

#include <cmath>
#include <limits>

#include "backend/cpu/simd-inl.h"
#include "nn/ops/ops.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// One vector of a tile's rows.
struct Lanes {
  Tile tile;
  Index row;

  HWY_INLINE Simd operator[](Index unit) const {
    return Simd::load(tile.from_unit(unit).data + row);
  }
  HWY_INLINE void set(Index unit, Simd value) const {
    value.store(tile.from_unit(unit).data + row);
  }
};

/// Activation::softmax, worked out from the largest input so that nothing overflows.
class CappedSoftmax {
 public:
  explicit CappedSoftmax(const Transfer& f)
      : most_(std::log(f.parameters[0])), least_(std::log(f.parameters[1])) {}

  HWY_INLINE void apply(Index units, const Lanes in, const Lanes out) const {
    const Norm norm = norm_of(units, in);
    for (Index unit = 0; unit < units; ++unit) {
      out.set(unit, select(norm.excess < 0.0F, 1 / static_cast<float>(units),
                           odds(in[unit], norm.top) / norm.total));
    }
  }

  /// `out` holds the values, and gets the gradient by the inputs.
  HWY_INLINE void chain(Index units, const Lanes in, const Lanes out, const Lanes delta,
                        const float* factors) const {
    const auto delta_of = [&](Index unit) HWY_ATTR {
      return delta[unit] * (factors != nullptr ? factors[unit] : 1);
    };
    const Simd moves = select(norm_of(units, in).excess < 0.0F, 0.0F, 1.0F);
    Simd mean;
    for (Index unit = 0; unit < units; ++unit) mean = fma(delta_of(unit), out[unit], mean);
    for (Index unit = 0; unit < units; ++unit)
      out.set(unit, select(in[unit] > most_, 0.0F, moves * out[unit] * (delta_of(unit) - mean)));
  }

 private:
  struct Norm {
    Simd top;
    Simd total;
    Simd excess;  ///< Of the logarithm of the plain sum over the least.
  };

  [[nodiscard]] HWY_INLINE Simd odds(Simd x, Simd top) const {
    return select(equal(x, x), exp_negative(min(most_, x) - top), x);
  }

  [[nodiscard]] HWY_INLINE Norm norm_of(Index units, const Lanes in) const {
    Simd top = std::numeric_limits<float>::lowest();
    for (Index unit = 0; unit < units; ++unit) top = max(top, min(most_, in[unit]));
    Simd total;
    for (Index unit = 0; unit < units; ++unit) total = total + odds(in[unit], top);
    return {top, total, fma(total, 0.0F, top + log_positive(total) - least_)};
  }

  float most_;
  float least_;
};

/// Activation::winners. The first of equals wins.
HWY_INLINE void share_among_winners(float winners, Index units, const Lanes in, const Lanes out) {
  Simd total;
  for (Index unit = 0; unit < units; ++unit) {
    const Simd x = in[unit];
    Simd ahead;
    for (Index other = 0; other < unit; ++other) ahead = ahead + select(in[other] < x, 0.0F, 1.0F);
    for (Index other = unit + 1; other < units; ++other)
      ahead = ahead + select(in[other] > x, 1.0F, 0.0F);
    out.set(unit, select(ahead < winners, x, x * 0.0F));
    total = total + out[unit];
  }
  for (Index unit = 0; unit < units; ++unit) out.set(unit, out[unit] / total);
}

HWY_NOINLINE inline void activate_across(const Extent extent, const Transfer& f, const Tile in,
                                         const Tile out) {
  if (f.kind == Activation::winners) {
    for (Index row = 0; row < extent.rows; row += kLanes)
      share_among_winners(f.parameters[0], extent.units, {in, row}, {out, row});
    return;
  }
  const CappedSoftmax softmax(f);
  for (Index row = 0; row < extent.rows; row += kLanes)
    softmax.apply(extent.units, {in, row}, {out, row});
}

HWY_NOINLINE inline void softmax_chain_rule(const Extent extent, const Transfer& f, const Tile in,
                                            const Tile out, const Tile delta,
                                            const float* factors) {
  const CappedSoftmax softmax(f);
  for (Index row = 0; row < extent.rows; row += kLanes)
    softmax.chain(extent.units, {in, row}, {out, row}, {delta, row}, factors);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
