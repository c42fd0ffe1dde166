#pragma once

#include <array>
#include <string_view>

#include "base/names.h"

namespace shoal {

enum class Activation {
  linear,
  relu,
  leaky_relu,
  elu,
  gelu,
  silu,
  softplus,
  tanh,
  sigmoid,
  // The rest come only from imported networks. Their parameters are a, b, c, ...
  logistic,    ///< b / (1 + exp(-a x)) + c, right far into its tail.
  softsign,    ///< b a x / (1 + |a x|) + c.
  ramp,        ///< c where x < a; else d where x > b; else e x.
  signed_log,  ///< sign(x) ln(1 + |x|).
  sine,        ///< sin(a x).
  gaussian,    ///< exp(-(a x)^2).
  softmax,     ///< With each exp(x) capped at a. All are equal where those sum to less than b.
  winners,     ///< The a largest, as shares of their sum; the others are 0.
};
/// Those that --net takes.
constexpr Names<Activation, 9> kActivations{
    "activation",
    {"linear", "relu", "leaky-relu", "elu", "gelu", "silu", "softplus", "tanh", "sigmoid"}};

/// An activation with its parameters.
struct Transfer {
  constexpr Transfer(Activation kind = Activation::linear, std::array<float, 5> parameters = {})
      : kind(kind), parameters(parameters) {}

  Activation kind;
  std::array<float, 5> parameters;

  /// Whether the derivative needs the activation's input; the others get it from their output.
  [[nodiscard]] constexpr bool derivative_needs_input() const {
    using enum Activation;
    return kind == gelu || kind == silu || kind == softplus || kind > logistic;
  }
  /// Whether each unit's value depends on the others' inputs.
  [[nodiscard]] constexpr bool joins_units() const { return kind >= Activation::softmax; }
  /// Whether its derivative is anywhere other than 0.
  [[nodiscard]] constexpr bool has_derivative() const {
    return kind != Activation::winners && (kind != Activation::ramp || parameters[4] != 0);
  }
  [[nodiscard]] constexpr std::string_view name() const {
    constexpr std::array kImported{"logistic", "softsign", "ramp",    "signed-log",
                                   "sine",     "gaussian", "softmax", "winners"};
    const auto number = static_cast<std::size_t>(kind);
    const std::size_t usual = kActivations.spellings.size();
    return number < usual ? kActivations[kind] : kImported.at(number - usual);
  }
  bool operator==(const Transfer&) const = default;
};

}  // namespace shoal
