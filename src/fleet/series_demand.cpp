// What a SeriesTrainer's run will take, in memory and in work.

#include <algorithm>

#include "fleet/series_trainer.h"

namespace shoal {
namespace {

/// What one net holds as it runs through a series: each layer's outputs at every step, and all that
/// the way back needs for the steps of a batch.
double floats_of_pass(const Plan& plan, const Recipe& recipe, Index steps) {
  Index outputs = 0;
  for (const LayerPlan& layer : plan.layers) outputs += layer.outputs;
  const Index batch = is_population(recipe.optimizer) ? 0 : recipe.batch_rows(steps);
  return 2 * (static_cast<double>(steps) * static_cast<double>(outputs) +
              static_cast<double>(batch) * static_cast<double>(plan.units() - plan.side));
}

}  // namespace

std::vector<std::pair<Method, Plan>> SeriesTrainer::typical_nets(Role role) const {
  if (forecaster_.pooling == (role == Role::own ? Pooling::shared : Pooling::none)) return {};
  const Index typical = job_.survey.history(job_.survey.typical());
  const std::optional<Index> lags = job_.settings.lags();
  std::vector<std::pair<Method, Plan>> nets;
  for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
    const View view{.season = visible_season(schema_.targets[t].season, lags)};
    for (const OptionValues& point : job_.points) {
      Method method = job_.teams.method_for(point, role);
      const Form form =
          choose_forms(role, false, schema_, view.season, typical, lags, method.hidden).front();
      if (form.steps == 0 && typical < form.least_steps(view.season)) continue;
      Plan plan = SeriesNet{form, method.hidden}.plan(Framer(schema_, view, form));
      if (typical >= form.least_steps(view.season)) nets.emplace_back(method, std::move(plan));
    }
  }
  return nets;
}

double SeriesTrainer::bytes_needed() const {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const int threads = job_.engine.pool.size();
  const double width = job_.engine.pool.width();
  const double series = real(job_.panel.size());
  const double members = real(job_.fleet.members);
  double steps = 0;
  Index longest = 0;
  for (const Index group : job_.survey.groups()) {
    steps += real(job_.survey.history(group));
    longest = std::max(longest, job_.survey.history(group));
  }
  double solver = 0;
  double walks = 0;  // What layers that go along steps keep of them.
  const auto net_bytes = [&](Role role) {
    Index weights = 0;
    for (const auto& [method, plan] : role == Role::own ? own_nets_ : shared_nets_) {
      weights = std::max(weights, plan.weights());
      solver = std::max(solver, method.solver_bytes(plan, threads));
      if (plan.side == 0) continue;
      // A thread has a tile of windows, and about as much for the way back.
      constexpr Index kTileRows = 64;
      double floats = 2.0 * threads * real(kTileRows * plan.units());
      if (plan.reads_steps()) {
        const Recipe recipe = series_recipe(method, plan, role, longest, false);
        const double nets = is_population(recipe.optimizer)
                                ? width
                                : series * members * real(std::ssize(job_.points));
        // However many are in flight, all series together are no longer than `steps`.
        const double longest_ones =
            std::min(std::min(width, nets), std::max(1.0, nets / series) * steps / real(longest));
        // A net's training and held-out rows each hold the steps' inputs.
        const bool six = role == Role::shared && forecaster_.pooling == Pooling::blend;
        floats = longest_ones * floats_of_pass(plan, recipe, longest) +
                 (six ? 12 : 2) * steps * real(plan.step_inputs());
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
  const Index typical = job_.survey.history(job_.survey.typical());
  Load total;
  for (const Role role : {Role::own, Role::shared}) {
    const Index rows = role == Role::own ? typical : typical * job_.panel.size();
    const auto nets =
        static_cast<double>(job_.fleet.members * (role == Role::own ? job_.panel.size() : 1));
    for (const auto& [method, plan] : role == Role::own ? own_nets_ : shared_nets_)
      total.add(plan, series_recipe(method, plan, role, rows, false), rows, 1, nets);
  }
  return total;
}

}  // namespace shoal
