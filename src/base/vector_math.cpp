// Highway includes this file again for each instruction set.

#include "base/vector_math.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/index.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/vector_math.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Eight = hn::CappedTag<float, 8>;
using Vector = hn::Vec<Eight>;
constexpr Index kWidth = hn::MaxLanes(Eight());

template <class Function>
HWY_INLINE void replace_each(std::span<float> values, const Function& function) {
  Index first = 0;
  for (; first + kWidth <= std::ssize(values); first += kWidth)
    hn::StoreU(function(hn::LoadU(Eight(), &values[first])), Eight(), &values[first]);
  const auto rest = values.subspan(first);
  if (kWidth == 1 || rest.empty()) return;
  std::array<float, kWidth> last{};
  last.fill(1);
  std::ranges::copy(rest, last.begin());
  hn::StoreU(function(hn::LoadU(Eight(), last.data())), Eight(), last.data());
  std::copy_n(last.begin(), rest.size(), rest.begin());
}

void logs(std::span<float> values) {
  replace_each(values, [](Vector x) HWY_ATTR { return hn::Log(Eight(), x); });
}

void exps(std::span<float> values) {
  replace_each(values, [](Vector x) HWY_ATTR { return hn::Exp(Eight(), x); });
}

void asinhs(std::span<float> values) {
  replace_each(values, [](Vector x) HWY_ATTR {
    const Vector root = hn::Sqrt(hn::MulAdd(x, x, hn::Set(Eight(), 1.0F)));
    return hn::CopySign(hn::Log(Eight(), hn::Add(hn::Abs(x), root)), x);
  });
}

template <class T>
HWY_INLINE double dot(std::span<const T> a, std::span<const T> b) {
  constexpr Index kSums = 16;
  const hn::CappedTag<double, 8> d;
  constexpr Index kEach = hn::MaxLanes(d);
  const auto load = [d](const T* from) HWY_ATTR {
    if constexpr (std::is_same_v<T, double>) {
      return hn::LoadU(d, from);
    } else {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, decltype(d)>(), from));
    }
  };
  hn::Vec<decltype(d)> own[kSums / kEach];
  for (auto& sum : own) sum = hn::Zero(d);
  Index i = 0;
  for (; i + kSums <= std::ssize(a); i += kSums) {
    for (Index k = 0; k < kSums / kEach; ++k)
      own[k] = hn::Add(own[k], hn::Mul(load(&a[i + k * kEach]), load(&b[i + k * kEach])));
  }
  std::array<double, kSums> sums{};
  for (Index k = 0; k < kSums / kEach; ++k) hn::StoreU(own[k], d, &sums[k * kEach]);
  for (Index k = 0; i < std::ssize(a); ++i, ++k) sums[k] += double{a[i]} * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double dot_doubles(std::span<const double> a, std::span<const double> b) {
  return dot(a, b);
}

double dot_floats(std::span<const float> a, std::span<const float> b) {
  return dot(a, b);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(logs);
HWY_EXPORT(exps);
HWY_EXPORT(asinhs);
HWY_EXPORT(dot_doubles);
HWY_EXPORT(dot_floats);

void take_logs(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(logs)(values);
}

void take_exps(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(exps)(values);
}

void take_asinhs(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(asinhs)(values);
}

double dot_product(std::span<const double> a, std::span<const double> b) {
  return HWY_DYNAMIC_DISPATCH(dot_doubles)(a, b);
}

double dot_product(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(dot_floats)(a, b);
}

}  // namespace shoal
#endif
