// Losses of one output y against a target t, each a branch-free value and slope over the number
// type that activations-inl.h describes.

#if defined(SHOAL_FORMULA_LOSSES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_LOSSES_INL_H
#undef SHOAL_FORMULA_LOSSES_INL_H
#else
#define SHOAL_FORMULA_LOSSES_INL_H
#endif

#include <hwy/highway.h>

#include "formula/activations-inl.h"
#include "plan/plan.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

struct SquaredError {
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return (y - t) * (y - t);
  }
  template <class T>
  [[nodiscard]] T slope(T y, T t) const {
    return (y - t) * 2.0F;
  }
};

struct AbsoluteError {
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return abs(y - t);
  }
  template <class T>
  [[nodiscard]] T slope(T y, T t) const {
    return select(y > t, 1.0F, select(y < t, -1.0F, T(0.0F)));
  }
};

struct Huber {
  float delta;
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    const T error = abs(y - t);
    const T inner = min(delta, error);
    return inner * fma(inner, -0.5F, error);
  }
  template <class T>
  [[nodiscard]] T slope(T y, T t) const {
    return min(delta, max(-delta, y - t));
  }
};

/// y is a logit and t is 0 or 1.
struct BinaryCrossEntropy {
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return Softplus::value(y) - y * t;
  }
  template <class T>
  [[nodiscard]] T slope(T y, T t) const {
    return Sigmoid::precise(y) - t;
  }
};

/// Calls visit with the formula of a head that has one output.
template <class Visit>
void with_formula(const Head& head, const Visit& visit) {
  switch (head.loss) {
    case Loss::mse:
      return visit(SquaredError{});
    case Loss::mae:
      return visit(AbsoluteError{});
    case Loss::huber:
      return visit(Huber{head.huber_delta});
    case Loss::cross_entropy:
      return visit(BinaryCrossEntropy{});
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
