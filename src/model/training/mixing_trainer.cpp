#include "model/training/mixing_trainer.h"

#include <algorithm>
#include <utility>

#include "base/archive.h"
#include "base/random.h"
#include "data/totals/hierarchy.h"
#include "model/training/shared_fit.h"

namespace shoal {
namespace {

/// The steps of training follow the number of series, within these limits.
constexpr Index kFewestSteps = 600;
constexpr Index kMostSeries = 3000;
constexpr Index kRowsPerOrigin = 6;
/// So many origins are drawn for each step of training. If there are far fewer, so are the steps.
constexpr Index kOriginsPerStep = 24;
constexpr Index kLeastOriginsPerStep = 10;
/// With fewer, the shipped net is as good by itself.
constexpr Index kLeastSteps = 50;
/// Of the steps, for the nets that are scored. They then go on for as many as there are.
constexpr double kFirstStageShare = 0.4;

/// The first origin to learn from, for a series of so many steps.
Index first_origin(Index steps, Index season, Index reach) {
  return std::max({steps - reach, std::min(season + 3, steps / 2), Index{3}});
}

/// With the shipped net alone, and nothing learned.
Mixing new_mixing(const TrainedModel& model, const Series& typical, bool takes_part) {
  const Schema& schema = model.schema;
  Mixing mixing{.takes_part = takes_part, .pools = model.pooling != Pooling::none};
  for (Index t = 0; t < (schema.separate_targets ? 1 : std::ssize(schema.targets)); ++t) {
    mixing.fleets.emplace_back().cycles.cycles =
        LongCycle::of(typical.calendar, schema.targets[t].season, schema.clock->dated());
  }
  if (schema.clock->dated() && takes_part && mixing.pools)
    mixing.periods = choose_periods(typical.calendar, typical.history);
  mixing.nets.members = {
      std::make_shared<MixingNet>(MixingNet::Training::shipped, mixing.further_inputs(schema))};
  return mixing;
}

}  // namespace

MixingTrainer::MixingTrainer(TrainedModel& model, const Panel& panel, const PanelSummary& summary,
                             std::span<const SeriesSplit> splits, const TrainOptions& options,
                             Index fold, ThreadPool& pool)
    : model_(model),
      panel_(panel),
      summary_(summary),
      splits_(splits),
      options_(options),
      fold_(fold),
      pool_(pool),
      continues_(model.mixing.has_value()) {
  const Index targets = std::ssize(model.schema.targets);
  // Each target has its part of the sample.
  const Index all = std::ssize(summary.groups());
  const Origins groups = Origins::spread(0, all, ceil_div(kMostSeries, targets));
  for (Index i = 0; i < groups.count * targets; ++i)
    samples_.push_back({summary.groups()[groups[i / targets]], i % targets});
  if (!continues_) {
    // A model that began without mixing nets stays one of its own nets.
    model.mixing = new_mixing(model, panel.series(summary.typical(), 0),
                              model.groups.empty() && !options.chooses_nets);
  }
  arch_ = model.mixing->nets.member<MixingNet>().arch();
}

Index MixingTrainer::end_of(Index group, bool takes_all) const {
  return takes_all ? summary_.history(group) : splits_[group].boundary;
}

MixingTrainer::Amount MixingTrainer::amount(bool takes_all) const {
  const Schema& schema = model_.schema;
  if (!model_.mixes() || !model_.mixing->pools) return {};
  const Index most_steps = std::max<Index>(kFewestSteps, std::ssize(samples_));
  const Index season = schema.targets.front().season;
  // An origin's cost grows with the steps that it reads.
  const Index most = std::min<Index>(kOriginsPerStep * most_steps,
                                     30'000'000 / PlainForecasts::context(season) + 1);
  Amount amount{.reach = std::max({12 * schema.horizon, 2 * season, most / std::ssize(samples_)})};
  for (const Sample& sample : samples_) {
    const Index steps = end_of(sample.group, takes_all);
    amount.origins += std::max<Index>(0, steps - first_origin(steps, season, amount.reach));
  }
  if (amount.origins > most)
    amount.share = static_cast<double>(most) / static_cast<double>(amount.origins);
  amount.origins = std::min(amount.origins, most);
  const Index steps = std::min<Index>(most_steps, amount.origins / kLeastOriginsPerStep);
  amount.steps = steps < kLeastSteps ? 0 : steps;
  return amount;
}

std::vector<PlannedNets> MixingTrainer::plan() const {
  const Amount all = amount(true);
  if (all.steps == 0) return {};
  const Index rows = all.origins * kRowsPerOrigin;
  return {{arch_, config_, MixingNet::optimizer(0, MixingNet::kBatch, all.steps, rows), rows, rows,
           2 * model_.runs}};
}

double MixingTrainer::row_bytes() const {
  Index steps = 0;
  for (const Sample& sample :
       model_.mixing->pools ? std::span(samples_) : std::span<const Sample>())
    steps += summary_.history(sample.group);
  const Index row_floats = arch_.fields() - MixingRows::kHistoryInputs + 8;
  const Index floats =
      amount(true).origins * (MixingRows::kHistoryInputs + kRowsPerOrigin * row_floats) +
      steps * (20 + 4 * model_.schema.inputs());
  return sizeof(float) * static_cast<double>(floats);
}

std::vector<Effects> MixingTrainer::fit_fleets(std::span<const HistoryUntil> all) {
  std::vector<Effects> effects(all.size());
  for (Index t = 0; t < std::ssize(next_->fleets); ++t) {
    std::vector<HistoryUntil> members;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (next_->fleets.size() > 1 && all[i].past->target() != t) continue;
      members.push_back(all[i]);
      places.push_back(i);
    }
    auto [fleet, own] = fit_fleet_effects(model_.schema, members, next_->fleets[t].cycles.cycles,
                                          model_.schema.clock->dated(), pool_);
    next_->fleets[t] = std::move(fleet);
    for (std::size_t i = 0; i < own.size(); ++i) effects[places[i]] = std::move(own[i]);
  }
  return effects;
}

void MixingTrainer::draw_rows(std::span<const HistoryUntil> all, std::span<const Effects> effects,
                              const Amount& amount, std::uint64_t seed) {
  const Schema& schema = model_.schema;
  std::vector<MixingExamples> parts(all.size());
  pool_.for_each(std::ssize(all), [&](Index i) {
    const auto& [past, end] = all[i];
    RandomStream random(member_seed(derive_seed(seed, past->series().id), past->target()),
                        Draw::origins);
    const MixingSeries mixing(schema, *next_, *past, effects[i]);
    std::vector<MixingSeries::Step> steps;
    for (Index origin =
             past->start() + first_origin(end - past->start(), past->season(), amount.reach);
         origin < end; ++origin) {
      if (random.uniform() >= amount.share) continue;
      // One from each part of the horizon.
      const Index horizon = std::min(schema.horizon, end - origin);
      const Index parts = std::min(kRowsPerOrigin, horizon);
      for (Index part = 0; part < parts; ++part) {
        const double place =
            (static_cast<double>(part) + random.uniform()) / static_cast<double>(parts);
        const Index step = origin + static_cast<Index>(place * static_cast<double>(horizon));
        if (!std::isnan(past->counted_truth(step)) && !mixing.is_closed(step))
          steps.push_back({origin, step});
      }
    }
    mixing.add_examples(steps, random, parts[i]);
  });
  rows_ = {MixingExamples::joined(parts), MixingRows::Purpose::training};
}

void MixingTrainer::begin(TrainStage stage, std::vector<TaskBody>& jobs) {
  const bool takes_all = stage == kRefit;
  const bool holds_out = std::ranges::any_of(summary_.groups(), [&](Index group) {
    return splits_[group].boundary < summary_.history(group);
  });
  if (!model_.mixing->pools || (takes_all ? !continues_ && !holds_out : continues_)) return;
  next_ = model_.mixing;
  std::vector<std::optional<Series>> series(samples_.size());
  std::vector<std::optional<TargetHistory>> histories(samples_.size());
  pool_.for_each(std::ssize(samples_), [&](Index i) {
    const auto [group, target] = samples_[i];
    histories[i].emplace(model_.history(series[i].emplace(panel_.series(group, target)), target));
  });
  std::vector<HistoryUntil> all;
  std::vector<Sample> begun;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const Index end = end_of(samples_[i].group, takes_all);
    if (histories[i]->start() >= end) continue;
    all.push_back({&*histories[i], end});
    begun.push_back(samples_[i]);
  }
  const std::vector<Effects> effects = fit_fleets(all);
  for (std::size_t i = 0; i < begun.size(); ++i) effects_[begun[i]] = effects[i];
  if (!takes_all) model_.mixing->fleets = next_->fleets;

  const Amount found = amount(takes_all);
  if (found.steps == 0) return;
  draw_rows(all, effects, found, member_seed(options_.seed, stage));
  if (rows_.size() < MixingNet::kBatch) return;
  std::vector<MemberPtr>& members = next_->nets.members;
  if (members.size() == 1) {
    for (const auto training : {MixingNet::Training::tuned, MixingNet::Training::fresh})
      members.push_back(
          std::make_shared<MixingNet>(training, next_->further_inputs(model_.schema)));
  }
  for (std::size_t place = 1; place < members.size(); ++place) {
    const double share = !takes_all && holds_out ? kFirstStageShare : 1;
    const auto steps = static_cast<Index>(share * static_cast<double>(found.steps));
    jobs.emplace_back([=, this](TaskContext& context) {
      const auto net = copy_of(next_->nets.member<MixingNet>(static_cast<Index>(place)));
      net->fit(context, {rows_, steps, model_.runs, options_.seed, pack(fold_, takes_all)});
      next_->nets.members[place] = net;
    });
  }
}

void MixingTrainer::end() {
  if (next_) model_.mixing = std::exchange(next_, {});
  rows_ = MixingRows();
}

void MixingTrainer::fit_effects(TrainStage stage, std::span<const Index> trained,
                                std::span<GroupModel> groups) {
  const Schema& schema = model_.schema;
  const std::map<Sample, Effects> sampled = std::exchange(effects_, {});
  const auto has_cycles = [](const FleetEffects& fleet) { return !fleet.cycles.cycles.empty(); };
  if (known_places(schema).empty() && !schema.events &&
      std::ranges::none_of(model_.mixing->fleets, has_cycles))
    return;
  const Index targets = std::ssize(schema.targets);
  pool_.for_each(std::ssize(trained) * targets, [&](Index i) {
    const Index group = trained[i / targets];
    SeriesTarget& target = groups[group].series->targets[i % targets];
    if (stage == kFit && !target.combination.weights.empty()) return;
    if (const auto known = sampled.find({group, i % targets}); known != sampled.end()) {
      target.effects = known->second;
      return;
    }
    const Series series = panel_.series(group, i % targets);
    const TargetHistory past = model_.history(series, i % targets);
    if (const Index end = end_of(group, stage == kRefit); past.start() < end)
      target.effects = model_.mixing->effects_of(schema, {&past, end});
  });
}

void MixingTrainer::combine_sources(std::span<const Index> trained,
                                    std::span<GroupModel> groups) const {
  const std::size_t count = model_.mixing->fleets.size();
  // Each level of totals is a fleet of its own, or the largest would drown all other evidence on
  // the mean.
  const std::size_t columns = model_.schema.by.size();
  const auto fleet_of = [&](Index group, std::size_t t) {
    const Index level =
        panel_.data().is_total(group) ? summed_columns(groups[group].id, columns) : 0;
    return level * count + t % count;
  };
  std::vector<std::vector<const Evidence*>> evidence((1 + columns) * count);
  for (const Index group : model_.mixing->pools ? trained : trained.first(0)) {
    for (std::size_t t = 0; const SeriesTarget& target : groups[group].series->targets) {
      if (target.evidence && target.evidence->trials > 0)
        evidence[fleet_of(group, t)].push_back(&*target.evidence);
      ++t;
    }
  }
  const auto fleets = options_.follows != nullptr
                          ? options_.follows->evidence
                          : std::vector<FleetEvidence>(evidence.begin(), evidence.end());
  if (options_.records != nullptr) options_.records->evidence = fleets;
  pool_.for_each(std::ssize(trained), [&](Index i) {
    for (std::size_t t = 0; SeriesTarget & target : groups[trained[i]].series->targets) {
      const FleetEvidence& fleet = fleets[fleet_of(trained[i], t++)];
      if (!target.evidence) continue;
      target.combination = fleet.combination(*target.evidence);
      // The user's own nets are never left out.
      if (!model_.mixes()) target.combination.tolerances.clear();
      target.evidence.reset();
      target.intervals = {};
    }
  });
}

}  // namespace shoal
