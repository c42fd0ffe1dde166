// Series to forecast as a Problem.

#include <algorithm>
#include <deque>

#include "base/append.h"
#include "base/archive.h"
#include "base/examples.h"
#include "model/forecast/wild_report.h"
#include "model/training/mixing_trainer.h"
#include "model/training/series_inputs.h"
#include "model/training/shared_trainer.h"

namespace shoal {
namespace {

class SeriesProblem final : public Problem {
 public:
  SeriesProblem(TrainedModel& model, const Dataset& data, const TrainOptions& options,
                const FoldView& fold, Engine& engine)
      : model_(model),
        schema_(model.schema),
        options_(options),
        engine_(engine),
        expects_held_out_(!fold.is_fold && options.validate != 0.0),
        panel_(data, options.gaps, fold.end),
        summary_(panel_, options, model.pooling, engine.pool),
        trainer_(model, options, fold.number),
        splits_(panel_.size()),
        uses_(panel_.size()),
        wild_(panel_.size()) {
    if (model.groups.empty()) summary_.complete(model.schema, options, doubts_);
    model.shared.resize(schema_.targets.size());
    if (const Index empty = summary_.empty_targets(); empty > 0) {
      doubts_.push_back(
          fmt::format("the target is missing in {}; those are not trained on or scored, and as "
                      "inputs they take the value of a season before",
                      count_of(empty, "row")));
    }
    Index longest = 0;
    for (const Index group : summary_.groups()) {
      longest = std::max(longest, summary_.history(group));
      steps_ += summary_.history(group);
    }
    if (schema_.horizon > std::max<Index>(longest, 1000))
      fail(
          "--horizon {} is longer than every series (the longest has {}), so no net could learn it",
          schema_.horizon, count_of(longest, "step"));
    mixing_.emplace(model, panel_, summary_, splits_, options, fold.number, engine.pool);
    if (model.pooling != Pooling::shared) own_nets_ = typical_nets(Role::own);
    if (has_shared_nets()) shared_nets_ = typical_nets(Role::shared);
    starts_afresh_ = drop_incomplete_shared();
  }

  [[nodiscard]] std::vector<PlannedNets> plan(Index group) const override {
    return planned(own_nets_, Role::own, has_own_nets(group) ? summary_.history(group) : 0);
  }
  [[nodiscard]] std::vector<PlannedNets> plan_shared() const override {
    std::vector<PlannedNets> all = planned(shared_nets_, Role::shared, steps_);
    for (const PlannedNets& nets : mixing_->plan()) all.push_back(nets);
    return all;
  }

  [[nodiscard]] double row_bytes(std::span<const Index> groups) const override {
    // Each net that reads steps holds their inputs, for its training and its held-out rows.
    const auto step_floats = [&](const std::vector<TypicalNet>& nets) {
      Index floats = schema_.inputs() + 18;
      for (const TypicalNet& net : nets)
        floats += net.arch.reads_steps() ? 2 * net.arch.step_inputs() : 0;
      return static_cast<double>(floats);
    };
    // Shared members need every series at once, for each target and point of the sweep.
    const auto sets = static_cast<double>(schema_.targets.size() * options_.points.size());
    double floats =
        shared_nets_.empty() ? 0 : static_cast<double>(steps_) * sets * step_floats(shared_nets_);
    for (const Index group : groups)
      floats += static_cast<double>(summary_.history(group)) * step_floats(own_nets_);
    const Index records =
        panel_.size() * std::ssize(schema_.targets) * (50 * schema_.horizon + 2000);
    return sizeof(float) * floats + 2 * static_cast<double>(records) + mixing_->row_bytes();
  }

  [[nodiscard]] Index meter_nets(Index /*group*/) const override {
    return std::ssize(schema_.targets);
  }

  bool begin(Index group, GroupModel& state) override {
    const std::size_t targets = schema_.targets.size();
    state = {.id = std::string(panel_.data().groups.id(group)),
             .ensembles = std::vector<Ensemble>(targets)};
    if (summary_.history(group) == 0) {
      state.series = {.targets = std::vector(targets, SeriesTarget{Status::too_few_rows})};
      uses_[group] = SeriesUse::too_short;
      return false;
    }
    const Series series = panel_.series(group);
    state.fingerprint = series.fingerprint();
    state.series = {series.calendar.describe(schema_.clock->decimals), series.open_steps(),
                    series.absent, series.ticks[series.history - 1],
                    std::vector<SeriesTarget>(targets)};
    splits_[group] = {.boundary = summary_.head(group),
                      .continues = std::vector<bool>(targets),
                      .has_own_nets = has_own_nets(group),
                      .scored_steps = scored_steps()};
    for (Index t = 0; t < std::ssize(schema_.targets) && wild_[group].empty(); ++t)
      wild_[group] = describe_wild(schema_, model_.history(series, t), *panel_.data().times);
    const GroupModel* earlier = model_.find(series.id);
    if (earlier != nullptr && !starts_afresh_ &&
        !std::ranges::all_of(earlier->series->targets, &SeriesTarget::falls_back) &&
        std::ranges::none_of(earlier->ensembles, &Ensemble::is_incomplete))
      uses_[group] = continue_from(*earlier, series, splits_[group], state);
    return uses_[group] == SeriesUse::trains;
  }

  void train(TaskContext& context, Index group, Stages stages, GroupModel& state) const override {
    trainer_.train(context, panel_.series(group), splits_[group], stages, state);
  }
  [[nodiscard]] bool can_pack(Index /*group*/) const override { return true; }
  [[nodiscard]] std::string pack_rows(Index group) const override {
    return pack(panel_.series(group), splits_[group]);
  }

  std::vector<TaskBody> begin_shared(TrainStage stage, std::span<GroupModel> groups) override {
    std::vector<TaskBody> jobs;
    if (std::ranges::count(uses_, SeriesUse::trains) == 0) return jobs;
    for (Index t = 0; t < std::ssize(schema_.targets) && stage == kFit && has_shared_nets(); ++t)
      shared_.emplace_back(model_, trainer_, panel_, summary_, splits_, options_, t, engine_.pool);
    if (stage == kRefit && !may_move_shared()) {
      shared_.clear();
      return jobs;
    }
    mixing_->begin(stage, jobs);
    if (stage == kFit) fit_effects(groups, kFit);
    for (SharedTrainer& shared : shared_) shared.begin(stage, groups, jobs);
    return jobs;
  }

  void end_shared(TrainStage stage, std::span<GroupModel> groups, JobControl& control) override {
    for (SharedTrainer& shared : shared_) shared.end(groups, engine_.device, control);
    mixing_->end();
    if (stage == kRefit) {
      fit_effects(groups, kRefit);
      combine_sources(groups);
    }
    if (stage != kFit || shared_.empty()) return;
    // A series that is new to the shared members of --init.
    engine_.pool.for_each(panel_.size(), [&](Index group) {
      for (Index t = 0; t < std::ssize(schema_.targets) && uses_[group] == SeriesUse::trains; ++t) {
        std::optional<SeriesScale>& scale = groups[group].series->targets[t].shared_scale;
        if (scale || !model_.shared[t].is_trained()) continue;
        const Series series = panel_.series(group, t);
        trainer_.update_scale(trainer_.history(series, t, groups[group]),
                              model_.shared[t].transform, splits_[group].boundary, scale);
      }
    });
  }

  Findings conclude(std::span<GroupModel> groups) override {
    std::vector<const GroupModel*> all;
    std::vector<std::string> kept;
    Examples changed;
    Examples wild;
    for (const Index group : panel_.data().groups.sorted()) {
      GroupModel& own = groups[group];
      all.push_back(&own);
      if (!wild_[group].empty()) wild.add(own.id, wild_[group]);
      const GroupModel* earlier = model_.find(own.id);
      if (earlier == nullptr) continue;
      if (uses_[group] == SeriesUse::too_short) {
        own = *earlier;
        kept.push_back(own.id);
      } else if (const auto change =
                     earlier->series->calendar_change(own.series->calendar, own.series->steps)) {
        changed.add(own.id, *change);
      }
    }
    const bool ids = !schema_.by.empty();
    if (!wild.empty()) doubts_.push_back(wild_warning(wild, ids));
    if (!changed.empty())
      doubts_.push_back(fmt::format(
          "the steps are not those that --init trained on{}; train without it", changed.text(ids)));
    if (!kept.empty()) {
      doubts_.push_back(fmt::format(
          "the nets from --init were kept as they were{}, with too few rows to train on; "
          "give each series' earlier rows along with its new ones",
          ids ? " for " + quote_some(kept, 5) : ""));
    }
    return describe(all);
  }

 private:
  enum class SeriesUse { trains, unchanged, too_short };

  /// What a target and a point of the sweep would train on a series of middle length.
  struct TypicalNet {
    Architecture arch;
    const Candidate* candidate;
  };

  [[nodiscard]] bool has_feature(Timing timing) const {
    return std::ranges::count(schema_.features, timing, &Feature::timing) > 0;
  }

  /// Whether nets on a window are trained for a series of so many steps: if the user has asked for
  /// them, if they see what the mixing nets do not, or if it is long enough for them.
  [[nodiscard]] bool repays_window(Index steps) const {
    return !model_.mixes() || options_.tunes_nets || model_.pooling == Pooling::blend ||
           has_feature(Timing::past) || schema_.other_targets() > 0 ||
           (is_long(steps, schema_.horizon) &&
            schema_.targets.front().season <= kLongestWindowSeason);
  }
  [[nodiscard]] bool has_own_nets(Index group) const {
    return model_.pooling != Pooling::shared &&
           (repays_window(summary_.history(group)) ||
            (has_feature(Timing::known) && !has_shared_nets()));
  }
  [[nodiscard]] bool has_shared_nets() const {
    if (model_.pooling != Pooling::automatic) return model_.pooling != Pooling::none;
    if (!model_.groups.empty()) return !model_.shared.front().members.empty();
    constexpr std::size_t kLeastSeries = 10;
    return summary_.groups().size() >= kLeastSeries &&
           (!schema_.features.empty() || repays_window(summary_.history(summary_.typical())));
  }
  /// A large fleet shares its evidence, so each series needs less of its own.
  [[nodiscard]] Index scored_steps() const {
    return model_.pooling == Pooling::none ? 600 : 150 + 4000 / std::ssize(summary_.groups());
  }

  /// From the steps that the stage trains on. A series that continues is scored with those it had.
  void fit_effects(std::span<GroupModel> groups, TrainStage stage) {
    if (known_places(schema_).empty() &&
        std::ranges::all_of(model_.mixing->fleets,
                            [](const FleetEffects& fleet) { return fleet.cycles.cycles.empty(); }))
      return;
    const Index targets = std::ssize(schema_.targets);
    engine_.pool.for_each(panel_.size() * targets, [&](Index i) {
      const Index group = i / targets;
      SeriesTarget& target = groups[group].series->targets[i % targets];
      if (uses_[group] != SeriesUse::trains ||
          (stage == kFit && !target.combination.weights.empty()))
        return;
      const Series series = panel_.series(group, i % targets);
      const TargetHistory past = model_.history(series, i % targets);
      const Index end = stage == kFit ? splits_[group].boundary : series.history;
      if (past.start() < end) target.effects = model_.mixing->effects_of(schema_, {&past, end});
    });
  }

  /// Turns the evidence of each series that was trained into its combination.
  void combine_sources(std::span<GroupModel> groups) {
    const Index targets = std::ssize(schema_.targets);
    std::vector<std::vector<const Evidence*>> evidence(model_.mixing->fleets.size());
    for (const Index group :
         model_.mixing->pools ? std::span(summary_.groups()) : std::span<const Index>()) {
      for (Index t = 0; t < targets; ++t) {
        const std::optional<Evidence>& own = groups[group].series->targets[t].evidence;
        if (own && own->trials > 0) evidence[t % std::ssize(evidence)].push_back(&*own);
      }
    }
    const std::vector<FleetEvidence> fleets(evidence.begin(), evidence.end());
    engine_.pool.for_each(panel_.size() * targets, [&](Index i) {
      const Index group = i / targets;
      const Index t = i % targets;
      if (uses_[group] != SeriesUse::trains) return;
      SeriesTarget& target = groups[group].series->targets[t];
      if (const auto own = std::exchange(target.evidence, {})) {
        target.combination = fleets[t % std::ssize(fleets)].combination(*own);
        if (!model_.mixes()) target.combination.tolerances.clear();
        target.intervals = {};
      }
    });
  }

  /// Throws if some layers do not suit their steps.
  [[nodiscard]] std::vector<TypicalNet> typical_nets(Role role) const {
    const Index steps = summary_.history(summary_.typical());
    std::vector<TypicalNet> nets;
    for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
      const SeriesTransform transform{.season = trainer_.window_season(t)};
      for (const Candidate& candidate : trainer_.candidates()) {
        for (const auto& member :
             trainer_.default_members(transform, candidate, role, steps, nullptr)) {
          if (steps >= member->least_steps(transform.season))
            nets.push_back({member->arch(schema_, transform), &candidate});
        }
      }
    }
    return nets;
  }

  [[nodiscard]] std::vector<PlannedNets> planned(const std::vector<TypicalNet>& nets, Role role,
                                                 Index steps) const {
    std::vector<PlannedNets> all;
    for (const auto& [arch, candidate] :
         steps > 0 ? std::span(nets) : std::span<const TypicalNet>()) {
      // Only the winner of a sweep is fitted again.
      for (const bool again : {false, true}) {
        if (again && (candidate != trainer_.candidates().data() || options_.validate == 0.0))
          continue;
        all.push_back({arch, candidate->config,
                       series_optimizer(candidate->config, arch, role, steps, again), steps, steps,
                       model_.runs, again});
      }
    }
    return all;
  }

  /// Those that a stopped job left unfinished cannot go on, so all is then trained afresh.
  bool drop_incomplete_shared() {
    if (std::ranges::none_of(model_.shared, &Ensemble::is_incomplete) ||
        2 * summary_.groups().size() < model_.groups.size())
      return false;
    std::ranges::fill(model_.shared, Ensemble());
    for (GroupModel& group : model_.groups) {
      for (SeriesTarget& target : group.series->targets) target.shared_scale.reset();
    }
    return true;
  }

  SeriesUse continue_from(const GroupModel& earlier, const Series& series, SeriesSplit& split,
                          GroupModel& state) const {
    const std::vector<SeriesTarget>& targets = state.series->targets = earlier.series->targets;
    state.ensembles = earlier.ensembles;
    state.series->last = std::max(state.series->last, earlier.series->last);
    split.boundary = series.steps_until(earlier.series->last);
    split.measures = 2 * (series.history - split.boundary) >=
                     std::min(targets.front().held_out, series.history / 7);
    bool too_short = false;
    for (Index t = 0; t < std::ssize(targets); ++t) {
      split.continues[t] = state.ensembles[t].is_trained();
      const TargetHistory past = trainer_.history(series, t, state);
      if (targets[t].falls_back) continue;
      // The mixing nets serve any history, but its effects must not be learned anew from a few
      // rows.
      const WindowForecaster nets(
          engine_.device, schema_, past,
          {{state.ensembles[t], targets[t].own_scale}, {model_.shared[t], targets[t].shared_scale}},
          false);
      too_short |= nets.first_served()
                       ? !nets.serves(series.history - (split.continues[t] ? kLeastWindows : 0))
                       : 2 * series.open_steps() < std::min(earlier.series->steps,
                                                            PlainForecasts::context(past.season()));
    }
    if (too_short) return SeriesUse::too_short;
    const auto was_stopped = [](const SeriesTarget& own) {
      return Outcome{own.status}.was_stopped();
    };
    const bool is_same =
        earlier.fingerprint == state.fingerprint && std::ranges::none_of(targets, was_stopped);
    return is_same && !options_.given.contains("epochs") ? SeriesUse::unchanged : SeriesUse::trains;
  }

  bool may_move_shared() {
    const Index given = std::ranges::count_if(summary_.groups(), [&](Index group) {
      return uses_[group] != SeriesUse::too_short &&
             model_.find(panel_.data().groups.id(group)) != nullptr;
    });
    const Index known = std::ssize(model_.groups);
    if (2 * given >= known || (!model_.mixing->pools && shared_.empty())) return true;
    doubts_.push_back(fmt::format(
        "the shared nets were kept as they were: only {} of their {} series were given, "
        "and they would forget the others",
        given, known));
    return false;
  }

  Findings describe(std::span<const GroupModel* const> groups) {
    using Test = std::function<bool(const SeriesTarget&)>;
    const auto note = [&](std::string_view before, const Test& holds, std::string_view after,
                          std::vector<std::string>& sentences) {
      const auto detail = [&](const GroupModel& group) -> std::optional<std::string> {
        std::vector<std::string> names;
        for (std::size_t t = 0; t < schema_.targets.size(); ++t) {
          if (holds(group.series->targets[t])) names.push_back(schema_.targets[t].name);
        }
        if (names.empty()) return std::nullopt;
        return schema_.targets.size() > 1 ? "the target " + quote_some(names, 5)
                                          : count_of(group.series->steps, "step");
      };
      note_groups(schema_, groups, before, detail, after, sentences);
    };
    const auto is = [](Status status) -> Test {
      return [status](const SeriesTarget& target) { return target.status == status; };
    };
    const auto any = [&](const Test& holds) {
      return std::ranges::any_of(groups, [&](const GroupModel* group) {
        return std::ranges::any_of(group->series->targets, holds);
      });
    };
    Findings found{{}, std::move(doubts_)};
    note("training diverged", is(Status::diverged),
         "; such a net is left out, or keeps its earlier weights. Try a lower --lr, or --clip 1",
         found.failures);
    note("too few steps for a net", is(Status::too_few_rows),
         "; the shipped mixing net stands in as a fallback", found.failures);
    note("training was stopped before all nets had begun", is(Status::not_started),
         "; the shipped mixing net stands in where there is none", found.failures);
    if (!any([](const SeriesTarget& target) { return !target.falls_back; }) &&
        (any(is(Status::diverged)) || any(is(Status::not_started))))
      fail("no net was trained: {}", fmt::join(found.failures, "; "));
    note(
        "no steps could be held out",
        [&](const SeriesTarget& target) {
          return expects_held_out_ && !target.falls_back && target.held_out == 0;
        },
        "; their scores and intervals come from their training steps, and flatter them",
        found.doubts);
    note("--max-time ended training", is(Status::out_of_time), "; --init continues from these nets",
         found.doubts);
    return found;
  }

  TrainedModel& model_;
  const Schema& schema_;
  const TrainOptions& options_;
  Engine& engine_;
  bool expects_held_out_;  ///< A fold is scored on the steps that follow it.
  Panel panel_;
  PanelSummary summary_;
  SeriesTrainer trainer_;
  std::vector<SeriesSplit> splits_;  ///< These three are by group.
  std::vector<SeriesUse> uses_;
  std::vector<std::string> wild_;
  std::optional<MixingTrainer> mixing_;
  Index steps_ = 0;
  std::vector<TypicalNet> own_nets_;
  std::vector<TypicalNet> shared_nets_;
  bool starts_afresh_ = false;
  std::deque<SharedTrainer> shared_;
  std::vector<std::string> doubts_;
};

PackedGroupTrainer remote_series_trainer(TrainedModel& model, const TrainOptions& options,
                                         Index fold) {
  return [trainer = SeriesTrainer(model, options, fold)](
             TaskContext& context, std::string_view rows, Stages stages, GroupModel& group) {
    Series series{group.id, {}};
    SeriesSplit split;
    unpack(rows, series, split);
    trainer.train(context, series, split, stages, group);
  };
}

}  // namespace

const ProblemType kSeriesProblem{
    choose_series_inputs,
    [](TrainedModel& model, const Dataset& data, const TrainOptions& options, const FoldView& fold,
       Engine& engine) -> std::unique_ptr<Problem> {
      return std::make_unique<SeriesProblem>(model, data, options, fold, engine);
    },
    remote_series_trainer};

}  // namespace shoal
