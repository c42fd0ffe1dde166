#include "support/gpu_nets.h"

#include <algorithm>
#include <cmath>

namespace shoal::test {

GpuLimits EveryGpuDevice::limits(Path path) const {
  GpuLimits limits(gpu()->info());
  if (path == Path::layered) limits.local_bytes = 0;
  return limits;
}

GpuDevice& EveryGpuDevice::device(const GpuLimits& limits) {
  GpuDevice& made = *devices_.emplace_back(std::make_unique<GpuDevice>(gpu(), limits, pool));
  EXPECT_EQ(made.warning(), "");
  return made;
}

testing::AssertionResult EveryGpuDevice::agrees(Device& device, const Problem& problem) {
  const Architecture& arch = problem.arch;
  const TableRows rows = problem.source();
  const Vector expected = problem.answers();
  std::vector<float> outputs(expected.size(), NAN);
  const double scored = device.evaluate(arch, problem.floats(), rows, outputs).front();
  if (auto result = near(outputs, expected, 2e-5); !result) return result << " among the outputs";

  Vector gradients;
  const double loss = reference_loss(arch, problem.weights, problem.rows, &gradients);
  for (const Index weight : arch.held) gradients[weight] = 0;
  std::vector<float> gradient(arch.weights(), NAN);
  const auto held = device.hold(arch, rows);
  for (const double found : {scored, device.gradient(arch, problem.floats(), rows, gradient)}) {
    if (!(std::abs(found - loss) <= 2e-5 * (1 + std::abs(loss))))
      return testing::AssertionFailure() << "the loss is " << found << ", not " << loss;
  }
  return near(gradient, gradients, 5e-5) << " in the gradient";
}

TrainState EveryGpuDevice::trained(Device& device, const Problem& problem,
                                   const OptimizerConfig& optim, bool holds) {
  const TableRows rows = problem.source();
  const auto held = holds ? device.hold(problem.arch, rows) : nullptr;
  return take_steps(device, problem.arch, optim, rows, {optim, problem.floats(), 0x123456789},
                    optim.epochs * optim.steps_per_epoch(rows.size()));
}

testing::AssertionResult EveryGpuDevice::trains_as_the_cpu(Device& device, const Problem& problem,
                                                           const OptimizerConfig& optim) {
  const TrainState expected = trained(cpu, problem, optim);
  const TrainState state = trained(device, problem, optim);
  if (state.step != expected.step ||
      !(std::abs(state.epoch_loss - expected.epoch_loss) <= 1e-4 * expected.epoch_loss)) {
    return testing::AssertionFailure()
           << "after step " << state.step << " the loss is " << state.epoch_loss << ", not "
           << expected.epoch_loss << " after " << expected.step;
  }
  return near(state.weights, {expected.weights.begin(), expected.weights.end()}, 1e-4);
}

}  // namespace shoal::test
