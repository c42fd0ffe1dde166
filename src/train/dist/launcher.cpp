#include "train/dist/launcher.h"

#include <algorithm>

#include "base/fail.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "base/text.h"

namespace shoal {

Launch this_launch() {
  if (environment("SHOAL_CLUSTER") == "off") return {};
  const auto number = [](const char* name) {
    return static_cast<int>(std::clamp(parse_double(environment(name)).value_or(0), 0.0, 1e9));
  };
  // Under Slurm, mpirun's own variables are the right ones.
  for (const auto& [rank, ranks] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                    {"PMI_RANK", "PMI_SIZE"},
                                    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (number(ranks) > 0) return {number(rank), number(ranks)};
  }
  return {};
}

const ShoalMpi& load_mpi_plugin(const Launch& launch) {
  const std::string chosen = environment("SHOAL_MPI");
  const SharedLibrary plugin(chosen.empty() ? beside_this_library("libshoal_mpi.so") : chosen);
  decltype(&shoal_mpi_1) functions = nullptr;
  if (plugin.find("shoal_mpi_1", functions)) return *functions();
  fail(
      "this is one of {} processes from a launcher, but shoal's MPI plug-in cannot be used ({}). "
      "Install Open MPI (apt install libopenmpi-dev) and build shoal again; or, to give each "
      "process a job of its own, set SHOAL_CLUSTER=off",
      launch.ranks, plugin ? "it is from another version of shoal" : printable(plugin.problem()));
}

}  // namespace shoal
