// The activations that only imported networks have; architecture/activation.h defines them. They
// are written as those in activations-inl.h are, and also need sin and cos.

#if defined(SHOAL_FORMULA_IMPORTED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_IMPORTED_INL_H
#undef SHOAL_FORMULA_IMPORTED_INL_H
#else
#define SHOAL_FORMULA_IMPORTED_INL_H
#endif

#include <hwy/highway.h>

#include "nn/elementwise/activations-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

struct Logistic {
  float gain, range, least;
  template <class T>
  [[nodiscard]] T value(T x) const {
    return select(equal(x, x), fma(Sigmoid::precise(x * gain), range, least), x);
  }
  template <class T>
  [[nodiscard]] T derivative(T /*x*/, T y) const {
    return (y - least) * (least + range - y) * (gain / range);
  }
};

struct Softsign {
  float gain, reach, middle;
  template <class T>
  [[nodiscard]] T value(T x) const {
    return fma(x * gain / (1.0F + abs(x * gain)), reach, middle);
  }
  template <class T>
  [[nodiscard]] T derivative(T x, T /*y*/) const {
    const T below = 1.0F + abs(x * gain);
    return gain * reach / (below * below);
  }
};

struct Ramp {
  float begin, end, before, after, rise;
  template <class T>
  [[nodiscard]] T value(T x) const {
    return select(x < begin, before, select(x > end, after, x * rise));
  }
  template <class T>
  [[nodiscard]] T derivative(T x, T /*y*/) const {
    return select(x < begin, 0.0F, select(x > end, 0.0F, T(rise)));
  }
};

struct SignedLog {
  template <class T>
  static T value(T x) {
    const T size = fma(x, 0.0F, log_positive(1.0F + abs(x)));
    return select(x < 0.0F, 0.0F - size, size);
  }
  template <class T>
  static T derivative(T x, T /*y*/) {
    return 1.0F / (1.0F + abs(x));
  }
};

struct Sine {
  float gain;
  template <class T>
  [[nodiscard]] T value(T x) const {
    return sin(x * gain);
  }
  template <class T>
  [[nodiscard]] T derivative(T x, T /*y*/) const {
    return cos(x * gain) * gain;
  }
};

struct Gaussian {
  float gain;
  template <class T>
  [[nodiscard]] T value(T x) const {
    return select(equal(x, x), exp_negative(x * x * (-gain * gain)), x);
  }
  template <class T>
  [[nodiscard]] T derivative(T x, T y) const {
    return x * y * (-2 * gain * gain);
  }
};

/// Calls visit with the formula of `f`, which must treat each unit alone.
template <class Visit>
void with_formula(const Transfer& f, const Visit& visit) {
  const auto [a, b, c, d, e] = f.parameters;
  switch (f.kind) {
    case Activation::logistic:
      return visit(Logistic{a, b, c});
    case Activation::softsign:
      return visit(Softsign{a, b, c});
    case Activation::ramp:
      return visit(Ramp{a, b, c, d, e});
    case Activation::signed_log:
      return visit(SignedLog{});
    case Activation::sine:
      return visit(Sine{a});
    case Activation::gaussian:
      return visit(Gaussian{a});
    default:
      return with_formula(f.kind, visit);
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
