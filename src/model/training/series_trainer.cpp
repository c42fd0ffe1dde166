#include "model/training/series_trainer.h"

#include <algorithm>
#include <cmath>

#include "base/examples.h"
#include "base/random.h"
#include "model/forecast/trust.h"
#include "model/training/shared_trainer.h"

namespace shoal {
namespace {

constexpr Index kOwnMeterShare = 16;

}  // namespace

SeriesTrainer::SeriesTrainer(TrainedModel& model, const Panel& panel, const Settings& settings,
                             Engine& engine, JobControl& control, Index fold)
    : job_{model, panel, settings, engine, control, fold},
      schema_(model.schema),
      forecaster_(model.forecaster) {
  if (forecaster_.series.empty())
    job_.summary.complete(model.schema, settings.whole("season"), doubts_);
  forecaster_.shared.resize(schema_.targets.size());
  if (const Index empty = job_.summary.empty_targets(); empty > 0) {
    doubts_.push_back(
        fmt::format("the target is missing in {}; those are not trained on or scored, and as "
                    "inputs they take the value of a season before",
                    count_of(empty, "row")));
  }
  Index longest = 0;
  for (const Index group : job_.summary.groups())
    longest = std::max(longest, job_.summary.history(group));
  if (schema_.horizon > std::max<Index>(longest, 1000))
    fail("--horizon {} is longer than every series (the longest has {}), so no net could learn it",
         schema_.horizon, count_of(longest, "step"));
  own_nets_ = typical_nets(Role::own);
  shared_nets_ = typical_nets(Role::shared);
}

Index SeriesTrainer::meter_share(Pooling pooling) {
  return kOwnMeterShare + SharedTrainer::meter_share(pooling);
}

std::vector<std::string> SeriesTrainer::run(bool retrain) {
  ThreadPool& pool = job_.engine.pool;
  std::vector<Index> order = job_.summary.groups();
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index group) { return job_.summary.history(group); });
  const bool afresh = drop_incomplete_shared_nets();
  pool.for_each(std::ssize(order), [&](Index i) { begin(order[i], retrain, afresh); });
  std::erase_if(order, [&](Index group) { return job_.work[group].untouched; });
  const auto for_each_track = [&](const auto& visit) {
    pool.for_each(std::ssize(order), [&](Index i) {
      const Series series = job_.panel.series(order[i]);
      for (Index t = 0; t < std::ssize(schema_.targets); ++t)
        visit(job_.past(series, t), job_.work[order[i]]);
    });
  };

  std::vector<SharedTrainer> shared;
  if (forecaster_.pooling != Pooling::none && !order.empty()) {
    for (Index t = 0; t < std::ssize(schema_.targets); ++t) shared.emplace_back(job_, t).train();
  }
  for_each_track([&](const TargetHistory& past, SeriesWork& work) {
    train_track(past, work);
    if (shared.empty()) finish(past, work);
    job_.control.meter.done += kOwnMeterShare;
    ++job_.control.meter.nets_done;
  });
  if (!shared.empty() && may_move_shared_nets())
    std::ranges::for_each(shared, &SharedTrainer::catch_up);
  if (!shared.empty())
    for_each_track([&](const TargetHistory& past, SeriesWork& work) { finish(past, work); });
  store_entries();
  return std::move(doubts_);
}

bool SeriesTrainer::may_move_shared_nets() {
  const Index given = std::ranges::count_if(job_.summary.groups(), [&](Index group) {
    return !job_.work[group].too_short && forecaster_.find(job_.work[group].entry.id) != nullptr;
  });
  const Index known = std::ssize(forecaster_.series);
  if (2 * given >= known || std::ranges::none_of(forecaster_.shared, &Ensemble::has_weights))
    return true;
  doubts_.push_back(
      fmt::format("the shared nets were kept as they were: only {} of their {} series were given, "
                  "and they would forget the others",
                  given, known));
  return false;
}

bool SeriesTrainer::drop_incomplete_shared_nets() {
  if (std::ranges::none_of(forecaster_.shared, &Ensemble::is_incomplete) ||
      2 * std::ssize(job_.summary.groups()) < std::ssize(forecaster_.series))
    return false;
  std::ranges::fill(forecaster_.shared, Ensemble());
  for (SeriesEntry& entry : forecaster_.series) {
    for (SeriesModel& track : entry.tracks) track.shared_scale.reset();
  }
  return true;
}

void SeriesTrainer::begin(Index group, bool retrain, bool afresh) {
  const Series series = job_.panel.series(group);
  SeriesWork& work = job_.work[group];
  work.boundary = job_.summary.head(group);
  work.entry = {std::string(series.id),
                series.calendar.describe(schema_.clock->decimals),
                series.history,
                series.absent,
                series.ticks[series.history - 1],
                series.fingerprint(),
                std::vector<SeriesModel>(schema_.targets.size())};
  const SeriesEntry* earlier = forecaster_.find(series.id);
  if (earlier == nullptr || afresh ||
      std::ranges::all_of(earlier->tracks, &SeriesModel::falls_back) ||
      std::ranges::any_of(earlier->tracks, &Ensemble::is_incomplete, &SeriesModel::own))
    return;

  const std::vector<SeriesModel>& tracks = work.entry.tracks = earlier->tracks;
  work.entry.last = std::max(work.entry.last, earlier->last);
  work.boundary = series.steps_until(earlier->last);
  work.measures =
      2 * (series.history - work.boundary) >= std::min(tracks.front().held_out, series.history / 7);
  for (Index t = 0; t < std::ssize(tracks); ++t)
    work.too_short |=
        !tracks[t].falls_back &&
        !projector(job_.past(series, t), tracks[t])
             .serves(series.history - (tracks[t].own.has_weights() ? kLeastWindows : 0));
  const auto was_stopped = [](const SeriesModel& track) {
    return Outcome{track.status}.was_stopped();
  };
  const bool same =
      earlier->fingerprint == work.entry.fingerprint && std::ranges::none_of(tracks, was_stopped);
  work.untouched = work.too_short || (same && !retrain);
}

void SeriesTrainer::train_own(const TargetHistory& past, Index end, SeriesModel& track) const {
  const Series& series = past.series();
  const SeriesTraits traits(past, end);
  const Index steps = end - past.start();
  std::vector<std::pair<Ensemble, std::optional<SeriesScale>>> tried(job_.points.size());
  std::vector<double> errors(tried.size(), HUGE_VAL);
  job_.engine.pool.for_each(std::ssize(tried), [&](Index i) {
    auto& [team, scale] = tried[i];
    team = job_.new_team(past.target(), job_.points[i], traits, steps, series.calendar);
    scale = SeriesScale::measure(schema_, past, team.view, end);
    if (!scale) return;
    const ScaledSeries signal(schema_, past, team.view, *scale);
    const TrainSpan lesson{&signal, steps};
    job_.teams.train(
        team,
        {Role::own, past.target(), {&lesson, 1}, derive_seed(job_.settings.seed(), series.id)},
        steps);
    if (team.has_weights() && tried.size() > 1)
      errors[i] = job_.later_error(job_.alone(past, team, scale), end);
  });
  std::tie(track.own, track.own_scale) =
      std::move(tried[std::ranges::min_element(errors) - errors.begin()]);
}

void SeriesTrainer::score(const TargetHistory& past, const SeriesWork& work,
                          SeriesModel& track) const {
  const Index held_out = past.series().history - work.boundary;
  const Forecaster before = projector(past, track);
  if (!before.serves(work.boundary) || held_out == 0) return;
  const SeriesScore found =
      score_forecasts(before, scored_origins(before, work.boundary), work.boundary);
  if (found.points == 0) return;
  if (track.held_out == 0) track.score = {};
  track.score += found;
  track.held_out += held_out;
  track.plot.add_held_out(before, work.boundary);
  if (!work.measures && !track.spread.grid.empty()) return;
  const Index most = 50 + 2000 / schema_.horizon;
  track.own.trust = TrustEvidence(job_.alone(past, track.own, track.own_scale), work.boundary, most)
                        .trust(track.own.trust);
  track.spread = Intervals::measure(projector(past, track), work.boundary);
}

void SeriesTrainer::train_track(const TargetHistory& past, SeriesWork& work) const {
  SeriesModel& track = work.entry.tracks[past.target()];
  const Ensemble& shared = forecaster_.shared[past.target()];
  const Index history = past.series().history;
  const bool has_own = forecaster_.pooling != Pooling::shared;
  const bool continues = track.own.has_weights();
  if (has_own && !continues) train_own(past, work.boundary, track);
  if (shared.has_weights() && !track.shared_scale)
    job_.update_scale(past, shared.view, work.boundary, track.shared_scale);
  track.plot = PlotData::of(past, *job_.panel.data().times);
  score(past, work, track);
  track.was_negative |= past.was_negative(history);

  if (!has_own || (work.boundary == history && !continues)) return;
  if (track.own.nets.empty()) {
    // With no steps to try it on, a net on so few gets half of the trust.
    train_own(past, history, track);
    track.own.trust = 0.5;
    return;
  }
  job_.update_scale(past, track.own.view, history, track.own_scale);
  const ScaledSeries signal(schema_, past, track.own.view, *track.own_scale);
  const TrainSpan lesson{&signal, history - past.start()};
  job_.teams.catch_up(track.own, {Role::own,
                                  past.target(),
                                  {&lesson, 1},
                                  derive_seed(job_.settings.seed(), past.series().id)});
}

void SeriesTrainer::finish(const TargetHistory& past, SeriesWork& work) const {
  SeriesModel& track = work.entry.tracks[past.target()];
  const Series& series = past.series();
  const Forecaster after = projector(past, track);
  track.falls_back = !after.serves(series.history);
  track.status = std::max(track.own.status(), forecaster_.shared[past.target()].status());
  if (track.falls_back && track.status <= Status::reached_target) {
    const bool constant =
        past.is_constant(series.history) && series.history - past.start() >= kLeastWindows;
    track.status = constant ? Status::constant : Status::too_few_rows;
  }
  if (past.start() == series.history) return;

  if (track.held_out == 0) {
    // A naive forecast has seen nothing, so its score is as good as a held-out one.
    const bool fair =
        track.falls_back && work.boundary > past.start() && work.boundary < series.history;
    const Index first = fair ? work.boundary : after.first_origin();
    track.score =
        score_forecasts(after, scored_origins(after, first), fair ? first : series.history);
    track.spread = Intervals::measure(after, series.history);
  }
  if (!first_unknown(schema_, series))
    track.plot.add_forecast("forecast", after, track.spread, usual_band());
}

void SeriesTrainer::store_entries() {
  const Groups& groups = job_.panel.data().groups;
  std::vector<SeriesEntry>& all = forecaster_.series;
  std::vector<std::string> kept;
  Examples changed;
  std::vector<SeriesEntry> fresh;
  for (const Index group : groups.sorted()) {
    SeriesWork& work = job_.work[group];
    const bool empty = job_.summary.history(group) == 0;
    if (empty)
      work.entry = {
          .id = std::string(groups.id(group)),
          .tracks = std::vector(schema_.targets.size(), SeriesModel{Status::too_few_rows})};
    const SeriesEntry* earlier = forecaster_.find(groups.id(group));
    if (earlier == nullptr) {
      fresh.push_back(std::move(work.entry));
    } else if (work.too_short || empty) {
      kept.push_back(earlier->id);
    } else {
      if (const auto change = calendar_change(*earlier, work.entry.calendar, work.entry.steps))
        changed.add(earlier->id, *change);
      all[earlier - all.data()] = std::move(work.entry);
    }
  }
  std::ranges::move(fresh, std::back_inserter(all));
  std::ranges::inplace_merge(all, all.end() - std::ssize(fresh), {}, &SeriesEntry::id);
  const bool ids = !schema_.by.empty();
  if (!changed.empty())
    doubts_.push_back(fmt::format(
        "the steps are not those that --init trained on{}; train without it", changed.text(ids)));
  if (kept.empty()) return;
  doubts_.push_back(
      fmt::format("the nets from --init were kept as they were{}, with too few rows to train on; "
                  "give each series' earlier rows along with its new ones",
                  ids ? " for " + quote_some(kept, 5) : ""));
}

}  // namespace shoal
