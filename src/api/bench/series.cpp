#include "api/bench/workload.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

/// The median time of a training step from `start`, after the first.
double seconds_a_step(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                      const RowSource& rows, const TrainState& start) {
  const auto session = device.session(arch, optim, rows, start);
  return median_seconds([&] {
    if (!std::isfinite(session->advance(1).step_loss)) fail("the benchmark's net diverged");
  });
}

}  // namespace

Measurement measure_series(const Workload& workload, Engine& engine) {
  const Architecture arch = workload.arch();
  const OptimizerConfig optim = workload.config().optimizer_for(arch, workload.rows);
  const auto rows = workload.rows_of(0);
  const auto held = engine.device.hold(arch, *rows);
  TrainState start(optim, Workload::start(arch, 0), 0);
  Measurement result{seconds_a_step(engine.device, arch, optim, *rows, start),
                     2 * static_cast<double>(workload.rows * arch.training_work()),
                     fmt::format("the loss and gradient of {} ({}) over {} steps",
                                 format_shape(arch), format_net(arch), workload.rows)};
  const ChunkStats stats = engine.device.chunk_stats();
  const double iterations =
      static_cast<double>(stats.iterations) / static_cast<double>(stats.passes);
  const Index depth = 2 * stats.depth / stats.passes;

  TrainState chaotic = start;
  constexpr float kChaos = 30;
  const CellConfig& cell = arch.layers.front().cell;
  for (Index i = cell.feedback_offset(); i < cell.bias_offset(); ++i) chaotic.weights[i] *= kChaos;
  const double chaotic_seconds = seconds_a_step(engine.device, arch, optim, *rows, chaotic);
  if (engine.device.chunk_stats().fallbacks == stats.fallbacks)
    fail("the chaotic net did not fall back to serial steps");

  ThreadPool one(1);
  CpuDevice core(one);
  start.serial_until = std::numeric_limits<Index>::max();
  const double serial_seconds =
      seconds_a_step(engine.gpu() != nullptr ? static_cast<Device&>(engine.device) : core, arch,
                     optim, *rows, start);
  result.details = fmt::format(
      "{:.1f} sweeps each way, and {} dependent steps in all. Step by step{} it takes {:.4f} s, "
      "and a chaotic net that has fallen back {:.4f} s\n",
      iterations, depth, engine.gpu() != nullptr ? "" : " on one thread", serial_seconds,
      chaotic_seconds);
  result.figures = {{"sweeps", iterations},
                    {"dependent_steps", depth},
                    {"serial_seconds", serial_seconds},
                    {"chaotic_seconds", chaotic_seconds}};
  return result;
}

}  // namespace shoal
