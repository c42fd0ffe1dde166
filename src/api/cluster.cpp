#include "shoal/cluster.h"

#include <atomic>

#include "api/options/settings.h"
#include "base/background.h"
#include "base/fail.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "base/text.h"
#include "model/training/trainer.h"
#include "shoal/version.h"
#include "train/dist/device_list.h"
#include "train/dist/launch.h"
#include "train/dist/mpi_transport.h"
#include "train/dist/plugin.h"
#include "train/dist/remote_node.h"

namespace shoal {
namespace {

/// What MPI has said, once it has started.
std::atomic<int> joined_rank{-1};

/// Such as "one of 4 processes from a launcher".
std::string launch_text(const Launch& launch) {
  if (launch.least_ranks == 1) return "a process from a launcher";
  return fmt::format("one of {}{} processes from a launcher", launch.ranks ? "" : "at least ",
                     launch.least_ranks);
}

/// From SHOAL_MPI, or else from beside the library. Throws with the remedy.
const ShoalMpi& load_mpi_plugin(const Launch& launch) {
  const std::string chosen = environment("SHOAL_MPI");
  const SharedLibrary plugin(chosen.empty() ? beside_this_library("libshoal_mpi.so") : chosen);
  decltype(&shoal_mpi_2) functions = nullptr;
  if (plugin.find("shoal_mpi_2", functions)) return *functions();
  fail(
      "this is {}, but shoal's MPI plug-in cannot be used ({}). "
      "Install Open MPI (apt install libopenmpi-dev) and build shoal again; or, to give each "
      "process a job of its own, set SHOAL_CLUSTER=off",
      launch_text(launch),
      plugin ? "it is from another version of shoal" : printable(plugin.problem()));
}

}  // namespace

struct Cluster::State {
  State(const Options& options, const Launch& launch)
      : settings(options.values()),
        transport(load_mpi_plugin(launch), MpiTransport::kPatience,
                  [this] { return RankResources::find(settings.devices); }) {}

  Settings settings;
  MpiTransport transport;
};

Cluster::Cluster(const Options& options) {
  const Launch launch = find_launch();
  if (launch.is_alone()) return;
  if (!launch.can_join) {
    fail(
        "this is {}, but srun gave MPI no way to join them. Use srun --mpi=pmix; or, to give each "
        "process a job of its own, set SHOAL_CLUSTER=off",
        launch_text(launch));
  }
  if (static std::atomic<bool> has_joined{false}; has_joined.exchange(true))
    fail_usage("MPI can start only once in a process; keep the first Cluster for all jobs");
  state_ = std::make_unique<State>(options, launch);
  Transport& transport = state_->transport;
  if (!launch.agrees_with(transport.place.rank, transport.place.ranks)) {
    fail(
        "this is {}, and MPI sees {}. Use srun --mpi=pmix, or the mpirun of the MPI that shoal was "
        "built with; or, to give each process a job of its own, set SHOAL_CLUSTER=off",
        launch_text(launch), count_of(transport.place.ranks, "rank"));
  }
  joined_rank = transport.place.rank;
  if (transport.place.ranks == 1) {
    state_.reset();
    return;
  }
  transport.label =
      fmt::format("shoal {} -o {}", version(), printable(state_->settings.output.value_or("")));
  if (leads()) TransportClaim::offer(&transport);
}

Cluster::~Cluster() {
  if (state_ && leads()) TransportClaim::offer(nullptr);
}

bool Cluster::leads() {
  return (joined_rank >= 0 ? joined_rank.load() : find_launch().rank.value_or(0)) == 0;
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
