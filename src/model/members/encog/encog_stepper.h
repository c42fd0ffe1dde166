#pragma once

#include <span>
#include <vector>

#include "model/members/encog/encog_cell.h"

namespace shoal {

/// Runs any Encog network one row at a time, on inputs as they are. The first layer's sums over
/// them are taken in double. A copy goes on independently.
class EncogStepper {
 public:
  /// It starts from the context that `network` was saved with, and does not refer to it later.
  explicit EncogStepper(const EgNetwork& network);

  [[nodiscard]] Index inputs() const { return std::ssize(inputs_); }
  [[nodiscard]] Index outputs() const { return std::ssize(outputs_); }

  /// Takes inputs() values. The result lasts until the next step.
  std::span<const float> step(std::span<const double> inputs);

  /// The context units, the input layer's first; none for a feed-forward network.
  [[nodiscard]] std::vector<float> state() const;
  /// Throws unless it has the size of state().
  void set_state(std::span<const float> state);
  /// Encog's reset, to zeros: not to the saved context.
  void reset() { cell_.reset(); }

 private:
  EncogCell cell_;
  std::vector<double> biases_;   ///< Of the first layer,
  std::vector<double> weights_;  ///< and its weights, input by input.
  std::vector<double> sums_;
  std::vector<float> inputs_;
  std::vector<float> outputs_;
};

}  // namespace shoal
