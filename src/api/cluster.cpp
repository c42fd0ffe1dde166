#include "shoal/cluster.h"

#include "base/stragglers.h"
#include "base/text.h"
#include "cluster/launcher.h"
#include "cluster/mpi_wire.h"
#include "crew/outpost.h"
#include "fleet/roster.h"
#include "shoal/version.h"

namespace shoal {

struct Cluster::State {
  State(const Options& options, const Launch& launch)
      : settings(options.values()), wire(load_mpi_plugin(launch)) {}

  Settings settings;
  MpiWire wire;
};

Cluster::Cluster(const Options& options) {
  const Launch launch = this_launch();
  if (launch.ranks == 1) return;
  if (static std::atomic<bool> has_joined{false}; has_joined.exchange(true))
    fail_usage("MPI can start only once in a process; keep the first Cluster for all jobs");
  state_ = std::make_unique<State>(options, launch);
  Wire& wire = state_->wire;
  if (wire.place.ranks != launch.ranks || wire.place.rank != launch.rank) {
    fail(
        "the launcher started {} processes, and MPI sees {}. Use srun --mpi=pmix, or the mpirun of "
        "the MPI that shoal was built with",
        launch.ranks, wire.place.ranks);
  }
  wire.label = fmt::format("shoal {} -o {}", version(),
                           printable(state_->settings.text("output").value_or("")));
  if (leads()) WireClaim::offer(&wire);
}

Cluster::~Cluster() {
  if (state_ && leads()) WireClaim::offer(nullptr);
}

bool Cluster::leads() {
  return this_launch().rank == 0;
}

void Cluster::serve(const std::function<bool()>& goes_on) {
  if (leads()) fail_usage("rank 0 leads the job, and calls train() or backtest(), not serve()");
  outlive_stragglers();
  const Wire::Place place = state_->wire.place;
  serve_lead(
      state_->wire, [&] { return roster_of(state_->settings, place); },
      [&] { return goes_on && !goes_on(); });
}

}  // namespace shoal
