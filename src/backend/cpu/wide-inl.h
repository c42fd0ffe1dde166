// Vectors of positive numbers whose range has no end in practice: each is a mantissa, and a power
// of two in a float of its own. Sums and products are as exact as a float's, and need no logarithm.

#if defined(SHOAL_CPU_WIDE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_WIDE_INL_H
#undef SHOAL_CPU_WIDE_INL_H
#else
#define SHOAL_CPU_WIDE_INL_H
#endif

#include <limits>

#include "backend/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// For float and double.
template <class F>
using TagOf = hn::CappedTag<F, kVectorPad * sizeof(float) / sizeof(F)>;
template <class F>
using VecOf = hn::Vec<TagOf<F>>;

/// For x from -80 to 1.
HWY_INLINE VecOf<float> exp_of(TagOf<float> /*d*/, VecOf<float> x) {
  return exp_moderate(x).raw;
}
HWY_INLINE VecOf<double> exp_of(TagOf<double> d, VecOf<double> x) {
  return hn::Exp(d, x);
}

template <class F>
struct Wide {
  using D = TagOf<F>;
  using V = VecOf<F>;
  static constexpr Index kCount = hn::MaxLanes(D());
  static constexpr int kDigits = std::numeric_limits<F>::digits - 1;
  static constexpr F kBias = std::numeric_limits<F>::max_exponent - 1;
  /// From here on a float has no fraction, and its low bits count ones.
  static constexpr F kWhole = Index{1} << kDigits;
  /// The power that stands for zero. A mantissa is never 0.
  static constexpr F kNothing = -1e30F;

  V mantissa;
  V power;

  static HWY_INLINE V all(F value) { return hn::Set(D(), value); }
  static HWY_INLINE Wide zero() { return {all(1), all(kNothing)}; }

  /// In memory, the powers follow the mantissas.
  static HWY_INLINE Wide load(const F* from) {
    return {hn::Load(D(), from), hn::Load(D(), from + kCount)};
  }
  HWY_INLINE void store(F* to) const {
    hn::Store(mantissa, D(), to);
    hn::Store(power, D(), to + kCount);
  }

  /// Of score - top, which is not positive and may be minus infinity. What rounding takes from that
  /// difference is put back, since far below the top it is all that tells one step from another.
  static HWY_INLINE Wide exp_below(V score, V top) {
    constexpr F kLog2 = static_cast<F>(0.693147180559945309417L);
    constexpr F kLog2Rest = static_cast<F>(0.693147180559945309417L - kLog2);
    const V gap = hn::Sub(score, top);
    const V taken = hn::Sub(score, gap);
    const V lost = hn::Add(hn::Sub(score, hn::Add(gap, taken)), hn::Sub(taken, top));
    const V x = hn::Max(gap, all(kNothing * kLog2));
    const V power = hn::Round(hn::Mul(x, all(1 / kLog2)));
    const V rest =
        hn::Add(hn::NegMulAdd(power, all(kLog2Rest), hn::NegMulAdd(power, all(kLog2), x)),
                hn::IfThenElseZero(hn::Eq(x, gap), lost));
    // Where the power is too large to be exact, the rest is anything.
    return {exp_of(D(), hn::Min(hn::Max(rest, all(-1)), all(1))), power};
  }

  /// As a plain number, over two to the power `unit`. That must not overflow.
  [[nodiscard]] HWY_INLINE V over(V unit) const {
    const V shift = hn::Sub(power, unit);
#if HWY_TARGET == HWY_AVX3
    if constexpr (sizeof(F) == 4) {
      return V{_mm512_scalef_ps(mantissa.raw, shift.raw)};
    } else {
      return V{_mm512_scalef_pd(mantissa.raw, shift.raw)};
    }
#else
    const V biased = hn::Add(hn::Max(shift, all(-kBias)), all(kWhole + kBias));
    const auto bits = hn::ShiftLeft<kDigits>(hn::BitCast(hn::RebindToUnsigned<D>(), biased));
    return hn::Mul(mantissa, hn::BitCast(D(), bits));
#endif
  }

  /// The same number with a mantissa from 1 to 2. No other operation keeps that from drifting.
  [[nodiscard]] HWY_INLINE Wide normalised() const {
    const auto field = hn::ShiftRight<kDigits>(hn::BitCast(hn::RebindToUnsigned<D>(), mantissa));
    const V own = hn::Sub(hn::Or(hn::BitCast(D(), field), all(kWhole)), all(kWhole + kBias));
    return {hn::Or(hn::AndNot(all(std::numeric_limits<F>::infinity()), mantissa), all(1)),
            hn::Add(power, own)};
  }

  /// Lane i takes the lane that `places` names.
  template <class Places>
  [[nodiscard]] HWY_INLINE Wide pick(const Places& places) const {
    return {hn::TableLookupLanes(mantissa, places), hn::TableLookupLanes(power, places)};
  }
};

template <class F>
HWY_INLINE Wide<F> operator+(const Wide<F>& a, const Wide<F>& b) {
  const auto power = hn::Max(a.power, b.power);
  return {hn::Add(a.over(power), b.over(power)), power};
}

template <class F>
HWY_INLINE Wide<F> operator*(const Wide<F>& a, const Wide<F>& b) {
  return {hn::Mul(a.mantissa, b.mantissa), hn::Add(a.power, b.power)};
}

template <class F>
HWY_INLINE Wide<F> select(hn::Mask<TagOf<F>> mask, const Wide<F>& yes, const Wide<F>& no) {
  return {hn::IfThenElse(mask, yes.mantissa, no.mantissa),
          hn::IfThenElse(mask, yes.power, no.power)};
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
