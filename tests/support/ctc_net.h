#pragma once

#include "support/reference_ctc.h"
#include "support/sequence_oracle.h"
#include "support/step_problem.h"

namespace shoal::test {

/// A net that labels steps, with random weights, and the rows for it: random sequences with random
/// weighted transcripts. The second is empty, and the third unknown.
class CtcNet final : public RowSource {
 public:
  CtcNet(Index inputs, std::string_view hidden, const std::vector<Index>& lengths,
         Index classes = 5, std::uint64_t seed = 1)
      : net(Reach::sequence, inputs, hidden, lengths, 1, {Head{Loss::ctc, classes}}, seed),
        rows_(net.source()) {
    for (Index row = 0; row < size(); ++row) {
      const Index count = row == 1 ? 0 : (lengths[row] + 2) / 3;
      labels_.push_back(
          CtcCase::random(lengths[row], count, classes, CtcCase::Look::plain, seed + row).labels);
    }
  }

  [[nodiscard]] Index size() const override { return rows_.size(); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    rows_.fill(ops, rows, tile);
  }
  [[nodiscard]] StepTable steps() const override { return rows_.steps(); }
  [[nodiscard]] History history(Index row) const override { return rows_.history(row); }
  [[nodiscard]] Transcript transcript(Index row) const override {
    return {labels_[row], row == 2 ? 0 : static_cast<float>(net.rows[row].weight)};
  }

  /// Its outputs are steps x outputs.
  [[nodiscard]] StepProblem::Answers answers() const {
    StepProblem::Answers all{0, {}, Vector(net.weights.size())};
    for (Index row = 0; row < size(); ++row) {
      const auto at = [&](Index step) { return net.steps.begin() + step * net.arch.step_inputs(); };
      const SequenceOracle oracle(net.arch, net.weights,
                                  {at(history(row).first), at(history(row).last + 1)});
      CtcCase own{net.arch.outputs(), kBlank, true, {}, labels_[row]};
      for (Index step = 0; step < history(row).steps(); ++step)
        std::ranges::copy(oracle.outputs(step), std::back_inserter(own.scores));
      std::ranges::copy(own.scores, std::back_inserter(all.outputs));
      auto [loss, deltas] = own.answer();
      const double share = transcript(row).weight / static_cast<double>(size());
      all.loss += share * loss;
      for (double& delta : deltas) delta *= share;
      oracle.carry_back(std::move(deltas), 0, all.gradient);
    }
    return all;
  }

  /// Holds the device's outputs, loss and gradient against the oracle's.
  void expect_answers(Device& device, double tolerance = 1e-5) const {
    test::expect_answers(device, net, *this, answers(), tolerance);
  }

  StepProblem net;

 private:
  SteppedRows rows_;
  std::vector<std::vector<Label>> labels_;
};

}  // namespace shoal::test
