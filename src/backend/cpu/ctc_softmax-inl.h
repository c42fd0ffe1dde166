// The softmax of one sequence's logits, a step at a time, and CTC's gradient from it.

#if defined(SHOAL_CPU_CTC_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_CTC_SOFTMAX_INL_H
#undef SHOAL_CPU_CTC_SOFTMAX_INL_H
#else
#define SHOAL_CPU_CTC_SOFTMAX_INL_H
#endif

#include <cmath>
#include <utility>

#include <hwy/cache_control.h>

#include "backend/cpu/ctc_workspace.h"
#include "backend/cpu/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// Each step's logits are read from memory once, and its gradient is written once.
template <class T>
class CtcSoftmax {
 public:
  CtcSoftmax(CtcWorkspace& work, Index classes)
      : classes_(classes), values_(work.arrays<T>().softmax.reserve(classes + 2 * kCount)) {}

  /// Takes a step's logits in, and fetches the `next` ones meanwhile. `shift` is taken off them
  /// in logarithm().
  HWY_INLINE void take(const T* logits, const T* next, double shift) {
    const Index whole = classes_ / kCount * kCount;
    T* const values = values_;
    const V tail = load_some(logits + whole, classes_ - whole);
    V tops[4] = {tail, tail, tail, tail};
    Index at = 0;
    for (; at + 4 * kCount <= whole; at += 4 * kCount) {
      SHOAL_UNROLL for (Index i = 0; i < 4; ++i) tops[i] =
          hn::Max(tops[i], hn::LoadU(D(), logits + at + i * kCount));
    }
    for (; at < whole; at += kCount) tops[0] = hn::Max(tops[0], hn::LoadU(D(), logits + at));
    const V top =
        hn::MaxOfLanes(D(), hn::Max(hn::Max(tops[0], tops[1]), hn::Max(tops[2], tops[3])));

    V sum = exp_below(tail, top);
    hn::Store(sum, D(), values + whole);
    // A float's sum would stall on a great many classes.
    constexpr Index kRun = 256 * kCount;
    for (Index first = 0; first < whole; first += kRun) {
      V part = hn::Zero(D());
      for (at = first; at < std::min(whole, first + kRun); at += kCount) {
        shoal::prefetch<2>(next + at);
        const V own = exp_below(hn::LoadU(D(), logits + at), top);
        hn::Store(own, D(), values + at);
        part = hn::Add(part, own);
      }
      sum = hn::Add(sum, part);
    }
    sum_ = hn::GetLane(hn::SumOfLanes(D(), sum));
    logarithms_ += hn::GetLane(top) - shift;
    product_ *= sum_;
    if (product_ > 1e250) logarithms_ += std::log(std::exchange(product_, 1));
  }

  /// Takes so much from one class's probability.
  HWY_INLINE void subtract(Label label, T share) { values_[label] -= share * sum_; }

  /// Writes the probabilities times `scale`. What `streams` goes past the caches.
  HWY_INLINE void write(T scale, bool streams, T* to) const {
    const V factor = hn::Set(D(), scale / sum_);
    const Index classes = classes_;
    const T* const values = values_;
    const auto scaled = [&](Index at)
                            HWY_ATTR { return hn::Mul(hn::LoadU(D(), values + at), factor); };
    Index at = 0;
    if (streams) {
      at = static_cast<Index>(-(reinterpret_cast<std::uintptr_t>(to) / sizeof(T)) % kCount);
      store_some(scaled(0), at, to);
      for (; at + kCount <= classes; at += kCount) hn::Stream(scaled(at), D(), to + at);
    }
    for (; at + kCount <= classes; at += kCount) hn::StoreU(scaled(at), D(), to + at);
    store_some(scaled(at), classes - at, to + at);
  }

  /// The sum over all steps so far of the logarithms of the softmax's denominators.
  [[nodiscard]] double logarithm() const { return logarithms_ + std::log(product_); }

 private:
  using D = TagOf<T>;
  using V = VecOf<T>;
  static constexpr Index kCount = Wide<T>::kCount;

  /// NaN stays NaN.
  static HWY_INLINE V exp_below(V x, V top) {
    const V below = hn::Sub(x, top);
    const auto is_nothing = hn::Lt(below, hn::Set(D(), sizeof(T) == 4 ? -80 : -700));
    if constexpr (sizeof(T) == 4) {
      return hn::IfThenZeroElse(is_nothing, exp_of(D(), below));
    } else {
      const V known = hn::IfThenZeroElse(hn::Or(is_nothing, hn::IsNaN(below)), below);
      return hn::IfThenElse(hn::IsNaN(below), below,
                            hn::IfThenZeroElse(is_nothing, exp_of(D(), known)));
    }
  }

  /// Fewer than a vector, with minus infinity after them.
  static HWY_INLINE V load_some(const T* from, Index count) {
    const V nothing = hn::Set(D(), -HUGE_VALF);
#if HWY_TARGET == HWY_AVX3
    const auto own = hn::FirstN(D(), count);
    return hn::IfThenElse(own, hn::MaskedLoad(own, D(), from), nothing);
#else
    HWY_ALIGN T some[kCount];
    hn::Store(nothing, D(), some);
    SHOAL_UNROLL for (Index i = 0; i < kCount - 1; ++i) if (i < count) some[i] = from[i];
    return hn::Load(D(), some);
#endif
  }

  static HWY_INLINE void store_some(V values, Index count, T* to) {
#if HWY_TARGET == HWY_AVX3
    hn::BlendedStore(values, hn::FirstN(D(), count), D(), to);
#else
    HWY_ALIGN T some[kCount];
    hn::Store(values, D(), some);
    SHOAL_UNROLL for (Index i = 0; i < kCount - 1; ++i) if (i < count) to[i] = some[i];
#endif
  }

  Index classes_;
  T* values_;  ///< Of the latest step, times `sum_`.
  T sum_ = 1;
  double logarithms_ = 0;
  double product_ = 1;  ///< Of the denominators whose logarithms are still to be added.
};

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
