// What a SeriesTrainer's run will take, in memory and in work.

#include <algorithm>

#include "model/training/series_trainer.h"

namespace shoal {
namespace {

/// What one net holds as it runs through a series: each layer's outputs at every step, and all that
/// the way back needs for the steps of a batch.
double floats_of_pass(const Architecture& arch, const OptimizerConfig& optim, Index steps) {
  Index outputs = 0;
  for (const LayerConfig& layer : arch.layers) outputs += layer.outputs;
  const Index batch = is_population(optim.optimizer) ? 0 : optim.batch_rows(steps);
  return 2 * (static_cast<double>(steps) * static_cast<double>(outputs) +
              static_cast<double>(batch) * static_cast<double>(arch.units() - arch.side));
}

}  // namespace

std::vector<std::pair<TrainConfig, Architecture>> SeriesTrainer::typical_nets(Role role) const {
  if (forecaster_.pooling == (role == Role::own ? Pooling::shared : Pooling::none)) return {};
  const Index typical = job_.summary.history(job_.summary.typical());
  const std::optional<Index> lags = job_.settings.lags();
  std::vector<std::pair<TrainConfig, Architecture>> nets;
  for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
    const SeriesTransform view{.season = visible_season(schema_.targets[t].season, lags)};
    for (const OptionValues& point : job_.points) {
      TrainConfig method = job_.teams.method_for(point, role);
      const WindowSpec form =
          choose_windows(role, false, schema_, view.season, typical, lags, method.hidden).front();
      if (form.steps == 0 && typical < form.least_steps(view.season)) continue;
      Architecture arch = SeriesNet{form, method.hidden}.arch(WindowEncoder(schema_, view, form));
      if (typical >= form.least_steps(view.season)) nets.emplace_back(method, std::move(arch));
    }
  }
  return nets;
}

double SeriesTrainer::bytes_needed() const {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const int threads = job_.engine.pool.size();
  const double width = job_.engine.pool.width();
  const double series = real(job_.panel.size());
  const double members = real(job_.model.members);
  double steps = 0;
  Index longest = 0;
  for (const Index group : job_.summary.groups()) {
    steps += real(job_.summary.history(group));
    longest = std::max(longest, job_.summary.history(group));
  }
  double solver = 0;
  double walks = 0;  // What layers that go along steps keep of them.
  const auto net_bytes = [&](Role role) {
    Index weights = 0;
    for (const auto& [method, arch] : role == Role::own ? own_nets_ : shared_nets_) {
      weights = std::max(weights, arch.weights());
      solver = std::max(solver, method.solver_bytes(arch, threads));
      if (arch.side == 0) continue;
      // A thread has a tile of windows, and about as much for the way back.
      constexpr Index kTileRows = 64;
      double floats = 2.0 * threads * real(kTileRows * arch.units());
      if (arch.reads_steps()) {
        const OptimizerConfig optim = series_optimizer(method, arch, role, longest, false);
        const double nets = is_population(optim.optimizer)
                                ? width
                                : series * members * real(std::ssize(job_.points));
        // However many are in flight, all series together are no longer than `steps`.
        const double longest_ones =
            std::min(std::min(width, nets), std::max(1.0, nets / series) * steps / real(longest));
        // A net's training and held-out rows each hold the steps' inputs.
        const bool six = role == Role::shared && forecaster_.pooling == Pooling::blend;
        floats = longest_ones * floats_of_pass(arch, optim, longest) +
                 (six ? 12 : 2) * steps * real(arch.step_inputs());
      }
      walks = std::max(walks, floats * sizeof(float));
    }
    return real(weights) * sizeof(float) * members;
  };
  const double own = net_bytes(Role::own);
  const double shared = net_bytes(Role::shared);
  const double solvers = std::clamp<double>(series * members, threads, width);
  // The model is copied once as it is saved, and a net in flight has seven copies. Shared nets need
  // every series' signal at once.
  return 2 * real(std::ssize(schema_.targets)) *
             (series * (own + 50 * real(schema_.horizon) + 2000) + 8 * shared) +
         7 * (std::min(width, series) * own + threads * shared) + solvers * solver + walks +
         (shared > 0 ? steps * sizeof(float) * real(schema_.inputs() + 18) : 0);
}

Load SeriesTrainer::load() const {
  const Index typical = job_.summary.history(job_.summary.typical());
  Load total;
  for (const Role role : {Role::own, Role::shared}) {
    const Index rows = role == Role::own ? typical : typical * job_.panel.size();
    const auto nets =
        static_cast<double>(job_.model.members * (role == Role::own ? job_.panel.size() : 1));
    for (const auto& [method, arch] : role == Role::own ? own_nets_ : shared_nets_)
      total.add(arch, series_optimizer(method, arch, role, rows, false), rows, 1, nets);
  }
  return total;
}

}  // namespace shoal
