#include "api/bench/workload.h"
#include "backend/watched_device.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

struct SwarmRun {
  double seconds;
  double rate;  ///< Particles a second.
  double loss;
};

/// On `threads` workers, of which the one numbered `slow`, if any, is slowed.
SwarmRun run_swarm(const Architecture& arch, const OptimizerConfig& optim, const RowSource& rows,
                   std::uint64_t seed, int threads, int slow) {
  ThreadPool pool(threads);
  CpuDevice cpu(pool);
  WatchedDevice device(cpu, [&](double seconds) {
    for (const Stopwatch watch;
         pool.worker() == slow && watch.seconds() < (kSlowdown - 1) * seconds;)
      spin_pause();
  });
  Meter meter;
  JobControl control{meter};
  const Fit result = fit_workload(device, pool, arch, optim, rows, seed, control);
  const double seconds = control.clock.seconds();
  return {seconds, static_cast<double>(meter.rows) / static_cast<double>(rows.size()) / seconds,
          cpu.evaluate(arch, result.weights, rows, {}).front()};
}

}  // namespace

Measurement measure_swarm(const Workload& workload, Engine& engine) {
  const Architecture arch = workload.arch();
  const OptimizerConfig optim = workload.config().optimizer_for(arch, workload.rows);
  const auto source = workload.rows_of(0);
  const RowSource& rows = *source;
  const auto held = engine.device.hold(arch, rows);
  const auto generations = static_cast<double>(optim.epochs);
  std::vector<double> evaluations;
  std::vector<double> wholes;
  std::vector<double> ratios;
  for (int round = 0; round <= kBenchRounds; ++round) {
    double scoring = 0;
    WatchedDevice device(engine.device, [&](double seconds) { scoring += seconds; });
    Meter meter;
    JobControl control{meter};
    const double whole =
        seconds_of([&] { fit_workload(device, engine.pool, arch, optim, rows, round, control); });
    if (round == 0) continue;
    evaluations.push_back(scoring / generations);
    wholes.push_back(whole / generations);
    ratios.push_back(whole / scoring);
  }
  return {median_of(evaluations),
          2 * static_cast<double>(optim.population * workload.rows * arch.forward_work()),
          fmt::format("the loss of {} nets {} on {} shared rows", optim.population,
                      format_shape(arch), workload.rows),
          fmt::format("A whole generation of pso takes {:.4f} s, {:.1f}% more\n", median_of(wholes),
                      100 * (median_of(ratios) - 1)),
          {{"generation_seconds", median_of(wholes)}}};
}

Measurement measure_async(const Workload& workload, Engine& engine) {
  require_two_cpu_threads(engine);
  constexpr int kSeeds = 5;
  constexpr int kNobody = -1;
  const Architecture arch = workload.arch();
  const OptimizerConfig in_step = workload.config().optimizer_for(arch, workload.rows);
  OptimizerConfig optim = in_step;
  optim.async = true;
  OptimizerConfig brief = optim;
  brief.epochs /= 4;
  const auto source = workload.rows_of(0);
  const RowSource& rows = *source;
  std::vector<double> seconds;
  std::vector<double> shares;
  std::vector<double> losses;
  std::vector<double> losses_in_step;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const double fast = run_swarm(arch, brief, rows, seed, 1, kNobody).rate;
    const SwarmRun both = run_swarm(arch, optim, rows, seed, 2, 1);
    const double slow = run_swarm(arch, brief, rows, seed, 1, 0).rate;
    seconds.push_back(both.seconds);
    shares.push_back(both.rate / (fast + slow));
    losses.push_back(both.loss);
    losses_in_step.push_back(run_swarm(arch, in_step, rows, seed, 2, kNobody).loss);
  }
  const Index scores = optim.epochs * optim.population;
  return {
      median_of(seconds),
      2 * static_cast<double>(scores * workload.rows * arch.forward_work()),
      fmt::format("{} scores of {} particles {} on {} rows, by two workers, one slowed {} times",
                  scores, optim.population, format_shape(arch), workload.rows, kSlowdown),
      fmt::format("That is {:.1f}% of the sum of their rates alone. The loss is {:.4g}, and {:.4g} "
                  "without --async\n",
                  100 * median_of(shares), median_of(losses), median_of(losses_in_step)),
      {{"share_of_solo_rates", median_of(shares)},
       {"loss", median_of(losses)},
       {"synchronous_loss", median_of(losses_in_step)}}};
}

}  // namespace shoal
