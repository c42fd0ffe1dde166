#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/system.h"

namespace shoal {

/// What mpirun, mpiexec or srun has told this process through its environment. Some launchers leave
/// the rank, or the number of ranks, for MPI to say.
struct Launch {
  std::optional<int> rank = 0;
  std::optional<int> ranks = 1;
  int least_ranks = 1;
  /// Whether the launcher gives MPI a way to reach the other processes. Without one, Open MPI ends
  /// the process that tries.
  bool can_join = true;

  [[nodiscard]] bool is_alone() const { return ranks == 1; }
  /// Whether that place, which MPI gives, is the one that the launcher meant. An MPI that does not
  /// understand the launcher takes each process for a job of its own.
  [[nodiscard]] bool agrees_with(int mpi_rank, int mpi_ranks) const;
};

/// It is alone if there was no launcher, if SHOAL_CLUSTER is off, or if it is a command in the
/// shell of an interactive Slurm job.
Launch find_launch(const std::function<std::string(const char*)>& variable = environment);

}  // namespace shoal
