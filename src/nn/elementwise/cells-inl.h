// What one recurrent unit does in a step, over the number type that activations-inl.h describes.
// The gates and their order are PyTorch's.
//
//   step(in, loop, state, saved)
//     takes each gate's sum from the inputs and from the outputs before, biases included. It moves
//     the state on, and writes what step_back() needs to `saved`.
//   step_back(saved, before, delta, in, loop)
//     takes the output of the step before, and the gradient by the new state. It writes that by
//     both sums, and leaves that by the old state, but for what flows through `loop`.
//
// Both return the leak: the share of the last state that the step forgets. A long memory is a small
// leak, which a float holds well, where a forget gate near 1 would round.

#if defined(SHOAL_FORMULA_CELLS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_CELLS_INL_H
#undef SHOAL_FORMULA_CELLS_INL_H
#else
#define SHOAL_FORMULA_CELLS_INL_H
#endif

#include <hwy/highway.h>

#include "nn/cell.h"
#include "nn/elementwise/activations-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

/// 1 + e^x, the reciprocal of sigmoid(-x). The product of four is finite, so gates share a
/// division.
template <class T>
HWY_INLINE T one_plus_exp(T x) {
  return 1.0F + exp_moderate(min(21.0F, max(-21.0F, x)));
}

/// tanh, to the rounding of a float. An LSTM finds it by its gates' division.
struct Squash : Tanh {
  template <class T>
  static T value(T x) {
    const T sum = one_plus_exp(x + x);
    return (sum - 2.0F) / sum;
  }
};

/// The derivative of a sigmoid, from its value.
template <class T>
HWY_INLINE T gate_derivative(T gate) {
  return minus_product(gate, gate, gate);
}

template <class Function, Cell Kind>
struct Elman {
  static constexpr CellConfig kConfig{Kind};
  template <class T>
  static T step(const T* in, const T* loop, T* state, T* saved) {
    state[0] = saved[0] = Function::value(in[0] + loop[0]);
    return 1.0F;
  }
  template <class T>
  static T step_back(const T* saved, T /*before*/, T* delta, T* in, T* loop) {
    in[0] = loop[0] = delta[0] * Function::derivative(saved[0], saved[0]);
    delta[0] = 0.0F;
    return 1.0F;
  }
};

/// Gates: input, forget, candidate, output.
struct Lstm {
  static constexpr CellConfig kConfig{Cell::lstm};
  template <class T>
  static T next_cell(const T* saved) {
    return saved[4] + minus_product(saved[0] * saved[2], saved[1], saved[4]);
  }
  template <class T>
  static T step(const T* in, const T* loop, T* state, T* saved) {
    const T per_input = one_plus_exp(0.0F - in[0] - loop[0]);
    const T per_leak = one_plus_exp(in[1] + loop[1]);
    const T per_output = one_plus_exp(0.0F - in[3] - loop[3]);
    const T sum = in[2] + loop[2];
    const T per_candidate = one_plus_exp(sum + sum);
    const T first = per_input * per_leak;
    const T second = per_candidate * per_output;
    const T all = 1.0F / (first * second);
    const T by_first = all * second;
    const T by_second = all * first;
    saved[0] = by_first * per_leak;
    saved[1] = by_first * per_input;
    saved[2] = by_second * per_output * (per_candidate - 2.0F);
    saved[3] = by_second * per_candidate;
    saved[4] = state[1];
    state[1] = next_cell(saved);
    state[0] = saved[3] * Squash::value(state[1]);
    return saved[1];
  }
  template <class T>
  static T step_back(const T* saved, T /*before*/, T* delta, T* in, T* loop) {
    const T shown = Squash::value(next_cell(saved));
    const T by_cell = fma(delta[0] * saved[3], Squash::derivative(shown, shown), delta[1]);
    in[0] = loop[0] = by_cell * saved[2] * gate_derivative(saved[0]);
    in[1] = loop[1] = by_cell * saved[4] * gate_derivative(saved[1]);
    in[2] = loop[2] = by_cell * saved[0] * Squash::derivative(saved[2], saved[2]);
    in[3] = loop[3] = delta[0] * shown * gate_derivative(saved[3]);
    delta[0] = 0.0F;
    delta[1] = minus_product(by_cell, by_cell, saved[1]);
    return saved[1];
  }
};

/// Gates: reset, update, candidate. The reset gate multiplies the candidate's sum from the outputs.
struct Gru {
  static constexpr CellConfig kConfig{Cell::gru};
  template <class T>
  static T step(const T* in, const T* loop, T* state, T* saved) {
    const T per_reset = one_plus_exp(0.0F - in[0] - loop[0]);
    const T per_leak = one_plus_exp(in[1] + loop[1]);
    const T both = 1.0F / (per_reset * per_leak);
    saved[0] = both * per_leak;
    saved[1] = both * per_reset;
    saved[2] = Squash::value(fma(saved[0], loop[2], in[2]));
    saved[3] = loop[2];
    state[0] = fma(saved[1], saved[2] - state[0], state[0]);
    return saved[1];
  }
  template <class T>
  static T step_back(const T* saved, T before, T* delta, T* in, T* loop) {
    in[2] = delta[0] * saved[1] * Squash::derivative(saved[2], saved[2]);
    loop[2] = in[2] * saved[0];
    in[0] = loop[0] = in[2] * saved[3] * gate_derivative(saved[0]);
    in[1] = loop[1] = delta[0] * (before - saved[2]) * gate_derivative(saved[1]);
    delta[0] = minus_product(delta[0], delta[0], saved[1]);
    return saved[1];
  }
};

/// Gates: update, candidate. The state moves by the first's sigmoid toward the second.
struct MinGru {
  static constexpr CellConfig kConfig{Cell::mingru};
  template <class T>
  static T step(const T* in, const T* /*loop*/, T* state, T* saved) {
    saved[0] = 1.0F / one_plus_exp(0.0F - in[0]);
    saved[1] = in[1];
    state[0] = fma(saved[0], in[1] - state[0], state[0]);
    return saved[0];
  }
  template <class T>
  static T step_back(const T* saved, T before, T* delta, T* in, T* /*loop*/) {
    in[0] = delta[0] * (saved[1] - before) * gate_derivative(saved[0]);
    in[1] = delta[0] * saved[0];
    delta[0] = minus_product(delta[0], delta[0], saved[0]);
    return saved[0];
  }
};

/// The same with a gate of 1 above zero and else 0, which learns by the derivative of the sigmoid.
struct Latch {
  static constexpr CellConfig kConfig{Cell::latch};
  template <class T>
  static T step(const T* in, const T* /*loop*/, T* state, T* saved) {
    saved[0] = in[0];
    saved[1] = in[1];
    // Times zero, a gate that is not finite still reaches the output.
    state[0] = fma(in[0], 0.0F, select(in[0] > 0.0F, in[1], state[0]));
    return select(in[0] > 0.0F, 1.0F, T(0.0F));
  }
  template <class T>
  static T step_back(const T* saved, T before, T* delta, T* in, T* /*loop*/) {
    T open = select(saved[0] > 0.0F, 1.0F, T(0.0F));
    in[0] = delta[0] * (saved[1] - before) * gate_derivative(1.0F / one_plus_exp(abs(saved[0])));
    in[1] = delta[0] * open;
    delta[0] = delta[0] - in[1];
    return open;
  }
};

/// Calls visit with the formula that `cell` names.
template <class Visit>
void with_formula(Cell cell, const Visit& visit) {
  switch (cell) {
    case Cell::rnn:
      return visit(Elman<Squash, Cell::rnn>{});
    case Cell::relu_rnn:
      return visit(Elman<Relu, Cell::relu_rnn>{});
    case Cell::lstm:
      return visit(Lstm{});
    case Cell::gru:
      return visit(Gru{});
    case Cell::mingru:
      return visit(MinGru{});
    case Cell::latch:
      return visit(Latch{});
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
