// The loops over all of a step's classes, compiled for each instruction set.

#include "nn/ctc/step.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/ctc/step.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The vector at `first`, with minus infinity from `end` on.
template <class T>
HWY_INLINE auto load_scores(const T* scores, Index first, Index end) {
  const hn::ScalableTag<T> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  if (first + kLanes <= end) return hn::LoadU(d, scores + first);
  const auto nothing = hn::Set(d, -std::numeric_limits<T>::infinity());
  if (end >= kLanes) {
    return hn::IfThenElse(hn::FirstN(d, first + kLanes - end), nothing,
                          hn::LoadU(d, scores + end - kLanes));
  }
  std::array<T, kLanes> lanes;
  hn::StoreU(nothing, d, lanes.data());
  std::copy(scores + first, scores + end, lanes.begin());
  return hn::LoadU(d, lanes.data());
}

/// NaN if any is.
template <class T>
T top_score(const T* scores, Index count) {
  const hn::ScalableTag<T> d;
  auto top = hn::Set(d, scores[0]);
  auto is_nan = hn::FirstN(d, 0);
  for (Index first = 0; first < count; first += hn::MaxLanes(d)) {
    const auto x = load_scores(scores, first, count);
    top = hn::Max(top, x);
    is_nan = hn::Or(is_nan, hn::IsNaN(x));
  }
  return hn::AllFalse(d, is_nan) ? hn::GetLane(hn::MaxOfLanes(d, top)) : NAN;
}

/// The sum of exp(score - top), less the 1 of the top itself, which would round small terms away.
template <class T>
double sum_below_top(const T* scores, Index count, T top) {
  constexpr Index kBlock = 512;  // Longer sums are taken in double.
  const hn::ScalableTag<T> d;
  double total = 0;
  std::size_t tops = 0;
  for (Index block = 0; block < count; block += kBlock) {
    auto sum = hn::Zero(d);
    for (Index first = block; first < std::min(count, block + kBlock); first += hn::MaxLanes(d)) {
      const auto x = hn::Sub(load_scores(scores, first, count), hn::Set(d, top));
      const auto is_top = hn::Eq(x, hn::Zero(d));
      tops += hn::CountTrue(d, is_top);
      sum = hn::Add(sum, hn::IfThenZeroElse(is_top, hn::Exp(d, hn::Max(x, hn::Set(d, -1000)))));
    }
    total += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  return total + static_cast<double>(tops - 1);
}

template <class T>
Index find_score(const T* scores, Index first, Index count, T bar) {
  const hn::ScalableTag<T> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  while (first + kLanes <= count &&
         hn::AllFalse(d, hn::Ge(hn::LoadU(d, scores + first), hn::Set(d, bar)))) {
    first += kLanes;
  }
  while (first < count && scores[first] < bar) ++first;
  return first;
}

}  // namespace

const auto& step_loops() {
  static constexpr std::pair<ScoreLoops<float>, ScoreLoops<double>> kLoops{
      {top_score<float>, sum_below_top<float>, find_score<float>},
      {top_score<double>, sum_below_top<double>, find_score<double>}};
  return kLoops;
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(step_loops);

template <class T>
ScoredStep<T>::ScoredStep(const StepScores<T>& scores, Index step)
    : loops_(std::get<ScoreLoops<T>>(HWY_DYNAMIC_DISPATCH(step_loops)())),
      scores_(scores.data + step * scores.stride),
      classes_(scores.classes),
      top_(loops_.top(scores_, classes_)) {
  if (!std::isfinite(top_)) {
    if (scores.from_logits || !(top_ < 0)) log_sum_ = NAN;
  } else if (scores.from_logits) {
    shift_ = top_;
    log_sum_ = std::log1p(loops_.sum_below_top(scores_, classes_, top_));
  }
}

template class ScoredStep<float>;
template class ScoredStep<double>;

}  // namespace shoal
#endif
