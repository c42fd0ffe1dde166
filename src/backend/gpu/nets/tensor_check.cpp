#include "backend/gpu/nets/tensor_check.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <mutex>

#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/orders.h"
#include "backend/gpu/scratch.h"
#include "base/random.h"
#include "kernels/products.h"
#include "nn/net_spec.h"
#include "nn/optimizer_config.h"

namespace shoal {
namespace {

/// What each kernel gave.
using Answers = std::vector<std::vector<float>>;

std::vector<float> made_up_floats(Index count, double least, double most) {
  RandomStream random(count, Draw::synthetic);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(std::lerp(least, most, random.uniform()));
  return values;
}

/// The net is smooth, so that rounding changes little. Its sizes fill no block, and a batch is more
/// than a tile.
constexpr int kInputs = 19;
Architecture checked_net() {
  return Architecture::make(kInputs, parse_net("21:tanh"), {Head{}, Head{}});
}

std::string checked_source(const Gpu& gpu, TensorCores cores) {
  return fused_source(checked_net(), gpu.info().local_memory, cores, kernels::products)
      .value()
      .steps();
}

Answers answers_of_kernels(Gpu& gpu, TensorCores cores) {
  constexpr int kBatch = 70;
  constexpr int kSteps = 2;
  constexpr int kRows = kSteps * kBatch;
  const Architecture arch = checked_net();
  const Program& program = gpu.program(checked_source(gpu, cores));

  const Index pitch = round_up(arch.fields(), 4);
  const Index size = arch.padded_weights();
  Scratch<float> rows(gpu);
  Scratch<float> state(gpu);
  Scratch<float> results(gpu);
  std::vector<float> records = made_up_floats(kRows * pitch, -1, 1);
  for (Index row = 0; row < kRows; ++row) records[row * pitch + arch.fields() - 1] = 1;
  rows.upload(records);
  std::vector<float> weights = made_up_floats(size, -0.4, 0.4);
  weights.resize(3 * size);
  state.upload(weights);
  const float* const none = nullptr;
  Answers answers;

  for (const Index side : {GpuOps::kSmallSide, GpuOps::kLargeSide}) {
    GpuOps::launch_product(program, side, {1, kBatch, kInputs}, pitch, pitch,
                           {rows.data(), pitch, 1}, {state.data(), 1, kInputs},
                           {results.zeros(Index{kBatch} * kInputs), kInputs}, {});
    answers.push_back(results.download(Index{kBatch} * kInputs));
  }

  order::StepLaunch launch{};
  launch.part.size = launch.part.rows = kRows;
  launch.part.fields = static_cast<int>(arch.fields());
  launch.part.low_bits = -1;
  Scratch<order::Part> parts(gpu);
  Scratch<double> sums(gpu);
  program.run("evaluate", {}, parts.upload(std::vector{launch.part}), rows.data(), none,
              state.data(), results.zeros(arch.outputs() * kRows), Index{kRows},
              sums.zeros(arch.loss_sums()));
  answers.push_back(results.download(arch.outputs() * kRows));

  launch.part.rows = kBatch;
  launch.optimizer = static_cast<int>(Optimizer::sgd);
  launch.count = kSteps;
  Scratch<order::StepLaunch> launches(gpu);
  Scratch<order::Step> steps(gpu);
  program.run("train", {}, launches.upload(std::vector{launch}),
              steps.upload(std::vector(kSteps, order::Step{0.1F, 1, 1, 1, 0, 0, 0})), rows.data(),
              none, 0.0F, none, state.data(), results.zeros(1 + kSteps));
  answers.push_back(results.download(1 + kSteps));
  std::vector<float>& changes = answers.emplace_back(state.download(arch.weights()));
  std::ranges::transform(changes, weights, changes.begin(), std::minus());
  return answers;
}

/// Relative to the largest that is expected.
bool is_within(double tolerance, std::span<const float> found, std::span<const float> expected) {
  float largest = 0;
  for (const float value : expected) largest = std::max(largest, std::abs(value));
  return std::ranges::equal(found, expected, [&](float own, float plain) {
    return std::abs(own - plain) <= tolerance * largest;
  });
}

/// Empty if there is none.
std::string fault_of_tensor_cores(Gpu& gpu, Precision precision) {
  const std::string check = checked_source(gpu, precision);
  if (gpu.has_passed(check)) return "";
  // The two programs are built side by side.
  auto expected = std::async(std::launch::async, [&] { return answers_of_kernels(gpu, {}); });
  const double tolerance = precision == Precision::fast ? 1e-2 : 3e-5;
  Answers found;
  try {
    found = answers_of_kernels(gpu, precision);
  } catch (const DeviceError& error) {
    std::ignore = expected.get();  // A fault of both is not the tensor cores'.
    return error.what();
  }
  const auto agree = [&](const auto& own, const auto& plain) {
    return is_within(tolerance, own, plain);
  };
  if (!std::ranges::equal(found, expected.get(), agree))
    return "they gave wrong answers in a check";
  gpu.note_passed(check);
  return "";
}

}  // namespace

std::string check_tensor_cores(Gpu& gpu, Precision precision) {
  struct Verdict {
    std::mutex mutex;
    std::optional<std::string> fault;
  };
  struct Verdicts {
    std::mutex mutex;
    std::map<std::pair<std::string, Precision>, Verdict> by_card;
  };
  // Never destroyed, since a card may still be opening when the process ends.
  static auto* const kVerdicts = new Verdicts;
  const GpuInfo& info = gpu.info();
  std::unique_lock lock(kVerdicts->mutex);
  Verdict& verdict = kVerdicts->by_card[{info.id, precision}];
  lock.unlock();
  const std::lock_guard checking(verdict.mutex);
  if (!verdict.fault) verdict.fault = fault_of_tensor_cores(gpu, precision);
  if (verdict.fault->empty()) return "";
  return fmt::format(
      "{} ({}) works without its tensor cores, which is as exact but may be slower. A newer driver "
      "or NVRTC may help. The cause: {}",
      info.id, info.name, *verdict.fault);
}

}  // namespace shoal
