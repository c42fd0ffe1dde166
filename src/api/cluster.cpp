#include "shoal/cluster.h"

#include "api/options/settings.h"
#include "base/background.h"
#include "base/text.h"
#include "model/training/trainer.h"
#include "shoal/version.h"
#include "train/dist/device_list.h"
#include "train/dist/launcher.h"
#include "train/dist/mpi_transport.h"
#include "train/dist/remote_node.h"

namespace shoal {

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
