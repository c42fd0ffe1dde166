// Forecaster and Combination, as nodes.

#include "model/export/onnx_combination.h"

#include <set>

#include "base/text.h"
#include "model/export/onnx_mixing.h"

namespace shoal::onnx {
namespace {

std::span<const std::string> stored_values(const TrainedModel& model, const std::string& option) {
  const auto found = model.options.find(option);
  return found == model.options.end() ? std::span<const std::string>() : found->second;
}

double stored_number(const std::string& text) {
  const std::optional<double> number = parse_double(text);
  if (!number) fail("the model has an option whose value {} is not a number", quote(text));
  return *number;
}

class CombinationNodes {
 public:
  CombinationNodes(const ForecastPlan& plan, const SeriesNodes& series, const Tensor& others,
                   const Tensor& lacks_dates_ahead)
      : plan_(plan),
        model_(plan.model),
        series_(series),
        others_(others),
        lacks_dates_ahead_(lacks_dates_ahead),
        closed_(plan.combines ? closed_steps(plan.target.effects, series) : Tensor{}) {
    if (!plan.runs_mixing()) return;
    const EffectNodes effects(model_.schema, series, plan.target.effects,
                              model_.mixing->fleet(plan.place).cycles);
    mixed_ = mixing_answers(model_.schema, *model_.mixing, series, effects);
    if (plan.needs_dates_ahead()) mixed_ = where(lacks_dates_ahead, kNoValue, mixed_);
    mixed_point_ = gather(mixed_, 1, {plan.combines_means ? mixture::kMean : mixture::kMedian});
  }

  [[nodiscard]] Tensor forecast() const {
    if (!plan_.combines) return bounded(of_window(plan_.own));
    Tensor values = with_quantiles(combined());
    if (closed_) values = where(column(slice(closed_, 0, -model_.schema.horizon)), 0, values);
    return bounded(model_.mixes() ? near_history(values) : values);
  }

 private:
  /// Beside mixing nets, theirs stands in where no member serves the history.
  [[nodiscard]] Tensor of_window(const WindowSources& sources) const {
    const Tensor size = length(series_.truths);
    const Tensor truths = closed_ && model_.mixes()
                              ? where(head(closed_, size), kNoValue, series_.truths)
                              : series_.truths;
    const WindowHistory history{truths, others_, series_.days, series_.shown_season,
                                plan_.target.was_negative || plan_.request.floor.has_value()};
    if (!model_.mixing) return window_forecast(model_.schema, sources, history);
    Tensor values = recursive_forecast(model_.schema, sources, history);
    if (sources.has_waves)
      values = where(both(lacks_dates_ahead_, less(end_of_known(truths), size)), kNoValue, values);
    return where(less(series_.origin - first_known(truths), sources.least_steps),
                 model_.mixes() ? Operand(mixed_point_) : kNoValue, values);
  }

  [[nodiscard]] Tensor source_point(int source) const {
    if (source == kMixingNets) return mixed_point_;
    if (source >= kFirstBaseline) return series_.baseline(source - kFirstBaseline);
    return of_window(source == kOwnNets ? plan_.own : plan_.shared);
  }

  [[nodiscard]] Tensor combined() const {
    if (!model_.mixes() && plan_.own.all.empty()) return mixed_point_;
    const Combination& combination = plan_.target.combination;
    const int first = model_.mixes() ? kMixingNets : kOwnNets;
    const Tensor otherwise = source_point(first);
    Tensor total = otherwise;
    for (int source = 0; source < kSources; ++source) {
      if (source == first || !plan_.uses(source) || (source == kMixingNets && !mixed_)) continue;
      const Tensor point = source_point(source);
      Tensor change = combination.weights[source] * (point - otherwise);
      if (!combination.tolerances.empty() && mixed_) {
        const Tensor width = gather(mixed_, 1, {mixture::kQuantiles - 1}) - gather(mixed_, 1, {0});
        const Tensor distance = 2 * abs(point - mixed_point_) / width;
        change = where(less(combination.tolerances[source], distance), 0, change);
      }
      total = total + change;
    }
    return total;
  }

  /// The point that was asked for, and the quantiles.
  [[nodiscard]] Tensor with_quantiles(const Tensor& point) const {
    if (!mixed_) return point;
    const Tensor mixed_median = gather(mixed_, 1, {mixture::kMedian});
    const Tensor skew =
        plan_.target.combination.skew * (gather(mixed_, 1, {mixture::kMean}) - mixed_median);
    const Tensor median = plan_.combines_means ? point - skew : point;
    Tensors columns{plan_.gives_mean == plan_.combines_means ? point
                    : plan_.gives_mean                       ? point + skew
                                                             : median};
    for (const QuantileLevel& level : plan_.levels) {
      // An offset is linear in the answer, so its values for single pulses are its weights.
      std::vector<double> weights;
      for (std::size_t i = 0; i < std::tuple_size_v<mixture::Answer>; ++i) {
        SourceForecasts pulse;
        pulse.mixed[i] = 1;
        weights.push_back(plan_.target.combination.spread * pulse.offset(level));
      }
      const Tensor quantile = mixed_median + sum((mixed_ - mixed_median) * weights, 1);
      const Tensor share = where(both(less(0, mixed_point_), negated(less(series_.low, 0))),
                                 clamp(quantile / mixed_point_, 0, 1), 1);
      columns.push_back(quantile + share * (point - mixed_point_));
    }
    return concat(columns, 1);
  }

  [[nodiscard]] Tensor near_history(const Tensor& values) const {
    const Tensor extent = at_least(series_.high, 0) - at_most(series_.low, 0);
    const Tensor lengths =
        column(range(values, model_.schema.horizon) + 1) / (series_.origin - series_.start);
    const Tensor room = kFarthestExtents * extent * at_least(lengths, 1);
    return clamp(values, series_.low - room, series_.high + room);
  }

  [[nodiscard]] Tensor bounded(Tensor values) const {
    if (plan_.request.floor || plan_.target.was_negative) {
      values = at_least(values, plan_.request.floor.value_or(-Packed::kLargest));
    } else {
      values =
          where(less(series_.low, 0), at_least(values, -Packed::kLargest), at_least(values, 0));
    }
    if (model_.mixing) {
      const Tensor highs =
          flat(running_max(column(known_or(head(series_.truths, series_.origin), series_.low)), 1));
      const Tensor rises = count(less(at(highs, range(length(highs)) - 1), highs), 0);
      const Tensor is_total =
          negated(either(either(slice(series_.has_fallen(), 0, -1),
                                less(rises, TargetHistory::kRunningTotalRises)),
                         less(series_.origin - series_.start, TargetHistory::kRunningTotalSteps)));
      values =
          where(is_total, running_max(at_least(values, series_.high), 1 + std::ssize(plan_.levels)),
                values);
    }
    const std::optional<double> whole = model_.schema.targets[plan_.place].whole;
    if (whole && !plan_.request.ceiling)
      values = where(less(*whole, series_.high), values, at_most(values, *whole));
    return at_most(values, plan_.request.ceiling.value_or(Packed::kLargest));
  }

  const ForecastPlan& plan_;
  const TrainedModel& model_;
  const SeriesNodes& series_;
  Tensor others_;
  Tensor lacks_dates_ahead_;
  Tensor closed_;  ///< These three may be empty.
  Tensor mixed_;
  Tensor mixed_point_;
};

}  // namespace

ForecastPlan::ForecastPlan(const TrainedModel& model, const GroupModel& group, Index place)
    : model(model),
      place(place),
      target(group.series->targets[place]),
      combines(model.mixing && target.intervals.grid.empty()) {
  for (const std::string& text : stored_values(model, "point")) request.point = kPoints.parse(text);
  for (const std::string& text : stored_values(model, "floor")) request.floor = stored_number(text);
  for (const std::string& text : stored_values(model, "ceiling"))
    request.ceiling = stored_number(text);
  std::set<double> shares;
  for (const std::string& text : stored_values(model, "quantiles"))
    shares.insert(stored_number(text));
  if (combines) levels = std::vector<QuantileLevel>(shares.begin(), shares.end());

  own.add(group.ensembles[place], target.own_scale);
  (model.mixes() ? shared : own).add(model.shared[place], target.shared_scale);
  combines_means = !model.mixes() && own.aims_at_mean;
  gives_mean = request.point ? request.point == Point::mean : combines_means;
}

Index ForecastPlan::steps_needed() const {
  // In these two cases, forecast would fit the series' scale or its effects anew to each history.
  if (!model.mixes() && !target.shared_scale && model.shared[place].is_trained()) return 0;
  if (combines && target.combination.weights.empty()) {
    const FleetCycles& fleet = model.mixing->fleet(place).cycles;
    if (!known_places(model.schema).empty() || !fleet.cycles.empty()) return 0;
  }
  if (combines && (model.mixes() || own.all.empty())) return 1;
  return model.mixing && !own.all.empty() ? own.least_steps : own.steps;
}

bool ForecastPlan::uses(int source) const {
  if (source == kOwnNets && own.all.empty()) return false;
  if (source == kSharedNets && shared.all.empty()) return false;
  if (source == (combines && model.mixes() ? kMixingNets : kOwnNets)) return true;
  const std::vector<double>& weights = target.combination.weights;
  return combines && !weights.empty() && weights[source] != 0;
}

bool ForecastPlan::runs_mixing() const {
  return combines &&
         (model.mixes() || !levels.empty() || gives_mean != combines_means || own.all.empty());
}

bool ForecastPlan::needs_dates_ahead() const {
  return runs_mixing() && model.schema.clock->dated() &&
         (!model.mixing->periods.empty() || has_cycle_effects(target.effects));
}

Tensor forecast_ahead(const ForecastPlan& plan, const SeriesNodes& series, const Tensor& others,
                      const Tensor& lacks_dates_ahead) {
  return CombinationNodes(plan, series, others, lacks_dates_ahead).forecast();
}

}  // namespace shoal::onnx
