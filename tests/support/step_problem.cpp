#include "support/step_problem.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "nn/net_spec.h"
#include "support/sequence_oracle.h"

namespace shoal::test {

StepProblem::StepProblem(Reach reach, Index inputs, std::string_view hidden,
                         const std::vector<Index>& lengths, Index every, std::vector<Head> heads,
                         std::uint64_t seed)
    : arch(Architecture::make(Volume{inputs}, parse_net(hidden), std::move(heads), reach)) {
  RandomStream random(seed, Draw::bench);
  weights = random_weights(arch, random);
  Index first = 0;
  for (const Index length : lengths) {
    const Index stride = reach == Reach::series ? every : length;
    for (Index step = (length - 1) % stride; step < length; step += stride)
      histories.push_back({first, first + step});
    first += length;
  }
  while (std::ssize(steps) < first * inputs) steps.push_back(static_cast<float>(random.normal()));
  rows = random_rows(arch, std::ssize(histories), random);
}

void StepProblem::add_side_inputs(Index count) {
  arch.skip = true;
  arch.side = count;
  RandomStream random(count, Draw::bench);
  while (std::ssize(weights) < arch.weights())
    weights.push_back(static_cast<float>(random.normal()));
  for (Row& row : rows) {
    while (std::ssize(row.inputs) < count)
      row.inputs.push_back(static_cast<float>(random.normal()));
  }
}

void StepProblem::lengthen_memory(double memory) {
  const CellConfig& cell = arch.layers.front().cell;
  const double bias = static_cast<float>(std::log(memory));
  for (Index unit = 0; unit < cell.units; ++unit) {
    if (cell.kind != Cell::gru) weights[cell.bias_offset() + unit] = -bias;
    if (cell.has_feedback()) weights[cell.bias_offset() + cell.units + unit] = bias;
  }
}

void StepProblem::strengthen_feedback(float factor) {
  const CellConfig& cell = arch.layers.front().cell;
  for (Index i = cell.feedback_offset(); i < cell.bias_offset(); ++i)
    weights[i] = static_cast<float>(weights[i] * factor);
}

SteppedRows StepProblem::source() const {
  const Index inputs = arch.step_inputs();
  auto array = std::make_shared<StepArray>(std::ssize(steps) / inputs, inputs);
  std::ranges::copy(steps, array->record(0));
  return {array, histories, std::make_shared<TableRows>(table_of(arch, rows))};
}

StepProblem::Answers StepProblem::answers(Index bptt) const {
  const Index count = std::ssize(rows);
  const Index inputs = arch.step_inputs();
  Answers all{0, Vector(arch.outputs() * count), Vector(weights.size())};
  for (Index begin = 0, end = 0; begin < count; begin = end) {
    const Index first = histories[begin].first;
    while (end < count && histories[end].first == first) ++end;
    const Index length = histories[end - 1].last + 1 - first;
    const auto from = steps.begin() + first * inputs;
    const SequenceOracle oracle(arch, weights, {from, from + length * inputs});
    Vector deltas(length * arch.outputs());
    for (Index row = begin; row < end; ++row) {
      const Index step = histories[row].last - first;
      Vector outputs = oracle.outputs(step);
      reference_skip(arch, weights, rows[row].inputs, outputs);
      Vector delta;
      all.loss += reference_row_loss(arch, outputs, rows[row], count, delta);
      reference_skip_back(arch, rows[row].inputs, delta, all.gradient);
      for (Index o = 0; o < arch.outputs(); ++o) {
        all.outputs[o * count + row] = outputs[o];
        deltas[step * arch.outputs() + o] = delta[o];
      }
    }
    oracle.carry_back(std::move(deltas), bptt, all.gradient);
  }
  return all;
}

void expect_answers(Device& device, const StepProblem& problem,
                    const StepProblem::Answers& expected, double tolerance) {
  expect_answers(device, problem, problem.source(), expected, tolerance);
}

void expect_answers(Device& device, const StepProblem& problem, const RowSource& source,
                    const StepProblem::Answers& expected, double tolerance) {
  std::vector<float> outputs(expected.outputs.size(), NAN);
  const double within = tolerance * (1 + expected.loss);
  EXPECT_NEAR(device.evaluate(problem.arch, problem.floats(), source, outputs).front(),
              expected.loss, within);
  EXPECT_TRUE(near(outputs, expected.outputs, tolerance)) << "outputs";
  std::vector<float> gradient(expected.gradient.size(), NAN);
  EXPECT_NEAR(device.gradient(problem.arch, problem.floats(), source, gradient), expected.loss,
              within);
  EXPECT_TRUE(near(gradient, expected.gradient, tolerance)) << "gradient";
}

}  // namespace shoal::test
