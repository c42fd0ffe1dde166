#include "model/training/series_trainer.h"

#include <algorithm>

#include "base/append.h"
#include "base/random.h"
#include "model/forecast/trust.h"
#include "model/training/held_out.h"

namespace shoal {

SeriesTrainer::SeriesTrainer(const TrainedModel& model, const TrainOptions& options, Index fold)
    : model_(model), schema_(model.schema), options_(options), fold_(fold) {
  for (const OptionValues& point : options.points) candidates_.push_back(options.at(point));
}

Ensemble SeriesTrainer::new_ensemble(Index target, const Candidate& candidate,
                                     const SeriesTraits& traits, Index steps,
                                     const Calendar& calendar) const {
  return {.point = candidate.point,
          .transform = choose_transform(schema_, target, traits, steps, calendar,
                                        loss_of(candidate), window_season(target))};
}

/// Beside the mixing nets, they forecast the median as those do.
std::optional<Loss> SeriesTrainer::loss_of(const Candidate& candidate) const {
  return model_.mixes() ? Loss::mae : candidate.loss;
}

Index SeriesTrainer::window_season(Index target) const {
  const Index season = schema_.targets[target].season;
  return !schema_.targets[target].shows_season || (model_.mixes() && season > kLongestWindowSeason)
             ? 1
             : visible_season(season, options_.lags);
}

std::vector<std::shared_ptr<WindowNet>> SeriesTrainer::default_members(
    const SeriesTransform& transform, const Candidate& candidate, Role role, Index steps,
    const TrainSet* set) const {
  const std::vector<LayerSpec> hidden =
      candidate.has_layers || schema_.all_lags ? candidate.config.hidden : usual_layers(role);
  const Loss loss = candidate.loss.value_or(transform.counts ? Loss::poisson : Loss::mae);
  const bool several = role == Role::shared && model_.pooling == Pooling::blend;
  std::vector<std::shared_ptr<WindowNet>> members;
  for (const WindowSpec& window :
       choose_windows(role, several, schema_, transform.season, steps, options_.lags, hidden)) {
    const Index least = window.least_steps(transform.season);
    Index windows = 0;
    for (std::size_t i = 0; set != nullptr && i < set->ends.size(); ++i) {
      for (Index step = least; step < set->ends[i] && windows < kLeastWindows; ++step)
        windows += set->series[i].holes[step] ? 0 : 1;
    }
    // Layers along steps are made in any case, so that unsuitable ones are always refused.
    if (set != nullptr ? windows >= kLeastWindows : steps >= least || window.steps > 0)
      members.push_back(std::make_shared<WindowNet>(schema_, transform, window, hidden, loss));
  }
  std::ranges::reverse(members);
  return members;
}

void SeriesTrainer::fit_member(TaskContext& context, Ensemble& ensemble, Index place,
                               const TrainSet& set, Role role, Index target,
                               std::uint64_t seed) const {
  const auto known = std::ranges::find(candidates_, ensemble.point, &Candidate::point);
  const TrainConfig config =
      known != candidates_.end() ? known->config : options_.at(ensemble.point).config;
  const auto member = copy_of(ensemble.member<SeriesMember>(place));
  member->fit(context, {config, schema_, ensemble.transform, set, role, model_.runs, seed, place,
                        fold_, target, ensemble.point});
  ensemble.members[place] = member;
}

double SeriesTrainer::later_error(Device& device, const TargetHistory& past,
                                  const Ensemble& ensemble, const std::optional<SeriesScale>& scale,
                                  Index boundary) const {
  if (boundary <= past.start()) return 0;

  const Forecaster forecaster(device, schema_, past, Forecaster::Parts::alone(ensemble, scale));
  const SeriesScore score =
      score_forecasts(forecaster, scored_origins(forecaster, boundary), boundary);
  // All points are held to one measure, whichever loss each was trained on.
  const bool squares = options_.loss ? options_.loss != Loss::mae && options_.loss != Loss::huber
                                     : SeriesTraits(past, boundary).intermittent > 0;
  return score.points == 0 ? 0 : score.loss(kModel, squares);
}

void SeriesTrainer::update_scale(const TargetHistory& past, const SeriesTransform& transform,
                                 Index end, std::optional<SeriesScale>& scale) const {
  const auto later = SeriesScale::measure(schema_, past, transform, end);
  if (scale && later) scale->update(schema_, *later);
  if (!scale) scale = later;
}

void SeriesTrainer::train(TaskContext& context, const Series& series, const SeriesSplit& split,
                          Stages stages, GroupModel& group) const {
  context.pool.for_each(std::ssize(schema_.targets), [&](Index t) {
    const TargetHistory past = model_.history(series, t);
    if (stages.has(kFit) && split.has_own_nets && !split.continues[t])
      fit_own(context, history(past, group), split.boundary, group);
    if (stages.has(kRefit)) {
      score(context.device, past, split, group);
      group.series->targets[t].was_negative |= past.was_negative(series.history);
      if (split.has_own_nets || split.continues[t])
        refit(context, history(past, group), split, group);
    }
    if (stages.has(kFinish)) finish(context.device, past, split.boundary, group);
  });
}

void SeriesTrainer::fit_members(TaskContext& context, const TargetHistory& past,
                                const TrainSet& set, Ensemble& ensemble) const {
  const std::uint64_t seed = derive_seed(options_.seed, past.series().id);
  context.pool.for_each(std::ssize(ensemble.members), [&](Index place) {
    fit_member(context, ensemble, place, set, Role::own, past.target(), seed);
  });
}

void SeriesTrainer::fit_own(TaskContext& context, const TargetHistory& past, Index end,
                            GroupModel& group) const {
  const SeriesTraits traits(past, end);
  const Index steps = end - past.start();
  std::vector<Ensemble> tried(candidates_.size());
  std::vector<std::optional<SeriesScale>> scales(tried.size());
  std::vector<double> errors(tried.size(), HUGE_VAL);
  context.pool.for_each(std::ssize(tried), [&](Index i) {
    Ensemble& own = tried[i] =
        new_ensemble(past.target(), candidates_[i], traits, steps, past.series().calendar);
    scales[i] = SeriesScale::measure(schema_, past, own.transform, end);
    if (!scales[i]) return;
    TrainSet set{{}, {steps}};
    set.series.emplace_back(schema_, past, own.transform, *scales[i]);
    append(own.members, default_members(own.transform, candidates_[i], Role::own, steps, &set));
    fit_members(context, past, set, own);
    if (own.is_trained() && tried.size() > 1)
      errors[i] = later_error(context.device, past, own, scales[i], end);
  });
  const Index best = choose_best(tried, errors, context.control);
  group.ensembles[past.target()] = std::move(tried[best]);
  group.series->targets[past.target()].own_scale = std::move(scales[best]);
}

void SeriesTrainer::score(Device& device, const TargetHistory& past, const SeriesSplit& split,
                          GroupModel& group) const {
  SeriesTarget& target = group.series->targets[past.target()];
  target.held_out_forecasts = {};
  const Index end = past.series().history;
  const Index held_out = end - split.boundary;
  const Forecaster before = model_.forecaster(device, past, group, options_.forecast);
  const bool is_tried = held_out > 0 && split.boundary > past.start();
  if (!is_tried && target.combination.weights.empty())
    target.evidence = Evidence::before_errors(before.prior_odds(), before.combines_means());
  if (!is_tried) return;

  const bool is_first = target.held_out == 0;
  const bool measures = split.measures || is_first;
  std::optional<HeldOutTrial> trial;
  if (model_.mixes() && measures)
    trial = HeldOutTrial::run(before, split.boundary, split.scored_steps);
  // Only a first combination depends on these very steps.
  const SeriesScore found =
      trial && is_first
          ? trial->score
          : score_forecasts(before, scored_origins(before, split.boundary), split.boundary);
  if (found.points > 0 && before.serves(split.boundary)) {
    if (is_first) target.score = {};
    target.score += found;
    target.held_out += held_out;
    target.held_out_forecasts = HeldOutForecasts::of(before, split.boundary);
  }
  if (!measures) return;
  if (!trial) {
    Ensemble& own = group.ensembles[past.target()];
    own.trust = TrustEvidence(device, schema_, history(past, group), own, target.own_scale,
                              split.boundary, 50 + 2000 / schema_.horizon)
                    .trust(own.trust);
    trial = HeldOutTrial::run(before, split.boundary, split.scored_steps);
  }
  target.evidence = std::move(trial->evidence);
}

void SeriesTrainer::refit(TaskContext& context, const TargetHistory& past, const SeriesSplit& split,
                          GroupModel& group) const {
  const Index end = past.series().history;
  if (split.boundary == end && !split.continues[past.target()]) return;
  Ensemble& own = group.ensembles[past.target()];
  if (own.members.empty()) {
    fit_own(context, past, end, group);
    // With no steps to try it on, a net on so few gets half of the trust.
    own.trust = 0.5;
    return;
  }
  std::optional<SeriesScale>& scale = group.series->targets[past.target()].own_scale;
  update_scale(past, own.transform, end, scale);
  TrainSet set{{}, {end - past.start()}};
  set.series.emplace_back(schema_, past, own.transform, *scale);
  fit_members(context, past, set, own);
}

void SeriesTrainer::finish(Device& device, const TargetHistory& past, Index boundary,
                           GroupModel& group) const {
  SeriesTarget& target = group.series->targets[past.target()];
  const Index end = past.series().history;
  const auto forecaster = [&] { return model_.forecaster(device, past, group, options_.forecast); };
  target.falls_back = model_.mixes() ? end <= past.start() : !forecaster().serves(end);
  target.status = std::max({group.ensembles[past.target()].status(),
                            model_.shared[past.target()].status(), model_.mixing->nets.status()});
  if (target.status <= Status::reached_target && (target.falls_back || model_.mixes())) {
    const bool constant = past.is_constant(end) && end - past.start() >= kLeastWindows;
    target.status = constant            ? Status::constant
                    : target.falls_back ? Status::too_few_rows
                                        : target.status;
  }
  if (past.start() == end || target.held_out > 0) return;
  const Forecaster after = forecaster();
  // The shipped net has seen nothing, so its score is as good as a held-out one.
  const bool fair = target.falls_back && boundary > past.start() && boundary < end;
  const Index first = fair ? boundary : after.first_origin();
  Origins origins = scored_origins(after, first);
  if (after.first_origin() == past.start() + 1)
    origins = Origins::spread(first, first + origins.count, 3 + 1000 / schema_.horizon);
  target.score = score_forecasts(after, origins, fair ? first : end);
}

}  // namespace shoal
