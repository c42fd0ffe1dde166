#include "api/apply/series_visitor.h"

#include <algorithm>

#include "api/input.h"
#include "base/examples.h"
#include "data/totals/total_rows.h"
#include "model/forecast/wild_report.h"

namespace shoal {
namespace {

std::string why_no_net(const SeriesTarget& trained_target, const Forecaster& forecaster) {
  const TargetHistory& past = forecaster.past();
  if (!forecaster.first_served())
    return fmt::format("it has no net: {}", kStatuses[trained_target.status]);
  return fmt::format("{} of history, and its net needs {}",
                     count_of(past.series().history - past.start(), "step"),
                     *forecaster.first_served() - past.start());
}

/// The steps by which shared nets can measure a series that is new to them.
Index steps_to_measure(const Ensemble& ensemble) {
  Index steps = 0;
  for (Index i = 0; i < std::ssize(ensemble.members); ++i)
    steps =
        std::max(steps, ensemble.member<SeriesMember>(i).least_steps(ensemble.transform.season));
  return steps;
}

}  // namespace

SeriesTarget target_for(const TrainedModel& model, const GroupModel* trained,
                        const TargetHistory& past, Index& first) {
  const Index history = past.series().history;
  SeriesTarget target = trained != nullptr ? trained->series->targets[past.target()]
                                           : SeriesTarget{Status::too_few_rows};
  const Ensemble& shared = model.shared[past.target()];
  if (!target.shared_scale && shared.is_trained() && !model.mixes()) {
    first = std::max(first, std::min(history, past.start() + steps_to_measure(shared)));
    target.shared_scale = SeriesScale::measure(model.schema, past, shared.transform, first);
  }
  if (model.mixing && target.combination.weights.empty()) {
    target.effects = model.mixing->effects_of(
        model.schema, {&past, std::clamp(first, past.start() + 1, history)});
    if (model.mixes()) target.status = Status::completed;
  }
  return target;
}

SeriesVisitor::SeriesVisitor(ModelInput& input, const Data* future, bool all_ids)
    : input_(input),
      schema_(input.model.schema),
      model_(input.model),
      groups_(input.data->groups.sorted()),
      future_(future != nullptr ? read_future(*future) : nullptr),
      panel_(*input.data, input.settings.training.gaps, std::nullopt, future_.get()) {
  if (!input.chosen) return;
  const auto is_other = [&](Index group) { return id_of(group) != *input.chosen; };
  if (std::ranges::all_of(groups_, is_other))
    fail("{} has no rows of the id {}", input.data->frame->source, quote(*input.chosen));
  if (!all_ids) std::erase_if(groups_, is_other);
}

std::unique_ptr<Dataset> SeriesVisitor::read_future(const Data& future) {
  future_schema_ = schema_;
  future_schema_.clock->weeks = input_.data->times->clock().weeks;
  std::erase_if(future_schema_.features,
                [](const Feature& feature) { return feature.timing != Timing::known; });
  for (const Feature& feature : future_schema_.features) {
    if (takes_differences(feature.transform))
      fail_usage(
          "the model takes differences of {}, which cannot span two files; in place of --future, "
          "add the rows ahead to the history, with an empty target",
          quote(feature.name));
  }
  CsvRequest request = input_.settings.csv_request();
  future_schema_.request_columns(Use::future, request);
  Meter meter;
  const auto frame = load_rows(future, request, input_.settings, nullptr, input_.engine.pool, meter,
                               input_.warnings);
  auto rows = std::make_unique<Dataset>(future_schema_, frame, input_.settings.reading(),
                                        Use::future, input_.warnings, input_.has_ids());
  if (rows->times->clock().weeks != future_schema_.clock->weeks) {
    fail(
        "{} numbers its weeks otherwise than {} does; add its rows to that file, with an empty "
        "target",
        frame->source, input_.data->frame->source);
  }
  if (!input_.data->has_totals()) return rows;
  return with_totals(*rows, input_.settings.reading(), Use::future, {}, input_.engine.pool);
}

void SeriesVisitor::for_each(const FirstOrigin& first_origin,
                             const std::function<void(const Visit&)>& visit,
                             const std::function<void(const Series&, Index group)>& on_series) {
  std::vector<Remarks> remarks(groups_.size());
  input_.engine.pool.for_each(std::ssize(groups_), [&](Index i) {
    const Index group = groups_[i];
    Series series = first_origin ? panel_.series(group) : panel_.series_to_forecast(group);
    series.id = id_of(group);
    const GroupModel* trained = model_.find(id_of(group));
    if (series.history == 0) {
      if (!on_series) remarks[i].no_forecast = "no row has a target";
      return;
    }
    if (on_series) on_series(series, group);
    if (trained == nullptr && !model_.serves_new_ids()) {
      (on_series ? remarks[i].fallback : remarks[i].no_forecast) = "training never saw it";
      if (!on_series) return;
    } else {
      remarks[i].is_known = true;
    }
    if (trained != nullptr)
      remarks[i].other_calendar =
          trained->series
              ->calendar_change(series.calendar.describe(schema_.clock->decimals), series.history)
              .value_or("");

    for (Index t = 0; t < std::ssize(schema_.targets); ++t) {
      const TargetHistory past = model_.history(series, t);
      if (past.start() == series.history) continue;
      if (remarks[i].wild.empty())
        remarks[i].wild = describe_wild(schema_, past, *input_.data->times);
      const Ensemble no_members;
      Index first = first_origin ? first_origin(series, trained) : series.history;
      const SeriesTarget trained_target = target_for(model_, trained, past, first);
      const Ensemble& members = trained != nullptr ? trained->ensembles[t] : no_members;
      const Forecaster forecaster = model_.forecaster(input_.engine.device, past, members,
                                                      trained_target, input_.settings.forecast);
      const bool still_constant =
          trained_target.status == Status::constant && past.is_constant(series.history);
      if (!forecaster.serves(series.history) && !still_constant && remarks[i].is_known)
        remarks[i].fallback = why_no_net(trained_target, forecaster);
      visit({group, trained, members, trained_target, forecaster,
             std::max(first, forecaster.first_origin())});
    }
  });
  report(remarks);
}

void SeriesVisitor::report(std::span<const Remarks> remarks) {
  const std::string& source = input_.data->frame->source;
  Examples none;
  Examples naive;
  Examples other;
  Examples wild;
  bool any_forecast = false;
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    const std::string_view id = id_of(groups_[i]);
    any_forecast |= remarks[i].is_known;
    if (!remarks[i].no_forecast.empty()) {
      none.add(id, remarks[i].no_forecast);
      rows_without_net += input_.data->groups.row_count(groups_[i]);
    }
    if (!remarks[i].fallback.empty()) naive.add(fallbacks.emplace_back(id), remarks[i].fallback);
    if (!remarks[i].wild.empty()) wild.add(id, remarks[i].wild);
    if (!remarks[i].other_calendar.empty()) other.add(id, remarks[i].other_calendar);
  }
  const bool ids = !schema_.by.empty();
  if (!none.empty() || !any_forecast) {
    std::string problem = fmt::format("{}: there is no forecast{}", source,
                                      !none.empty()    ? none.text(ids)
                                      : !naive.empty() ? naive.text(ids)
                                                       : ", since no row has a target");
    if (ids && !model_.serves_new_ids()) problem += "; train with --init to add new ids";
    if (!any_forecast && !input_.data->frame->whole) throw Error(problem);
    input_.warn_or_fail(problem);
  }
  if (!naive.empty())
    input_.warn_or_fail(fmt::format("{}: {} stands in{}", source,
                                    model_.mixing ? "the shipped mixing net" : "a naive forecast",
                                    naive.text(ids)));
  if (!wild.empty())
    input_.warnings.push_back(fmt::format("{}: {}", source, wild_warning(wild, ids)));
  if (!other.empty())
    input_.warnings.push_back(
        fmt::format("{}: the steps are not those of training{}", source, other.text(ids)));
}

}  // namespace shoal
