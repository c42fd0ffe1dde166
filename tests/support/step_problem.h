#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "data/table/stepped_rows.h"
#include "support/problem.h"

namespace shoal::test {

/// A net that reads steps, with random weights, on random sequences. Its rows are a Problem's, with
/// their side inputs alone.
struct StepProblem {
  /// A series has a row at every `every`th step, and a sequence at its last.
  StepProblem(Reach reach, Index inputs, std::string_view hidden, const std::vector<Index>& lengths,
              Index every = 1, std::vector<Head> heads = {Head{}}, std::uint64_t seed = 1);

  void add_side_inputs(Index count);
  /// Sets the first layer's gates to remember for about so many steps.
  void lengthen_memory(double memory);
  /// Multiplies the first layer's weights from its own outputs.
  void strengthen_feedback(float factor);

  [[nodiscard]] std::vector<float> floats() const { return {weights.begin(), weights.end()}; }
  [[nodiscard]] SteppedRows source() const;

  /// The oracle's answers, one step after another.
  struct Answers {
    double loss = 0;
    Vector outputs;  ///< Outputs x rows.
    Vector gradient;
  };
  [[nodiscard]] Answers answers(Index bptt = 0) const;

  Architecture arch;
  Vector weights;
  Vector steps;  ///< Steps x inputs.
  std::vector<History> histories;
  std::vector<Row> rows;
};

/// Holds the device's outputs, loss and gradient against the oracle's.
void expect_answers(Device& device, const StepProblem& problem,
                    const StepProblem::Answers& expected, double tolerance = 1e-5);
void expect_answers(Device& device, const StepProblem& problem, const RowSource& source,
                    const StepProblem::Answers& expected, double tolerance = 1e-5);

}  // namespace shoal::test
