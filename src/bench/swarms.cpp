#include "bench/workload.h"
#include "ops/watched_device.h"
#include "plan/net_spec.h"

namespace shoal {
namespace {

struct SwarmRun {
  double seconds;
  double rate;  ///< Particles a second.
  double loss;
};

/// On `threads` workers, of which the one numbered `slow`, if any, is slowed.
SwarmRun run_swarm(const Plan& plan, const Recipe& recipe, const RowSource& rows,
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
  const Fit result = fit_workload(device, pool, plan, recipe, rows, seed, control);
  const double seconds = control.clock.seconds();
  return {seconds, static_cast<double>(meter.rows) / static_cast<double>(rows.size()) / seconds,
          cpu.evaluate(plan, result.weights, rows, {}).front()};
}

}  // namespace

Measurement measure_swarm(const Workload& workload, Engine& engine) {
  const Plan plan = workload.plan();
  const Recipe recipe = workload.method().recipe_for(plan, workload.rows);
  const auto source = workload.rows_of(0);
  const RowSource& rows = *source;
  const auto held = engine.device.hold(plan, rows);
  const auto generations = static_cast<double>(recipe.epochs);
  std::vector<double> evaluations;
  std::vector<double> wholes;
  std::vector<double> ratios;
  for (int round = 0; round <= kBenchRounds; ++round) {
    double scoring = 0;
    WatchedDevice device(engine.device, [&](double seconds) { scoring += seconds; });
    Meter meter;
    JobControl control{meter};
    const double whole =
        seconds_of([&] { fit_workload(device, engine.pool, plan, recipe, rows, round, control); });
    if (round == 0) continue;
    evaluations.push_back(scoring / generations);
    wholes.push_back(whole / generations);
    ratios.push_back(whole / scoring);
  }
  return {median_of(evaluations),
          2 * static_cast<double>(recipe.population * workload.rows * plan.forward_work()),
          fmt::format("the loss of {} nets {} on {} shared rows", recipe.population,
                      format_shape(plan), workload.rows),
          fmt::format("A whole generation of pso takes {:.4f} s, {:.1f}% more\n", median_of(wholes),
                      100 * (median_of(ratios) - 1)),
          {{"generation_seconds", median_of(wholes)}}};
}

Measurement measure_async(const Workload& workload, Engine& engine) {
  require_two_cpu_threads(engine);
  constexpr int kSeeds = 5;
  constexpr int kNobody = -1;
  const Plan plan = workload.plan();
  const Recipe in_step = workload.method().recipe_for(plan, workload.rows);
  Recipe recipe = in_step;
  recipe.async = true;
  Recipe brief = recipe;
  brief.epochs /= 4;
  const auto source = workload.rows_of(0);
  const RowSource& rows = *source;
  std::vector<double> seconds;
  std::vector<double> shares;
  std::vector<double> losses;
  std::vector<double> losses_in_step;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const double fast = run_swarm(plan, brief, rows, seed, 1, kNobody).rate;
    const SwarmRun both = run_swarm(plan, recipe, rows, seed, 2, 1);
    const double slow = run_swarm(plan, brief, rows, seed, 1, 0).rate;
    seconds.push_back(both.seconds);
    shares.push_back(both.rate / (fast + slow));
    losses.push_back(both.loss);
    losses_in_step.push_back(run_swarm(plan, in_step, rows, seed, 2, kNobody).loss);
  }
  const Index scores = recipe.epochs * recipe.population;
  return {
      median_of(seconds),
      2 * static_cast<double>(scores * workload.rows * plan.forward_work()),
      fmt::format("{} scores of {} particles {} on {} rows, by two workers, one slowed {} times",
                  scores, recipe.population, format_shape(plan), workload.rows, kSlowdown),
      fmt::format("That is {:.1f}% of their summed solo rates. The loss is {:.4g}, and {:.4g} "
                  "in generations\n",
                  100 * median_of(shares), median_of(losses), median_of(losses_in_step)),
      {{"share_of_solo_rates", median_of(shares)},
       {"loss", median_of(losses)},
       {"synchronous_loss", median_of(losses_in_step)}}};
}

}  // namespace shoal
