// Series to forecast as a Problem.

#include <algorithm>
#include <deque>

#include "base/append.h"
#include "base/archive.h"
#include "base/examples.h"
#include "model/forecast/wild_report.h"
#include "model/training/mixing_trainer.h"
#include "model/training/series_findings.h"
#include "model/training/series_inputs.h"
#include "model/training/shared_fit.h"
#include "model/training/shared_trainer.h"
#include "model/training/window_choice.h"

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
        windows_(model, options, summary_),
        splits_(panel_.size()),
        uses_(panel_.size()),
        wild_(panel_.size()) {
    if (model.groups.empty() && !follows()) summary_.complete(model.schema, options, doubts_);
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
    if (schema_.horizon > std::max<Index>(longest, 1000) && !follows())
      fail(
          "--horizon {} is longer than every series (the longest has {}), so no net could learn it",
          schema_.horizon, count_of(longest, "step"));
    mixing_.emplace(model, panel_, summary_, splits_, options, fold.number, engine.pool);
    if (model.pooling != Pooling::shared) own_nets_ = typical_nets(Role::own);
    if (windows_.has_shared_nets() && !follows()) shared_nets_ = typical_nets(Role::shared);
    starts_afresh_ = drop_incomplete_shared();
  }

  [[nodiscard]] std::vector<PlannedNets> plan(Index group) const override {
    return planned(own_nets_, Role::own,
                   windows_.has_own_nets(group) ? summary_.history(group) : 0);
  }
  [[nodiscard]] std::vector<PlannedNets> plan_shared() const override {
    if (follows()) return {};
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
                      .has_own_nets = windows_.has_own_nets(group),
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
    if (trained().empty()) return jobs;
    if (follows()) {
      if (stage == kFit) mixing_->fit_effects(stage, trained(), groups);
      // With a job to wait for, the series are finished with the refitted members.
      if (stage == kRefit && options_.follows->refits) jobs.emplace_back([](TaskContext&) {});
      return jobs;
    }
    for (Index t = 0;
         t < std::ssize(schema_.targets) && stage == kFit && windows_.has_shared_nets(); ++t)
      shared_.emplace_back(model_, trainer_, panel_, summary_, splits_, options_, t, engine_.pool);
    if (stage == kRefit && !may_move_shared()) {
      shared_.clear();
      return jobs;
    }
    mixing_->begin(stage, jobs);
    if (stage == kFit) mixing_->fit_effects(stage, trained(), groups);
    for (SharedTrainer& shared : shared_) shared.begin(stage, groups, jobs);
    if (options_.records != nullptr && stage == kRefit) record_shared(!jobs.empty());
    return jobs;
  }

  void end_shared(TrainStage stage, std::span<GroupModel> groups, JobControl& control) override {
    for (SharedTrainer& shared : shared_) shared.end(groups, engine_.device, control);
    if (follows()) follow_shared(stage, groups);
    mixing_->end();
    if (stage == kRefit) {
      mixing_->fit_effects(stage, trained(), groups);
      mixing_->combine_sources(trained(), groups);
    }
    if (stage != kFit || shared_.empty()) return;
    // A series that is new to the shared members of --init.
    engine_.pool.for_each(panel_.size(), [&](Index group) {
      for (Index t = 0; t < std::ssize(schema_.targets) && uses_[group] == SeriesUse::trains; ++t) {
        std::optional<SeriesScale>& scale = groups[group].series->targets[t].shared_scale;
        if (scale || !model_.shared[t].is_trained()) continue;
        const Series series = panel_.series(group, t);
        trainer_.update_scale(trainer_.history(model_.history(series, t), groups[group]),
                              model_.shared[t].transform, splits_[group].boundary, scale);
      }
    });
  }

  Findings conclude(std::span<GroupModel> groups) override {
    std::vector<const GroupModel*> all;
    std::vector<std::string> kept;
    Examples changed;
    Examples unscored;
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
      if (uses_[group] == SeriesUse::trains && splits_[group].boundary == summary_.history(group) &&
          std::ranges::any_of(own.series->targets, &SeriesTarget::held_out))
        unscored.add(own.id, count_of(own.series->steps, "step"));
    }
    const bool ids = !schema_.by.empty();
    if (!wild.empty()) doubts_.push_back(wild_warning(wild, ids));
    if (!changed.empty())
      doubts_.push_back(fmt::format(
          "the steps are not those that --init trained on{}; train without it", changed.text(ids)));
    if (!unscored.empty())
      doubts_.push_back(fmt::format(
          "there was no new step to score the further training on{}; the scores and intervals are "
          "still those of the model of --init. To measure them anew, train without it",
          unscored.text(ids)));
    if (!kept.empty()) {
      doubts_.push_back(fmt::format(
          "the nets from --init were kept as they were{}, with too few rows to train on; "
          "give each series' earlier rows along with its new ones",
          ids ? " for " + quote_some(kept, 5) : ""));
    }
    return series_findings(schema_, all, expects_held_out_, std::move(doubts_));
  }

 private:
  enum class SeriesUse { trains, unchanged, too_short };

  /// What a target and a point of the sweep would train on a series of middle length.
  struct TypicalNet {
    Architecture arch;
    const Candidate* candidate;
  };

  [[nodiscard]] bool follows() const { return options_.follows != nullptr; }

  /// While the model has the shared members that the series are scored with.
  void record_shared(bool refits) const {
    SharedFit& fit = *options_.records;
    fit.scored_steps = scored_steps();
    fit.has_shared_nets = windows_.has_shared_nets();
    fit.refits = refits;
    fit.scored = SharedFit::Members::of(model_);
  }

  /// Does to the series and the model what training the shared members would have done.
  void follow_shared(TrainStage stage, std::span<GroupModel> groups) {
    const SharedFit& fit = *options_.follows;
    const bool is_refit = stage == kRefit;
    const Index targets = std::ssize(schema_.targets);
    const bool scales = fit.has_shared_nets && (!is_refit || fit.refits);
    engine_.pool.for_each(scales ? std::ssize(summary_.groups()) * targets : 0, [&](Index i) {
      const Index group = summary_.groups()[i / targets];
      const Index t = i % targets;
      std::optional<SeriesScale>& scale = groups[group].series->targets[t].shared_scale;
      if (model_.shared[t].members.empty()) scale.reset();
      const Series series = panel_.series(group, t);
      trainer_.update_scale(trainer_.history(model_.history(series, t), groups[group]),
                            (is_refit ? fit.refitted.shared : model_.shared)[t].transform,
                            is_refit ? series.history : splits_[group].boundary, scale);
    });
    if (is_refit) fit.refitted.give_to(model_);
  }

  /// The groups that are, by id.
  [[nodiscard]] std::vector<Index> trained() const {
    std::vector<Index> groups = summary_.all_groups();
    std::erase_if(groups, [&](Index group) { return uses_[group] != SeriesUse::trains; });
    return groups;
  }

  /// A large fleet shares its evidence, so each series needs less of its own.
  [[nodiscard]] Index scored_steps() const {
    if (follows()) return options_.follows->scored_steps;
    return model_.pooling == Pooling::none ? 600 : 150 + 4000 / std::ssize(summary_.groups());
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
        2 * summary_.all_groups().size() < model_.groups.size())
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
      const TargetHistory past = trainer_.history(model_.history(series, t), state);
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
    const bool has_news = options_.given.contains("epochs") || options_.given.contains("events");
    return is_same && !has_news ? SeriesUse::unchanged : SeriesUse::trains;
  }

  bool may_move_shared() {
    const Index given = std::ranges::count_if(summary_.all_groups(), [&](Index group) {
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

  TrainedModel& model_;
  const Schema& schema_;
  const TrainOptions& options_;
  Engine& engine_;
  bool expects_held_out_;  ///< A fold is scored on the steps that follow it.
  Panel panel_;
  PanelSummary summary_;
  SeriesTrainer trainer_;
  WindowChoice windows_;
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
