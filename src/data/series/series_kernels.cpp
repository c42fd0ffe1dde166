// Highway includes this file again for each instruction set.

#include "data/series/series_kernels.h"

#include <algorithm>
#include <cmath>
#include <vector>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/series/series_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Eight = hn::CappedTag<float, 8>;
using Vector = hn::Vec<Eight>;
constexpr Index kWidth = hn::MaxLanes(Eight());

/// `padding` must give terms of 0.
template <class T, class Term>
HWY_INLINE void add_lagged(std::span<const T> values, T padding, std::span<T> sums,
                           const Term& term) {
  const hn::CappedTag<T, 16> d;
  constexpr Index kEach = hn::MaxLanes(d);
  constexpr Index kTogether = 4;
  std::vector<T> padded(values.begin(), values.end());
  padded.resize(values.size() + kTogether * kEach, padding);
  for (Index first = 0; first < std::ssize(sums); first += kTogether * kEach) {
    std::array<T, kTogether * kEach> totals{};
    hn::Vec<decltype(d)> own[kTogether];
    for (auto& sum : own) sum = hn::Zero(d);
    for (Index i = 0; i + first < std::ssize(values); ++i) {
      for (Index k = 0; k < kTogether; ++k)
        own[k] = hn::Add(own[k],
                         term(hn::Set(d, padded[i]), hn::LoadU(d, &padded[i + first + k * kEach])));
    }
    for (Index k = 0; k < kTogether; ++k) hn::StoreU(own[k], d, &totals[k * kEach]);
    for (Index lag = first; lag < std::min<Index>(std::ssize(sums), first + kTogether * kEach);
         ++lag)
      sums[lag] += totals[lag - first];
  }
}

void lagged_products(std::span<const float> values, std::span<float> sums) {
  add_lagged(values, 0.0F, sums, [](auto a, auto b) HWY_ATTR { return hn::Mul(a, b); });
}

void wide_lagged_products(std::span<const double> values, std::span<double> sums) {
  add_lagged(values, 0.0, sums, [](auto a, auto b) HWY_ATTR { return hn::Mul(a, b); });
}

void lagged_distances(std::span<const double> values, std::span<double> sums) {
  add_lagged<double>(values, NAN, sums, [](auto a, auto b) HWY_ATTR {
    const auto distance = hn::Abs(hn::Sub(a, b));
    return hn::IfThenElseZero(hn::Eq(distance, distance), distance);
  });
}

/// Each lane sorts its own values by insertion, and keeps only as many as reach their middle.
template <class D>
HWY_INLINE hn::Vec<D> lane_medians(D d, const double* values, Index count, Index stride,
                                   Index least) {
  constexpr Index kKept = kMostInStridedMedian / 2 + 1;
  const auto number = [d](Index whole) HWY_ATTR { return hn::Set(d, static_cast<double>(whole)); };
  const auto absent = hn::Set(d, HUGE_VAL);
  hn::Vec<D> sorted[kKept];
  for (auto& place : sorted) place = absent;
  auto known = hn::Zero(d);
  for (Index i = 0; i < count; ++i) {
    auto value = hn::LoadU(d, values + i * stride);
    const auto is_known = hn::Eq(value, value);
    known = hn::Add(known, hn::IfThenElseZero(is_known, number(1)));
    value = hn::IfThenElse(is_known, value, absent);
    for (auto& place : sorted) {
      const auto greater = hn::Max(place, value);
      place = hn::Min(place, value);
      value = greater;
    }
  }
  auto low = sorted[0];
  auto high = sorted[0];
  for (Index place = 1; place < kKept; ++place) {
    low = hn::IfThenElse(hn::Gt(known, number(2 * place)), sorted[place], low);
    high = hn::IfThenElse(hn::Ge(known, number(2 * place)), sorted[place], high);
  }
  const auto half = hn::Set(d, 0.5);
  return hn::IfThenElse(hn::Lt(known, number(least)), hn::NaN(d),
                        hn::Add(hn::Mul(half, low), hn::Mul(half, high)));
}

void strided_medians(std::span<const double> values, Index count, Index stride, Index least,
                     std::span<double> medians) {
  Index i = 0;
  const auto take = [&](auto d) HWY_ATTR {
    for (const Index each = hn::Lanes(d); i + each <= std::ssize(medians); i += each)
      hn::StoreU(lane_medians(d, values.data() + i, count, stride, least), d, &medians[i]);
  };
  take(hn::ScalableTag<double>());
  take(hn::CappedTag<double, 1>());
}

/// The largest of those that at most half of the others lie below.
float median(std::span<const float> values) {
  std::array<float, kMostInMedian> padded{};
  padded.fill(HUGE_VALF);
  std::ranges::copy(values, padded.begin());
  const hn::RebindToSigned<Eight> whole;
  const auto too_many = hn::Set(whole, -static_cast<int>(values.size() / 2) - 1);
  Vector best = hn::Set(Eight(), -HUGE_VALF);
  for (Index first = 0; first < std::ssize(values); first += kWidth) {
    const Vector own = hn::LoadU(Eight(), &padded[first]);
    auto minus_below = hn::Zero(whole);
    for (const float other : values) {
      const Vector is_below = hn::VecFromMask(Eight(), hn::Lt(hn::Set(Eight(), other), own));
      minus_below = hn::Add(minus_below, hn::BitCast(whole, is_below));
    }
    const auto counts = hn::RebindMask(Eight(), hn::Gt(minus_below, too_many));
    best = hn::IfThenElse(counts, hn::Max(best, own), best);
  }
  return hn::GetLane(hn::MaxOfLanes(Eight(), best));
}

void smooth(Smoothers& all, const std::array<const float*, Smoothers::kViews>& views, Index steps) {
  for (Index lane = 0; lane < Smoothers::kEach; lane += kWidth) {
    const Vector level_gain = hn::LoadU(Eight(), &Smoothers::kLevelGains[lane]);
    const Vector trend_gain = hn::LoadU(Eight(), &Smoothers::kTrendGains[lane]);
    // Plain arrays, since on NEON GCC cannot build the constructor of a struct that holds vectors.
    Vector levels[Smoothers::kViews];
    Vector trends[Smoothers::kViews];
    Vector recent[Smoothers::kViews];
    Vector lasting[Smoothers::kViews];
    for (Index view = 0; view < Smoothers::kViews; ++view) {
      levels[view] = hn::Set(Eight(), views[view][0]);
      trends[view] = hn::LoadU(Eight(), &all.trends[view * Smoothers::kEach + lane]);
      recent[view] = lasting[view] = hn::Zero(Eight());
    }
    for (Index step = 1; step < steps; ++step) {
      const Vector gain = hn::Max(level_gain, hn::Set(Eight(), 1 / static_cast<float>(step + 1)));
      const Vector kept = hn::Sub(hn::Set(Eight(), 1.0F), gain);
      for (Index view = 0; view < Smoothers::kViews; ++view) {
        const Vector value = hn::Set(Eight(), views[view][step]);
        const Vector error = hn::Sub(hn::Sub(value, levels[view]), trends[view]);
        const Vector size = hn::Abs(error);
        levels[view] = hn::NegMulAdd(kept, error, value);
        trends[view] = hn::MulAdd(trend_gain, error, trends[view]);
        recent[view] = hn::MulAdd(recent[view], hn::Set(Eight(), Smoothers::kErrorDecays[0]), size);
        lasting[view] =
            hn::MulAdd(lasting[view], hn::Set(Eight(), Smoothers::kErrorDecays[1]), size);
      }
    }
    for (Index view = 0; view < Smoothers::kViews; ++view) {
      const Index place = view * Smoothers::kEach + lane;
      hn::StoreU(levels[view], Eight(), &all.levels[place]);
      hn::StoreU(trends[view], Eight(), &all.trends[place]);
      hn::StoreU(recent[view], Eight(), &all.errors[0][place]);
      hn::StoreU(lasting[view], Eight(), &all.errors[1][place]);
    }
  }
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(lagged_products);
HWY_EXPORT(wide_lagged_products);
HWY_EXPORT(lagged_distances);
HWY_EXPORT(strided_medians);
HWY_EXPORT(median);
HWY_EXPORT(smooth);

void add_lagged_products(std::span<const float> values, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(lagged_products)(values, sums);
}

void add_lagged_products(std::span<const double> values, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(wide_lagged_products)(values, sums);
}

void add_lagged_distances(std::span<const double> values, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(lagged_distances)(values, sums);
}

void take_strided_medians(std::span<const double> values, Index count, Index stride, Index least,
                          std::span<double> medians) {
  HWY_DYNAMIC_DISPATCH(strided_medians)(values, count, stride, least, medians);
}

float median_of_few(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(median)(values);
}

void Smoothers::run(const std::array<const float*, kViews>& views, Index steps) {
  HWY_DYNAMIC_DISPATCH(smooth)(*this, views, steps);
}

}  // namespace shoal
#endif
