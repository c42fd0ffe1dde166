#pragma once

#include "base/index.h"
#include "base/names.h"

namespace shoal {

/// What a recurrent layer does at each step. elementwise/cells-inl.h has the equations.
enum class Cell { rnn, lstm, gru, mingru, latch, relu_rnn };
/// Those that --net names. `relu_rnn` is written as an rnn with that activation.
constexpr Names<Cell, 5> kCells{"recurrent layer", {"rnn", "lstm", "gru", "mingru", "latch"}};

/// One direction of a recurrent layer. Its weights are PyTorch's, in its order, with each gate's
/// units together:
///
///   weight_ih  (gates x units) x inputs
///   weight_hh  (gates x units) x units    if it has feedback
///   bias_ih    gates x units
///   bias_hh    gates x units              if it has feedback
struct CellConfig {
  Cell kind = Cell::rnn;
  Index inputs = 0;
  Index units = 0;

  /// Whether the gates see the state. If not, the state is an exact scan.
  [[nodiscard]] constexpr bool has_feedback() const {
    return kind != Cell::mingru && kind != Cell::latch;
  }
  [[nodiscard]] constexpr Index gates() const {
    return kind == Cell::lstm ? 4 : kind == Cell::gru ? 3 : has_feedback() ? 1 : 2;
  }
  /// Each unit's output, then an LSTM's cell.
  [[nodiscard]] constexpr Index states() const { return kind == Cell::lstm ? 2 : 1; }
  /// The values that a unit keeps of each step for the backward pass.
  [[nodiscard]] constexpr Index saved() const {
    return kind == Cell::lstm || kind == Cell::gru ? gates() + 1 : gates();
  }

  [[nodiscard]] Index sums() const { return gates() * units; }
  [[nodiscard]] Index feedback() const { return has_feedback() ? units : 0; }
  [[nodiscard]] Index feedback_offset() const { return sums() * inputs; }
  [[nodiscard]] Index bias_offset() const { return sums() * (inputs + feedback()); }
  [[nodiscard]] Index weights() const { return bias_offset() + sums() * (has_feedback() ? 2 : 1); }
  bool operator==(const CellConfig&) const = default;
};

}  // namespace shoal
