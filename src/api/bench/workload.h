#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/options/settings.h"
#include "model/file/schema_json.h"
#include "shoal/options.h"
#include "train/dist/engine.h"

namespace shoal {

/// Nets to train on random rows.
struct Workload {
  Index nets;
  Index rows;
  Volume inputs;
  Index targets;
  Options training;
  Index classes = 0;         ///< Of each target, unless they are numbers.
  Reach reach = Reach::row;  ///< For a series, each row is a step.

  [[nodiscard]] TrainConfig config() const {
    return Settings(training.values())
        .config(classes > 0 ? Task::classification : Task::regression);
  }
  [[nodiscard]] Architecture arch() const;
  /// Normal inputs, with products of neighbouring ones as the targets, or random classes. Inputs
  /// with their channels last are windows that slide along one series.
  [[nodiscard]] std::shared_ptr<const RowSource> rows_of(Index net) const;
  [[nodiscard]] static std::vector<float> start(const Architecture& arch, std::uint64_t seed);
};

/// Trains one net from a random start as train() does, and throws unless it runs all its epochs.
Fit fit_workload(Device& device, ThreadPool& pool, const Architecture& arch,
                 const OptimizerConfig& optim, const RowSource& rows, std::uint64_t seed,
                 JobControl& control);

// Each throws a UsageError if the options ask for something else.
void require_cpu(const Engine& engine);
void require_two_cpu_threads(const Engine& engine);

struct Measurement {
  double seconds = 0;
  double operations = 0;
  std::string subject;            ///< What was timed.
  std::string details{};          ///< Further lines,
  Json figures = Json::object();  ///< and the same for programs.
};

Measurement measure_training(const Workload& workload, Engine& engine);
/// The loss of a swarm's particles, and beside it a whole generation of PSO.
Measurement measure_swarm(const Workload& workload, Engine& engine);
/// A step of training on one whole series, and beside it the same in order and for a chaotic net.
Measurement measure_series(const Workload& workload, Engine& engine);
/// The CTC loss and its gradient. A row is a sequence of logits, and its targets are its labels.
Measurement measure_ctc(const Workload& workload, Engine& engine);
/// How many times slower the next two make one of their workers.
constexpr double kSlowdown = 4;

/// A swarm with no barrier on two workers, one of them slowed. It takes its own threads.
Measurement measure_async(const Workload& workload, Engine& engine);
/// One net with and without a barrier, in the same way.
Measurement measure_async_net(const Workload& workload, Engine& engine);
/// A fleet on devices of simulated speeds, against the time that it would take if none idled.
Measurement measure_uneven(const Workload& workload, Engine& engine);

/// Operations a second, with every thread doing nothing but multiply-adds.
double peak_rate(ThreadPool& pool);

inline double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Work>
double seconds_of(const Work& work) {
  const Stopwatch watch;
  work();
  return watch.seconds();
}

constexpr int kBenchRounds = 7;

/// The median time of `work` after a warm-up.
template <class Work>
double median_seconds(const Work& work) {
  std::vector<double> times(kBenchRounds);
  work();
  for (double& time : times) time = seconds_of(work);
  return median_of(times);
}

}  // namespace shoal
