#include "shoal/cluster.h"

#include <algorithm>

#include "api/options/settings.h"
#include "base/background.h"
#include "base/fail.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "base/text.h"
#include "model/training/trainer.h"
#include "shoal/version.h"
#include "train/dist/device_list.h"
#include "train/dist/mpi_transport.h"
#include "train/dist/plugin.h"
#include "train/dist/remote_node.h"

namespace shoal {
namespace {

/// What mpirun, mpiexec or srun has told this process through its environment.
struct Launch {
  int rank = 0;
  int ranks = 1;
};

/// One of one, if there was no launcher or SHOAL_CLUSTER is off.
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

/// From SHOAL_MPI, or else from beside the library. Throws with the remedy.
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

}  // namespace

struct Cluster::State {
  State(const Options& options, const Launch& launch)
      : settings(options.values()), transport(load_mpi_plugin(launch)) {}

  Settings settings;
  MpiTransport transport;
};

Cluster::Cluster(const Options& options) {
  const Launch launch = this_launch();
  if (launch.ranks == 1) return;
  if (static std::atomic<bool> has_joined{false}; has_joined.exchange(true))
    fail_usage("MPI can start only once in a process; keep the first Cluster for all jobs");
  state_ = std::make_unique<State>(options, launch);
  Transport& transport = state_->transport;
  if (transport.place.ranks != launch.ranks || transport.place.rank != launch.rank) {
    fail(
        "the launcher started {} processes, and MPI sees {}. Use srun --mpi=pmix, or the mpirun of "
        "the MPI that shoal was built with",
        launch.ranks, transport.place.ranks);
  }
  transport.label =
      fmt::format("shoal {} -o {}", version(), printable(state_->settings.output.value_or("")));
  if (leads()) TransportClaim::offer(&transport);
}

Cluster::~Cluster() {
  if (state_ && leads()) TransportClaim::offer(nullptr);
}

bool Cluster::leads() {
  return this_launch().rank == 0;
}

void Cluster::serve(const std::function<bool()>& goes_on) {
  if (leads()) fail_usage("rank 0 leads the job, and calls train() or backtest(), not serve()");
  join_background_at_exit();
  const Transport::RankInfo place = state_->transport.place;
  serve_coordinator(
      state_->transport, [&] { return device_list_of(state_->settings.devices, place); },
      trainer_task_loader(for_trainer), [&] { return goes_on && !goes_on(); });
}

}  // namespace shoal
