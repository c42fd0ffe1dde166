#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "data/table_rows.h"
#include "fleet/engine.h"
#include "model/schema_json.h"

namespace shoal {

/// Nets to train on random rows.
struct Workload {
  Index nets;
  Index rows;
  Volume inputs;
  Index targets;
  Options training;
  Index classes = 0;  ///< Of each target, unless they are numbers.

  [[nodiscard]] Method method() const {
    return Settings(training.values())
        .method(classes > 0 ? Task::classification : Task::regression);
  }
  [[nodiscard]] Plan plan() const;
  /// Normal inputs, with products of neighbouring ones as the targets, or random classes.
  [[nodiscard]] TableRows rows_of(Index net) const;
};

/// Trains one net from a random start as train() does, and throws unless it runs all its epochs.
Fit fit_workload(Device& device, ThreadPool& pool, const Plan& plan, const Recipe& recipe,
                 const TableRows& rows, std::uint64_t seed, JobControl& control);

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
/// A swarm with no barrier on two workers, one of them slowed. It takes its own threads.
Measurement measure_async(const Workload& workload, Engine& engine);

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

}  // namespace shoal
