#pragma once

#include <functional>
#include <memory>

#include "shoal/options.h"

namespace shoal {

/// The processes that mpirun or srun has started for one job. Each makes one, once in its life, and
/// calls no MPI function itself:
///
///     shoal::Cluster cluster(options);
///     if (cluster.leads()) shoal::train(data, options); else cluster.serve();
///
/// While it lives, the lead's train() and backtest() use all ranks. With no launcher it is a
/// cluster of one, and loads nothing.
class SHOAL_API Cluster {
 public:
  /// The options `device` and `threads` are each rank's own, and `output` must be the same in all.
  /// Throws if there is a launcher but no MPI plug-in.
  explicit Cluster(const Options& options);
  /// The lead's ends the others' serve().
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// Whether this is rank 0, which reads the data and writes the result.
  [[nodiscard]] static bool leads();

  /// For every other rank: trains what the lead sends. Its errors are thrown by the lead's job.
  /// `goes_on` is called every few hundredths of a second, and false interrupts that job.
  void serve(const std::function<bool()>& goes_on = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shoal
