#include "support/problem.h"

#include <algorithm>
#include <cmath>

#include "plan/net_spec.h"

namespace shoal::test {

Vector random_weights(const Plan& plan, RandomStream& random) {
  Vector weights;
  for (const LayerPlan& layer : plan.layers) {
    const double scale =
        1 / std::sqrt(layer.fan_in() + layer.cell.inputs + 2 * layer.cell.feedback());
    while (std::ssize(weights) < layer.end())
      weights.push_back(static_cast<float>(scale * random.normal()));
  }
  return weights;
}

std::vector<Row> random_rows(const Plan& plan, Index count, RandomStream& random) {
  const auto normal = [&](double scale) { return static_cast<float>(scale * random.normal()); };
  std::vector<Row> rows(count);
  for (Row& row : rows) {
    while (std::ssize(row.inputs) < plan.inputs()) row.inputs.push_back(normal(1));
    for (const Head& head : plan.heads) {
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
    : plan(Plan::make(inputs, parse_net(hidden), std::move(heads))) {
  RandomStream random(seed, Draw::bench);
  weights = random_weights(plan, random);
  rows = random_rows(plan, row_count, random);
}

void Problem::add_skip() {
  plan.skip = true;
  while (std::ssize(weights) < plan.weights())
    weights.push_back(static_cast<float>(0.2 * std::sin(weights.size())));
}

TableRows table_of(const Plan& plan, const std::vector<Row>& rows) {
  TableRows table({.dense = plan.inputs(), .targets = plan.targets()}, std::ssize(rows));
  for (Index i = 0; i < table.size(); ++i) {
    float* targets = std::ranges::copy(rows[i].inputs, table.record(i)).out;
    *std::ranges::copy(rows[i].targets, targets).out = static_cast<float>(rows[i].weight);
  }
  return table;
}

TrainState take_steps(Device& device, const Plan& plan, const Recipe& recipe, const RowSource& rows,
                      const TrainState& state, Index steps) {
  const auto learner = device.learner(plan, recipe, rows, state);
  for (Index left = steps; left > 0;) {
    const TrainClock& now = learner->advance(left);
    left = std::isfinite(now.step_loss) ? state.step + steps - now.step : 0;
  }
  return learner->state();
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
