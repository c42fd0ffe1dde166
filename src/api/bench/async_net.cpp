// One net on two threads, with and without a barrier.

#include "train/dist/async_net.h"

#include "api/bench/workload.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

/// Makes one thread wait so long for each row that it takes.
class HeldBackRows final : public RowSource {
 public:
  HeldBackRows(const RowSource& rows, const ThreadPool& pool, double row_seconds)
      : rows_(rows), pool_(pool), row_seconds_(row_seconds) {}

  [[nodiscard]] Index size() const override { return rows_.size(); }
  void prefetch(std::span<const Index> rows) const override { rows_.prefetch(rows); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    rows_.fill(ops, rows, tile);
    const double seconds = row_seconds_ * static_cast<double>(rows.size());
    for (const Stopwatch watch; pool_.worker() == 1 && watch.seconds() < seconds;) spin_pause();
  }

 private:
  const RowSource& rows_;
  const ThreadPool& pool_;
  double row_seconds_;
};

}  // namespace

Measurement measure_async_net(const Workload& workload, Engine& engine) {
  require_two_cpu_threads(engine);
  constexpr int kSeeds = 5;
  const Architecture arch = workload.arch();
  const OptimizerConfig in_step = workload.config().optimizer_for(arch, workload.rows);
  const auto rows = workload.rows_of(0);
  ThreadPool pool(2);
  CpuDevice cpu(pool);

  // Returns the seconds and the loss.
  const auto train = [&](const OptimizerConfig& optim, int seed, double row_seconds) {
    const HeldBackRows held_back(*rows, pool, row_seconds);
    const auto start = Workload::start(arch, seed);
    Meter meter;
    JobControl control{meter};
    const Fit result = fit_on_threads(cpu, pool,
                                      {.arch = arch,
                                       .optim = optim,
                                       .stop = {},
                                       .training = held_back,
                                       .seed = static_cast<std::uint64_t>(seed),
                                       .start = start},
                                      control);
    const double seconds = control.clock.seconds();
    return std::pair(seconds, cpu.evaluate(arch, result.weights, *rows, {}).front());
  };
  // The rate falls to zero at the last epoch, so each length is a run of its own.
  std::vector<double> times;
  const auto time_over_synchronous = [&](double row_seconds) {
    std::vector<double> ratios;
    times.clear();
    for (int seed = 0; seed < kSeeds; ++seed) {
      const auto [seconds, goal] = train(in_step, seed, row_seconds);
      times.push_back(seconds);
      OptimizerConfig optim = in_step;
      optim.async = true;
      ratios.push_back(HUGE_VAL);
      for (; optim.epochs <= 2 * in_step.epochs; optim.epochs += in_step.epochs / 10) {
        const auto [own_seconds, loss] = train(optim, seed, row_seconds);
        if (loss > goal) continue;
        ratios.back() = own_seconds / seconds;
        break;
      }
    }
    return median_of(ratios);
  };
  const double equal = time_over_synchronous(0);
  const double seconds = median_of(times);
  const auto all_rows = static_cast<double>(in_step.epochs * workload.rows);
  const double slowed = time_over_synchronous((kSlowdown - 1) * 2 * seconds / all_rows);
  return {
      seconds,
      2 * all_rows * static_cast<double>(arch.training_work()),
      fmt::format("one net {} on {} rows, {} epochs of adam on two threads", format_shape(arch),
                  workload.rows, in_step.epochs),
      fmt::format("With --async, that loss takes {:.2f} times as long to reach, and {:.2f} times "
                  "when one thread is {} times slower\n",
                  equal, slowed, kSlowdown),
      {{"async_time_ratio", equal}, {"async_time_ratio_when_slowed", slowed}}};
}

}  // namespace shoal
