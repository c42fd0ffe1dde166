#pragma once

#include "train/dist/plugin.h"

namespace shoal {

/// What mpirun, mpiexec or srun has told this process through its environment.
struct Launch {
  int rank = 0;
  int ranks = 1;
};

/// One of one, if there was no launcher or SHOAL_CLUSTER is off.
Launch this_launch();

/// From SHOAL_MPI, or else from beside the library. Throws with the remedy.
const ShoalMpi& load_mpi_plugin(const Launch& launch);

}  // namespace shoal
