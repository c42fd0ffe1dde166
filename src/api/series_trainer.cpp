#include "api/series_trainer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace shoal {
namespace {

// Shares of the meter, for each series and target.
constexpr Index kOwnShare = 16;
constexpr Index shared_share(Pooling pooling) {
  return pooling == Pooling::none ? 0 : pooling == Pooling::shared ? 12 : 72;
}

/// Measures a scale if there is none, or else lets inputs in that have begun to vary.
void update_scale(const Past& past, const View& view, Index end,
                  std::optional<SeriesScale>& scale) {
  const auto later = SeriesScale::measure(past, view, end);
  if (scale && later) scale->wake_inputs(*later);
  if (!scale) scale = later;
}

bool has_nets(const Track& track) {
  return !track.falls_back;
}

}  // namespace

SeriesTrainer::SeriesTrainer(Fleet& fleet, const Panel& panel, const Settings& settings,
                             Engine& engine, JobControl& control)
    : fleet_(fleet),
      schema_(fleet.schema),
      forecaster_(fleet.forecaster),
      panel_(panel),
      settings_(settings),
      engine_(engine),
      control_(control),
      teams_(fleet, settings, engine, control),
      points_(settings.sweep_points()),
      survey_(panel, settings, forecaster_.pooling, engine.pool),
      work_(panel.size()) {
  if (forecaster_.series.empty()) survey_.complete(fleet.schema, settings.whole("season"));
  forecaster_.shared.resize(schema_.targets.size());
}

Index SeriesTrainer::meter_total(const Fleet& fleet, Index series) {
  return series * std::ssize(fleet.schema.targets) *
         (kOwnShare + shared_share(fleet.forecaster.pooling));
}

double SeriesTrainer::bytes_needed() const {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const auto net_bytes = [&](Role role, Index steps) {
    const View view{.season = schema_.targets.front().season};
    const Form form =
        choose_forms(role, true, schema_.horizon, view.season, steps, settings_.whole("lags"))
            .front();
    if (steps < form.least_steps(view.season)) return 0.0;
    const auto hidden =
        settings_.has("net") ? settings_.method(schema_.task).hidden : usual_layers(role);
    return real(SeriesNet{form, hidden}.plan(Framer(schema_, view, form)).weights()) *
           sizeof(float) * real(fleet_.members);
  };
  // A net in flight has seven copies, and the model is copied once as it is saved.
  const double threads = engine_.pool.size();
  const Index typical = survey_.history(survey_.typical());
  const double own = forecaster_.pooling == Pooling::shared ? 0 : net_bytes(Role::own, typical);
  const double shared = forecaster_.pooling == Pooling::none ? 0 : net_bytes(Role::shared, typical);
  const double series = real(panel_.size());
  const double signals =
      shared > 0 ? real(std::accumulate(
                       survey_.groups().begin(), survey_.groups().end(), Index{0},
                       [&](Index sum, Index group) { return sum + survey_.history(group); }))
                 : 0;
  return real(std::ssize(schema_.targets)) *
             (2 * series * (own + 40 * real(schema_.horizon) + 2000) + 24 * shared) +
         7 * (std::min(threads, series) * own + threads * shared) +
         signals * sizeof(float) * real(schema_.inputs() + 18);
}

std::vector<std::string> SeriesTrainer::run(bool retrain) {
  const Index targets = std::ssize(schema_.targets);
  const bool pooled = forecaster_.pooling != Pooling::none;
  std::vector<Index> order = survey_.groups();
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index group) { return survey_.history(group); });
  const auto for_each_track = [&](const auto& visit) {
    engine_.pool.for_each(std::ssize(order), [&](Index i) {
      if (work_[order[i]].untouched) return;
      const Series series = panel_.series(order[i]);
      for (Index t = 0; t < targets; ++t)
        visit(Past(series, t, schema_.targets[t].season), work_[order[i]]);
    });
  };

  engine_.pool.for_each(std::ssize(order), [&](Index i) { begin(order[i], retrain); });
  const bool news =
      std::ranges::any_of(order, [&](Index group) { return !work_[group].untouched; });
  const bool holds_out = std::ranges::any_of(
      order, [&](Index group) { return work_[group].boundary < survey_.history(group); });
  std::vector<bool> continues(targets);
  for (Index t = 0; t < targets && pooled && news; ++t) {
    continues[t] = forecaster_.shared[t].has_weights();
    if (!continues[t]) train_shared(t, false);
  }
  for_each_track([&](const Past& past, Work& work) {
    train_track(past, work);
    if (!pooled) finish(past, work);
    control_.meter.done += kOwnShare;
    ++control_.meter.nets_done;
  });
  for (Index t = 0; t < targets && pooled && news; ++t) {
    if (forecaster_.shared[t].nets.empty() && holds_out) {
      train_shared(t, true);
    } else if (continues[t] || holds_out) {
      catch_up_shared(t);
    }
  }
  if (pooled) for_each_track([&](const Past& past, Work& work) { finish(past, work); });

  std::vector<std::string> kept;
  std::vector<SeriesEntry> fresh;
  for (const Index group : panel_.data().groups.sorted()) {
    const std::string_view id = panel_.data().groups.id(group);
    SeriesEntry& entry = work_[group].entry;
    if (survey_.history(group) == 0)
      entry = {.id = std::string(id), .tracks = std::vector(targets, Track{Status::too_few_rows})};
    const SeriesEntry* earlier = forecaster_.find(id);
    if (earlier == nullptr) {
      fresh.push_back(std::move(entry));
    } else if (work_[group].too_short || survey_.history(group) == 0) {
      kept.emplace_back(id);
    } else {
      forecaster_.series[earlier - forecaster_.series.data()] = std::move(entry);
    }
  }
  std::ranges::move(fresh, std::back_inserter(forecaster_.series));
  std::ranges::inplace_merge(forecaster_.series, forecaster_.series.end() - std::ssize(fresh), {},
                             &SeriesEntry::id);
  return kept;
}

void SeriesTrainer::begin(Index group, bool retrain) {
  const Series series = panel_.series(group);
  Work& work = work_[group];
  work.boundary = survey_.head(group);
  std::vector<Track> tracks(schema_.targets.size());
  Tick last = series.ticks[series.history - 1];
  const SeriesEntry* earlier = forecaster_.find(series.id);
  if (earlier != nullptr && std::ranges::any_of(earlier->tracks, has_nets)) {
    tracks = earlier->tracks;
    work.boundary = series.steps_until(earlier->last);
    const auto was_stopped = [](const Track& track) { return Outcome{track.status}.was_stopped(); };
    work.untouched = !retrain && earlier->fingerprint == series.fingerprint() &&
                     std::ranges::none_of(tracks, was_stopped);
    for (Index t = 0; t < std::ssize(tracks); ++t) {
      const Past past(series, t, schema_.targets[t].season);
      work.too_short |=
          has_nets(tracks[t]) && !projector(past, tracks[t]).serves(series.history - kLeastWindows);
    }
    work.untouched |= work.too_short;
    last = std::max(last, earlier->last);
  }
  work.entry = {std::string(series.id),
                series.calendar.describe(schema_.clock->decimals),
                series.history,
                series.absent,
                last,
                series.fingerprint(),
                std::move(tracks)};
}

Projector SeriesTrainer::projector(const Past& past, const Track& track) const {
  return forecaster_.projector(engine_.device, schema_, past, track);
}

View SeriesTrainer::view_for(Index target, const OptionValues& point, const Habits& habits,
                             Index steps, const Calendar& calendar) const {
  const Settings settings = settings_.at(point);
  const auto loss =
      settings.has("loss") ? std::optional(kLosses.parse(*settings.text("loss"))) : std::nullopt;
  return choose_view(schema_, target, habits, steps, calendar, loss, settings.whole("lags"));
}

double SeriesTrainer::later_error(const Past& past, const Team& team,
                                  const std::optional<SeriesScale>& scale, Index boundary) const {
  if (points_.size() == 1 || boundary <= past.start()) return 0;
  const Projector alone(engine_.device, schema_, past, {{team, scale}}, false);
  const SeriesScore score = score_forecasts(alone, scored_origins(alone, boundary), boundary);
  // All points are held to one measure, whichever loss each was trained on.
  const bool by_squares =
      Habits(past, boundary).intermittent > 0 || settings_.text("loss").value_or("mae") != "mae";
  const SeriesScore::Errors& errors = score.errors[kModel];
  return score.points == 0 ? 0
         : by_squares      ? std::sqrt(errors.scaled_squared / score.weight)
                           : errors.scaled / score.weight;
}

SeriesTrainer::Shown SeriesTrainer::show(Index target, const View& view, bool on_all,
                                         std::vector<std::optional<SeriesScale>>& scales) const {
  Shown shown{std::vector<std::optional<Signal>>(panel_.size()), {}};
  const auto end_of = [&](Index group) {
    return on_all ? survey_.history(group) : work_[group].boundary;
  };
  engine_.pool.for_each(std::ssize(survey_.groups()), [&](Index i) {
    const Index group = survey_.groups()[i];
    const Series series = panel_.series(group);
    const Past past(series, target, schema_.targets[target].season);
    update_scale(past, view, end_of(group), scales[group]);
    if (scales[group]) shown.signals[group].emplace(schema_, past, view, *scales[group]);
  });
  for (const Index group : survey_.groups()) {
    if (const auto& signal = shown.signals[group])
      shown.lessons.push_back({&*signal, end_of(group) - signal->start});
  }
  return shown;
}

void SeriesTrainer::train_shared(Index target, bool on_all) {
  const std::vector<Index>& groups = survey_.groups();
  const auto sum_over_series = [&]<class Sum>(Sum sum, const auto& term) {
    std::vector<Sum> terms(groups.size());
    engine_.pool.for_each(std::ssize(groups), [&](Index i) {
      const Series series = panel_.series(groups[i]);
      terms[i] = term(Past(series, target, schema_.targets[target].season), groups[i]);
    });
    for (const Sum& one : terms) sum += one;
    return sum;
  };
  const Habits habits = sum_over_series(Habits(), [&](const Past& past, Index group) {
    return Habits(past, on_all ? survey_.history(group) : work_[group].boundary);
  });
  const Series typical = panel_.series(survey_.typical());
  const Index steps = on_all ? typical.history : survey_.head(survey_.typical());
  const Index share =
      panel_.size() * shared_share(forecaster_.pooling) * 3 / 4 / std::ssize(points_);

  std::optional<double> least;
  for (const OptionValues& point : points_) {
    Team team{view_for(target, point, habits, steps, typical.calendar), point};
    team.view.fixed = survey_.fixed_scales();
    std::vector<std::optional<SeriesScale>> scales(panel_.size());
    teams_.train(team,
                 {Role::shared, show(target, team.view, on_all, scales).lessons,
                  derive_seed(settings_.seed(), schema_.targets[target].name), share},
                 steps);
    const double error =
        !team.has_weights() ? HUGE_VAL
        : points_.size() == 1
            ? 0
            : sum_over_series(0.0, [&](const Past& past, Index group) {
                return later_error(past, team, scales[group],
                                   on_all ? survey_.history(group) : work_[group].boundary);
              });
    if (least && error >= *least) continue;
    least = error;
    forecaster_.shared[target] = std::move(team);
    for (const Index group : groups)
      work_[group].entry.tracks[target].shared_scale = std::move(scales[group]);
  }
}

void SeriesTrainer::catch_up_shared(Index target) {
  Team& team = forecaster_.shared[target];
  std::vector<std::optional<SeriesScale>> scales(panel_.size());
  for (const Index group : survey_.groups())
    scales[group] = work_[group].entry.tracks[target].shared_scale;
  const Index share = panel_.size() * shared_share(forecaster_.pooling) / 4;
  teams_.catch_up(
      team, {Role::shared, show(target, team.view, true, scales).lessons, settings_.seed(), share});
  for (const Index group : survey_.groups())
    work_[group].entry.tracks[target].shared_scale = std::move(scales[group]);
}

void SeriesTrainer::train_own(const Past& past, Index end, Track& track) const {
  const Series& series = past.series();
  const Habits habits(past, end);
  const Index steps = end - past.start();
  std::vector<std::pair<Team, std::optional<SeriesScale>>> tried(points_.size());
  std::vector<double> errors(points_.size(), HUGE_VAL);
  engine_.pool.for_each(std::ssize(points_), [&](Index i) {
    auto& [team, scale] = tried[i];
    team = {view_for(past.target(), points_[i], habits, steps, series.calendar), points_[i]};
    scale = SeriesScale::measure(past, team.view, end);
    if (!scale) return;
    const Signal signal(schema_, past, team.view, *scale);
    const Lesson lesson{&signal, steps};
    teams_.train(team, {Role::own, {&lesson, 1}, derive_seed(settings_.seed(), series.id)}, steps);
    if (team.has_weights()) errors[i] = later_error(past, team, scale, end);
  });
  std::tie(track.own, track.own_scale) =
      std::move(tried[std::ranges::min_element(errors) - errors.begin()]);
}

void SeriesTrainer::train_track(const Past& past, Work& work) const {
  Track& track = work.entry.tracks[past.target()];
  const Team& shared = forecaster_.shared[past.target()];
  const Index history = past.series().history;
  const bool has_own = forecaster_.pooling != Pooling::shared;
  const bool continues = track.own.has_weights();
  if (has_own && !continues) train_own(past, work.boundary, track);
  if (shared.has_weights() && !track.shared_scale)
    track.shared_scale = SeriesScale::measure(past, shared.view, work.boundary);

  track.sketch = Sketch::of(past, *panel_.data().times);
  if (const Projector before = projector(past, track);
      before.serves(work.boundary) && work.boundary < history) {
    const SeriesScore score =
        score_forecasts(before, scored_origins(before, work.boundary), work.boundary);
    const Index held_out = history - work.boundary;
    // A few new steps add to the score, but are too few to measure intervals by.
    if (2 * held_out >= std::min(track.held_out, history / 7))
      track.spread = Spread::measure(before, work.boundary);
    if (track.held_out == 0) track.score = {};
    track.score += score;
    track.held_out += held_out;
    track.sketch.add_held_out(before, work.boundary);
  }
  track.was_negative |= past.was_negative(history);

  if (!has_own || (work.boundary == history && !continues)) return;
  if (track.own.nets.empty()) return train_own(past, history, track);
  update_scale(past, track.own.view, history, track.own_scale);
  const Signal signal(schema_, past, track.own.view, *track.own_scale);
  const Lesson lesson{&signal, history - past.start()};
  teams_.catch_up(track.own,
                  {Role::own, {&lesson, 1}, derive_seed(settings_.seed(), past.series().id)});
}

void SeriesTrainer::finish(const Past& past, Work& work) const {
  Track& track = work.entry.tracks[past.target()];
  const Team& shared = forecaster_.shared[past.target()];
  const Series& series = past.series();
  const Projector after = projector(past, track);
  track.falls_back = !after.serves(series.history);
  track.status = std::max(track.own.status(), shared.status());
  if (track.falls_back && track.status <= Status::reached_target) {
    const bool constant = past.is_constant(series.history) && series.history - past.start() > 1;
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
    track.held_out = fair ? series.history - first : 0;
    track.spread = Spread::measure(after, series.history);
  }
  if (!first_unknown(schema_, series))
    track.sketch.add_forecast("forecast", after, track.spread, usual_band());
}

}  // namespace shoal
