// Activations, each a branch-free value(x) and derivative(x, y) over a number type T.
//
// T is made from a float and has + - * / and comparisons, and these functions: fma, minus_product
// (a - b c), min, max, abs, equal, select, sqrt, exp_negative (for x <= 0), exp_moderate (for |x|
// up to 80) and log_positive. On the CPU it is a SIMD vector, so this file is compiled once per
// instruction set; for a GPU it is a Symbol. A NaN input gives a NaN value.

#if defined(SHOAL_FORMULA_ACTIVATIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_ACTIVATIONS_INL_H
#undef SHOAL_FORMULA_ACTIVATIONS_INL_H
#else
#define SHOAL_FORMULA_ACTIVATIONS_INL_H
#endif

#include <hwy/highway.h>

#include "nn/architecture.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

struct Linear {
  template <class T>
  static T value(T x) {
    return x;
  }
  template <class T>
  static T derivative(T /*x*/, T /*y*/) {
    return 1.0F;
  }
};

struct Relu {
  template <class T>
  static T value(T x) {
    return max(0.0F, x);
  }
  template <class T>
  static T derivative(T /*x*/, T y) {
    return select(y > 0.0F, 1.0F, T(0.0F));
  }
};

struct LeakyRelu {
  static constexpr float kLeak = 0.01F;
  template <class T>
  static T value(T x) {
    return max(x * kLeak, x);
  }
  template <class T>
  static T derivative(T /*x*/, T y) {
    return select(y > 0.0F, 1.0F, T(kLeak));
  }
};

struct Elu {
  template <class T>
  static T value(T x) {
    return select(x < 0.0F, exp_negative(min(0.0F, x)) - 1.0F, x);
  }
  template <class T>
  static T derivative(T /*x*/, T y) {
    return min(1.0F, y + 1.0F);
  }
};

/// A minimax rational function of degree 7 over 8 on [-8, 8]: within 5e-7 of tanh everywhere.
struct Tanh {
  template <class T>
  static T value(T x) {
    x = min(8.0F, max(-8.0F, x));
    const T s = x * x;
    // Divided through by the numerator's leading coefficient, which saves a multiplication.
    constexpr double kLead = 1.14751484e-05;
    const auto c = [](double coefficient) { return static_cast<float>(coefficient / kLead); };
    const T p = fma(fma(s + c(0.002955810939), s, c(0.1293035778)), s, c(1));
    const T q = fma(fma(c(2.473243685e-07), s, c(0.0002393153823)), s, c(0.02383579863));
    return x * p / fma(fma(q, s, c(0.4626361198)), s, c(1));
  }
  template <class T>
  static T derivative(T /*x*/, T y) {
    return minus_product(1.0F, y, y);
  }
};

struct Sigmoid {
  template <class T>
  static T value(T x) {
    return fma(Tanh::value(x * 0.5F), 0.5F, 0.5F);
  }
  template <class T>
  static T derivative(T /*x*/, T y) {
    return y * (1.0F - y);
  }
  /// Slower, but right in relative terms far into the negative tail, where x multiplies it.
  template <class T>
  static T precise(T x) {
    const T small = exp_negative(0.0F - abs(x));
    return select(x < 0.0F, small, 1.0F) / (1.0F + small);
  }
};

struct Softplus {
  template <class T>
  static T value(T x) {
    return max(0.0F, x) + log_positive(1.0F + exp_negative(0.0F - abs(x)));
  }
  template <class T>
  static T derivative(T x, T /*y*/) {
    return Sigmoid::value(x);
  }
};

struct Silu {
  template <class T>
  static T value(T x) {
    return x * Sigmoid::precise(x);
  }
  template <class T>
  static T derivative(T x, T y) {
    const T gate = Sigmoid::precise(x);
    return fma(y, 1.0F - gate, gate);
  }
};

/// The tanh form, written as x sigmoid(a x + b x^3).
struct Gelu {
  static constexpr float kA = 1.5957691216F;
  static constexpr float kB = kA * 0.044715F;
  template <class T>
  static T gate(T x) {
    return Sigmoid::precise(x * fma(x * x, kB, kA));
  }
  template <class T>
  static T value(T x) {
    return x * gate(x);
  }
  template <class T>
  static T derivative(T x, T y) {
    const T open = gate(x);
    return fma(y * (1.0F - open), fma(x * x, 3 * kB, kA), open);
  }
};

/// Calls visit with the formula that `activation` names.
template <class Visit>
void with_formula(Activation activation, const Visit& visit) {
  switch (activation) {
    case Activation::linear:
      return visit(Linear{});
    case Activation::relu:
      return visit(Relu{});
    case Activation::leaky_relu:
      return visit(LeakyRelu{});
    case Activation::elu:
      return visit(Elu{});
    case Activation::gelu:
      return visit(Gelu{});
    case Activation::silu:
      return visit(Silu{});
    case Activation::softplus:
      return visit(Softplus{});
    case Activation::tanh:
      return visit(Tanh{});
    case Activation::sigmoid:
      return visit(Sigmoid{});
    default:
      fail("{} is not an element-wise activation", Transfer(activation).name());
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
