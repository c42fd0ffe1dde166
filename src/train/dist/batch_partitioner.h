#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// Shares out the like items of each step so that all workers end together, by the times that they
/// have taken, messages included. It has no clock: each call is told the time, in seconds.
class BatchPartitioner {
 public:
  /// Returns how many items each of `workers` is to take.
  std::vector<Index> split(Index items, std::span<const Index> workers, double now);
  void note(Index worker, Index items, double seconds, double now);

  /// Whether the next step should not be shared at all. Messages cost the coordinator time too, so
  /// that follows from the times of whole steps, both ways.
  [[nodiscard]] bool goes_alone(double now) const;
  void note_step(bool alone, Index items, double seconds, double now);

 private:
  struct Record {
    double item_seconds = 0;
    double retry_at = 0;  ///< If it gets nothing until then, it is tried again.

    void add(Index items, double seconds, double now);
  };

  std::map<Index, Record> records_;
  Record alone_;
  Record shared_;
  Index shared_steps_ = 0;
};

}  // namespace shoal
