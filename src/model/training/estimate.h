#pragma once

#include "model/training/problem.h"
#include "train/dist/load.h"

namespace shoal {

/// The work and the memory that a problem will take, from the nets that it plans.
class Estimate {
 public:
  Estimate(const Problem& problem, const TrainedModel& model, const Dataset& data);

  /// What `--device auto` goes by.
  [[nodiscard]] const Load& load() const { return load_; }
  /// At the peak, with the table, for a pool of so many threads and bodies in flight.
  [[nodiscard]] double bytes(int threads, int width) const;

  /// With nothing for the meter.
  [[nodiscard]] const TaskSize& size_of(Index group) const { return sizes_[group]; }
  [[nodiscard]] double own_work() const { return own_work_; }
  [[nodiscard]] double shared_work() const { return shared_work_; }
  /// The nets of a group that can train side by side, at most.
  [[nodiscard]] Index most_parallel() const { return most_parallel_; }
  /// The groups, with the most work first.
  [[nodiscard]] std::span<const Index> order() const { return order_; }

 private:
  [[nodiscard]] double bytes_in_flight(const PlannedNets& nets, int threads) const;

  const Problem& problem_;
  const Dataset& data_;
  Load load_;
  std::vector<TaskSize> sizes_;
  std::vector<Index> order_;
  double own_work_ = 0;
  double shared_work_ = 0;
  double kept_bytes_ = 0;
  Index most_parallel_ = 1;
  Index longest_sequence_;
};

}  // namespace shoal
