// Losses of one output y against a target t, each a value and derivative over the number
// type that activations-inl.h describes.

#if defined(SHOAL_FORMULA_LOSSES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_LOSSES_INL_H
#undef SHOAL_FORMULA_LOSSES_INL_H
#else
#define SHOAL_FORMULA_LOSSES_INL_H
#endif

#include <hwy/highway.h>

#include "nn/architecture.h"
#include "nn/elementwise/activations-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

struct SquaredError {
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return (y - t) * (y - t);
  }
  template <class T>
  [[nodiscard]] T derivative(T y, T t) const {
    return (y - t) * 2.0F;
  }
};

struct AbsoluteError {
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return abs(y - t);
  }
  template <class T>
  [[nodiscard]] T derivative(T y, T t) const {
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
  [[nodiscard]] T derivative(T y, T t) const {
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
  [[nodiscard]] T derivative(T y, T t) const {
    return Sigmoid::precise(y) - t;
  }
};

/// y and t are probabilities.
struct LogLoss {
  static constexpr float kLeast = 1e-7F;
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return y * 0.0F - t * log_positive(max(kLeast, y)) -
           (1.0F - t) * log_positive(max(kLeast, 1.0F - y));
  }
  template <class T>
  [[nodiscard]] T derivative(T y, T t) const {
    return (y - t) / max(kLeast * kLeast, y * (1.0F - y));
  }
};

/// 1 if just one of y and t is above the threshold.
struct BinaryError {
  float threshold;
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    const T yes = select(t > threshold, 1.0F, T(0.0F));
    return fma(y, 0.0F, select(y > threshold, 1.0F - yes, yes));
  }
  template <class T>
  [[nodiscard]] T derivative(T /*y*/, T /*t*/) const {
    return 0.0F;
  }
};

/// e^x, which stops growing long before a float would overflow.
template <class T>
HWY_INLINE T bounded_exp(T x) {
  const T small = exp_negative(0.0F - abs(min(30.0F, x)));
  return select(x > 0.0F, 1.0F / small, small);
}

/// The logarithm of a count, and 0 for 0, where a factor of 0 follows.
template <class T>
T log_of_count(T t) {
  return log_positive(select(t > 0.0F, t, 1.0F));
}

/// Half the deviance. y is the logarithm of the mean.
struct Poisson {
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    return fma(t, log_of_count(t) - y - 1.0F, bounded_exp(y));
  }
  template <class T>
  [[nodiscard]] T derivative(T y, T t) const {
    return bounded_exp(y) - t;
  }
};

/// Half the deviance, for a power between 1 and 2. y is the logarithm of the mean.
struct Tweedie {
  float low;   ///< 1 - power.
  float high;  ///< 2 - power.
  template <class T>
  [[nodiscard]] T value(T y, T t) const {
    const T best = bounded_exp(log_of_count(t) * low) * (1 / high);
    return fma(y, 0.0F,
               fma(t * (1 / low), best - bounded_exp(y * low), bounded_exp(y * high) * (1 / high)));
  }
  template <class T>
  [[nodiscard]] T derivative(T y, T t) const {
    return minus_product(bounded_exp(y * high), t, bounded_exp(y * low));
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
      return head.threshold ? visit(LogLoss{}) : visit(BinaryCrossEntropy{});
    case Loss::poisson:
      return visit(Poisson{});
    case Loss::tweedie:
      return visit(Tweedie{1 - head.tweedie_power, 2 - head.tweedie_power});
    case Loss::error_rate:
      return visit(BinaryError{head.threshold.value_or(0)});
    case Loss::sharpe:
    case Loss::ctc:
    case Loss::mixture:
      fail("this loss is not element-wise");
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
