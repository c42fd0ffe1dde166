#include "model/training/shared_trainer.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "model/forecast/trust.h"

namespace shoal {

SharedTrainer::SharedTrainer(SeriesJob& job, Index target)
    : job_(job),
      target_(target),
      team_(job.model.forecaster.shared[target]),
      continues_(team_.has_weights()),
      meter_share_(job.panel.size() * meter_share(job.model.forecaster.pooling)) {}

Index SharedTrainer::meter_share(Pooling pooling) {
  return pooling == Pooling::none ? 0 : pooling == Pooling::shared ? 9 : 63;
}

template <class Term>
auto SharedTrainer::sum_over_series(const Term& term) const {
  const std::vector<Index>& groups = job_.summary.groups();
  std::vector<std::invoke_result_t<Term, TargetHistory, Index>> terms(groups.size());
  job_.engine.pool.for_each(std::ssize(groups), [&](Index i) {
    const Series series = job_.panel.series(groups[i]);
    terms[i] = term(job_.past(series, target_), groups[i]);
  });
  for (std::size_t i = 1; i < terms.size(); ++i) terms.front() += terms[i];
  return terms.front();
}

SharedTrainer::Shown SharedTrainer::show(const SeriesTransform& view, bool on_all,
                                         Scales& scales) const {
  const std::vector<Index>& groups = job_.summary.groups();
  Shown shown{std::vector<std::optional<ScaledSeries>>(job_.panel.size()), {}};
  job_.engine.pool.for_each(std::ssize(groups), [&](Index i) {
    const Series series = job_.panel.series(groups[i]);
    const TargetHistory past = job_.past(series, target_);
    std::optional<SeriesScale>& scale = scales[groups[i]];
    job_.update_scale(past, view, end_of(groups[i], on_all), scale);
    if (scale) shown.signals[groups[i]].emplace(job_.schema, past, view, *scale);
  });
  for (const Index group : groups) {
    if (const auto& signal = shown.signals[group])
      shown.spans.push_back({&*signal, end_of(group, on_all) - signal->start});
  }
  return shown;
}

void SharedTrainer::train() {
  if (!continues_) train_afresh(false);
}

void SharedTrainer::train_afresh(bool on_all) {
  const SeriesTraits traits = sum_over_series([&](const TargetHistory& past, Index group) {
    return SeriesTraits(past, end_of(group, on_all));
  });
  const Series typical = job_.panel.series(job_.summary.typical());
  const Index steps = on_all ? typical.history : job_.summary.head(job_.summary.typical());
  const std::uint64_t seed = derive_seed(job_.settings.seed(), job_.schema.targets[target_].name);
  std::optional<double> least;
  for (const OptionValues& point : job_.points) {
    Ensemble team = job_.new_team(target_, point, traits, steps, typical.calendar);
    team.view.fixed = job_.summary.fixed_scales();
    Scales scales(job_.panel.size());
    job_.teams.train(team,
                     {Role::shared, target_, show(team.view, on_all, scales).spans, seed,
                      meter_share_ * 2 / 3 / std::ssize(job_.points)},
                     steps);
    double error = HUGE_VAL;
    if (team.has_weights() && job_.points.size() > 1) {
      error = sum_over_series([&](const TargetHistory& past, Index group) {
        return job_.later_error(job_.alone(past, team, scales[group]), end_of(group, on_all));
      });
    }
    if (least && error >= *least) continue;
    least = error;
    team_ = std::move(team);
    for (const Index group : job_.summary.groups()) scale_of(group) = std::move(scales[group]);
  }
}

void SharedTrainer::catch_up() {
  const std::vector<Index>& groups = job_.summary.groups();
  const auto holds_out = [&](Index group) { return end_of(group, false) < end_of(group, true); };
  if (!continues_ && std::ranges::none_of(groups, holds_out)) return;
  if (team_.nets.empty()) return train_afresh(true);

  const Index most = 4 + 4000 / std::ssize(groups);
  const auto measures = [&](Index group) { return job_.work[group].measures; };
  if (2 * std::ranges::count_if(groups, measures) >= std::ssize(groups)) {
    const TrustEvidence evidence = sum_over_series([&](const TargetHistory& past, Index group) {
      return TrustEvidence(job_.alone(past, team_, scale_of(group)), end_of(group, false), most);
    });
    team_.trust = evidence.trust(team_.trust);
  }
  Scales scales(job_.panel.size());
  for (const Index group : groups) scales[group] = scale_of(group);
  job_.teams.catch_up(team_, {Role::shared, target_, show(team_.view, true, scales).spans,
                              job_.settings.seed(), meter_share_ / 3});
  for (const Index group : groups) scale_of(group) = std::move(scales[group]);
}

}  // namespace shoal
