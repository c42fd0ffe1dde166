#include "support/problem.h"

#include <algorithm>
#include <cmath>

#include "nn/mixture.h"
#include "nn/net_spec.h"

namespace shoal::test {

Vector random_weights(const Architecture& arch, RandomStream& random) {
  Vector weights;
  for (const LayerConfig& layer : arch.layers) {
    const double scale =
        1 / std::sqrt(layer.fan_in() + layer.cell.inputs + 2 * layer.cell.feedback());
    while (std::ssize(weights) < layer.end())
      weights.push_back(static_cast<float>(scale * random.normal()));
  }
  return weights;
}

std::vector<Row> random_rows(const Architecture& arch, Index count, RandomStream& random) {
  const auto normal = [&](double scale) { return static_cast<float>(scale * random.normal()); };
  std::vector<Row> rows(count);
  for (Row& row : rows) {
    while (std::ssize(row.inputs) < arch.inputs()) row.inputs.push_back(normal(1));
    for (const Head& head : arch.heads) {
      const auto label = static_cast<float>(random.bits() % std::max<Index>(2, head.outputs));
      const bool unknown = &row != rows.data() && random.uniform() < 0.1;
      row.targets.push_back(unknown                     ? NAN
                            : is_for_classes(head.loss) ? label
                            : has_log_link(head.loss)   ? label * std::abs(normal(2))
                                                        : normal(1));
    }
    row.weight = static_cast<float>(2 * random.uniform());
  }
  return rows;
}

Problem::Problem(Volume inputs, std::string_view hidden, std::vector<Head> heads, Index row_count,
                 std::uint64_t seed)
    : arch(Architecture::make(inputs, parse_net(hidden), std::move(heads))) {
  RandomStream random(seed, Draw::bench);
  weights = random_weights(arch, random);
  rows = random_rows(arch, row_count, random);
}

Problem Problem::mixture(Index row_count) {
  constexpr Index kCandidates = 7;
  Problem problem(5, "9:tanh", {Head{Loss::mixture, kCandidates + mixture::kOwnOutputs}}, 1);
  problem.arch.side = kCandidates;
  RandomStream random(2, Draw::bench);
  problem.rows = random_rows(problem.arch, row_count, random);
  problem.rows.front().targets = {64};  // Beyond the bend of the mean's loss.
  return problem;
}

void Problem::add_skip() {
  arch.skip = true;
  while (std::ssize(weights) < arch.weights())
    weights.push_back(static_cast<float>(0.2 * std::sin(weights.size())));
}

Problem Problem::with_all_targets() const {
  Problem known = *this;
  for (Row& row : known.rows)
    std::ranges::replace_if(
        row.targets, [](double target) { return std::isnan(target); }, 0);
  return known;
}

Vector Problem::answers() const {
  Vector all(arch.answers() * rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    Vector own = reference_outputs(arch, weights, row.inputs);
    if (arch.mixes()) {
      own = reference_mixture(own, {row.inputs.end() - arch.side, row.inputs.end()});
      for (double& answer : own) answer = row.targets.front() + row.weight * answer;
    }
    for (std::size_t unit = 0; unit < own.size(); ++unit) all[unit * rows.size() + i] = own[unit];
  }
  return all;
}

TableRows table_of(const Architecture& arch, const std::vector<Row>& rows) {
  TableRows table({.dense = arch.inputs(), .targets = arch.targets()}, std::ssize(rows));
  for (Index i = 0; i < table.size(); ++i) {
    float* targets = std::ranges::copy(rows[i].inputs, table.record(i)).out;
    *std::ranges::copy(rows[i].targets, targets).out = static_cast<float>(rows[i].weight);
  }
  return table;
}

TrainState take_steps(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                      const RowSource& rows, const TrainState& state, Index steps) {
  const auto session = device.session(arch, optim, rows, state);
  for (Index left = steps; left > 0;) {
    const TrainClock& now = session->advance(left);
    left = std::isfinite(now.step_loss) ? state.step + steps - now.step : 0;
  }
  return session->state();
}

testing::AssertionResult near(std::span<const float> actual, const Vector& expected,
                              double tolerance) {
  if (actual.size() < expected.size()) return testing::AssertionFailure() << "too few values";
  double scale = 1e-3;
  for (const double value : expected) scale = std::max(scale, std::abs(value));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance * scale)) {
      return testing::AssertionFailure()
             << "value " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace shoal::test
