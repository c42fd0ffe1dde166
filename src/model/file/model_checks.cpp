#include "model/file/model_checks.h"

#include <algorithm>

#include "base/limits.h"
#include "model/core/file_checks.h"

namespace shoal {
namespace {

void require(bool holds) {
  if (!holds) fail("its nets do not suit its columns");
}

/// A member that was just loaded has no other owner.
template <class Interface>
Interface& loaded(const MemberPtr& member) {
  const auto* own = dynamic_cast<const Interface*>(member.get());
  require(own != nullptr);
  return const_cast<Interface&>(*own);
}

void check_table_score(const Schema& schema, const TableInfo& table) {
  const Scaling& scaling = table.scaling;
  require(std::ssize(scaling.inputs) == schema.dense_inputs() &&
          scaling.targets.size() == schema.targets.size() &&
          std::ssize(scaling.baseline) == schema.baseline_values() &&
          table.score.targets.size() == schema.targets.size());
  const auto is_one_hot = [&](Index place) {
    return place >= -1 && place < schema.inputs() - schema.dense_inputs();
  };
  require((scaling.commonest.empty() ||
           std::ssize(scaling.commonest) ==
               std::ranges::count(schema.features, FeatureKind::category, &Feature::kind)) &&
          std::ranges::all_of(scaling.commonest, is_one_hot));
  const auto suit = [&](const std::vector<Bounds>& all, std::size_t count) {
    return all.size() == (schema.is_robust ? count : 0) &&
           std::ranges::all_of(all, [](const Bounds& own) { return own.low <= own.high; });
  };
  require(suit(scaling.input_bounds, scaling.inputs.size()) &&
          suit(scaling.target_bounds, scaling.targets.size()));
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const Index classes = std::ssize(schema.targets[t].classes);
    const MetricSums& sums = table.score.targets[t];
    require(sums.classes.empty() || std::ssize(sums.classes) == classes);
    check_counts({sums.against_baseline.rows, sums.against_linear.rows});
    for (const auto& [pair, rows] : sums.confusion) {
      if (std::min(pair.first, pair.second) < 0 || std::max(pair.first, pair.second) >= classes)
        fail("it counts a class that it lacks");
      check_counts({rows});
    }
  }
  require(table.errors.empty() ||
          (has_error_quantiles(schema) && table.errors.size() == schema.targets.size() &&
           std::ranges::all_of(table.errors, &ErrorQuantiles::is_valid)));
  if (schema.task != Task::ctc) return;
  const double label = scaling.baseline[0];
  const double rate = scaling.baseline[1];
  const auto outputs = static_cast<double>(schema.targets.front().outputs());
  if (const bool sound = label >= 1 && label < outputs && rate >= 0 && rate < 2; !sound)
    fail("its baseline does not suit its tokens");
}

void restore_table_group(const TrainedModel& model, const GroupModel& group) {
  require(group.table && !group.series && group.ensembles.size() == 1 &&
          group.ensembles.front().members.size() == 1);
  const TableInfo& table = *group.table;
  check_counts({table.training_rows, table.validation_rows, table.folds, table.score.rows});
  if (table.variant < 0 || table.variant >= std::ssize(model.variants))
    fail("it has an unknown variant");
  auto& member = loaded<TableMember>(group.ensembles.front().members.front());
  const TableMember& variant = model.variants[table.variant].member();
  require(member.kind() == variant.kind());
  member.restore(model.schema, &variant);
  member.check_runs(model.runs);
  if (member.is_trained()) return check_table_score(model.schema, table);
  require(table.score.targets.empty() && table.score.rows == 0);
}

void check_scale(const Schema& schema, const std::optional<SeriesScale>& scale) {
  if (!scale) return;
  require(std::ssize(scale->inputs) == schema.inputs() + schema.other_targets());
  const std::size_t known = known_places(schema).size();
  require(scale->effects.empty() || scale->effects.size() == known);
  require((scale->known_lows.empty() || scale->known_lows.size() == known) &&
          std::ranges::equal(scale->known_lows, scale->known_highs, std::less_equal()));
}

bool is_long_cycle(const LongCycle& cycle) {
  const auto within = [](Index value, Index least, Index most) {
    return value >= least && value <= most;
  };
  return (cycle.months > 0 ? cycle.months <= 12 : cycle.ticks > 0) && within(cycle.reach, 1, 400) &&
         within(cycle.slow_seasons, 0, 400) && within(cycle.most, 1, LongCycle::kMostEarlier) &&
         cycle.least >= 1;
}

void check_mixing(const Schema& schema, const Mixing& mixing) {
  require(schema.forecasts() &&
          mixing.fleets.size() == (schema.separate_targets ? 1 : schema.targets.size()));
  const std::size_t known = mixing.pools ? known_places(schema).size() : 0;
  for (const FleetEffects& fleet : mixing.fleets) {
    const auto& [cycles, times, departures] = fleet.cycles;
    const auto has = [](const CoefficientPrior& prior, std::size_t count) {
      return prior.means.size() == count && prior.variances.size() == count;
    };
    require(fleet.inputs.size() == known && has(fleet.by_input, Effects::kPerInput * known) &&
            has(fleet.events.by_term, fleet.events.terms.size()) &&
            std::ranges::is_sorted(fleet.events.events) &&
            has(fleet.by_cycle, mixing.pools ? 2 * cycles.size() : 0) &&
            departures.size() == times.size() * cycles.size() && std::ranges::is_sorted(times) &&
            std::ranges::all_of(cycles, is_long_cycle) &&
            (schema.clock->dated() ||
             std::ranges::count(cycles, 0, &LongCycle::months) == std::ssize(cycles)));
  }
  for (const MemberPtr& member : mixing.nets.members)
    loaded<MixingNet>(member).check(mixing.further_inputs(schema));
}

void check_combined(const TrainedModel& model, Index place, const SeriesTarget& target) {
  const Effects& effects = target.effects;
  const std::size_t cycles = model.mixing ? model.mixing->fleet(place).cycles.cycles.size() : 0;
  require((effects.inputs.empty() || effects.inputs.size() == known_places(model.schema).size()) &&
          effects.by_input.size() == Effects::kPerInput * effects.inputs.size() &&
          effects.events.effects.size() == effects.events.terms.size() &&
          std::ranges::is_sorted(effects.events.terms) &&
          std::ranges::is_sorted(effects.events.closing) &&
          (effects.by_cycle.empty() || effects.by_cycle.size() == 2 * cycles));
  for (const auto* values : {&target.combination.weights, &target.combination.tolerances})
    require(values->empty() || values->size() == kSources);
  require(target.score.sources > kNaive && target.score.sources <= kForecastSources &&
          (!target.evidence || target.evidence->is_whole()));
}

void check_series_ensemble(const Schema& schema, const Ensemble& ensemble) {
  const SeriesTransform& transform = ensemble.transform;
  require(transform.season >= 1 &&
          (transform.fixed.empty() || std::ssize(transform.fixed) == schema.inputs()));
  for (const MemberPtr& member : ensemble.members) {
    require(!member->runs.empty());
    loaded<SeriesMember>(member).check(schema, transform);
  }
}

void check_series_group(const TrainedModel& model, const GroupModel& group) {
  const Schema& schema = model.schema;
  const std::size_t targets = schema.targets.size();
  require(group.series && !group.table && group.series->targets.size() == targets &&
          group.ensembles.size() == targets);
  check_counts({group.series->steps, group.series->absent});
  require(printable(group.series->calendar) == group.series->calendar);
  for (std::size_t t = 0; t < targets; ++t) {
    const SeriesTarget& target = group.series->targets[t];
    check_counts({target.held_out, target.score.points});
    check_series_ensemble(schema, group.ensembles[t]);
    check_combined(model, static_cast<Index>(t), target);
    check_scale(schema, target.own_scale);
    check_scale(schema, target.shared_scale);
    require(group.ensembles[t].members.empty() || target.own_scale);
    const Intervals& intervals = target.intervals;
    require(intervals.grid.empty() || (std::ssize(intervals.grid) == Intervals::kGridPoints &&
                                       std::ssize(intervals.widths) == schema.horizon));
  }
}

}  // namespace

void restore_group(const TrainedModel& model, GroupModel& group) {
  model.schema.forecasts() ? check_series_group(model, group) : restore_table_group(model, group);
}

void restore_model(TrainedModel& model) {
  const Schema& schema = model.schema;
  if (model.runs < 1) fail("it has no nets");
  require(!schema.is_robust || schema.has_plain_rows());
  if (model.runs > kMostMembers)
    fail("its ensemble is beyond the limit of {} members", kMostMembers);
  if (schema.forecasts()) {
    require(schema.horizon <= kMostSteps && model.variants.empty() &&
            model.shared.size() == schema.targets.size());
  } else {
    require(model.shared.empty());
  }
  for (const Ensemble& shared : model.shared) check_series_ensemble(schema, shared);
  if (model.mixing) check_mixing(schema, *model.mixing);

  // Each architecture lists its targets and its held weights, which the file may have only once.
  constexpr Index kMostRepeated = 100'000'000;
  for (const Variant& variant : model.variants) {
    auto& member = loaded<TableMember>(variant.untrained);
    require(member.kind() == model.variants.front().untrained->kind() && member.runs.empty() &&
            !member.is_trained());
    member.restore(schema, nullptr);
    const Architecture& arch = member.arch();
    if ((std::ssize(model.variants) - 1) * (arch.targets() + std::ssize(arch.held)) > kMostRepeated)
      fail("its variants times its targets are beyond the limit of {}", kMostRepeated);
  }
  for (GroupModel& group : model.groups) restore_group(model, group);
  if (std::ranges::adjacent_find(model.groups, std::greater_equal(), &GroupModel::id) !=
      model.groups.end())
    fail("its ids are out of order");
}

}  // namespace shoal
