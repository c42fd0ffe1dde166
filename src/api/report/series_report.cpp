#include "api/report/series_report.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "api/options/settings.h"
#include "api/report/columns_report.h"
#include "api/report/level_scores.h"

namespace shoal {
namespace {

/// The texts that `counts` has most of, as "text" or "text (3), other (2)".
std::string most_common(const std::map<std::string, Index>& counts, std::size_t most,
                        std::string_view between) {
  if (counts.size() == 1) return counts.begin()->first;
  std::vector<std::pair<std::string, Index>> order(counts.begin(), counts.end());
  std::ranges::stable_sort(order, std::greater(), &std::pair<std::string, Index>::second);
  std::vector<std::string> parts;
  for (const auto& [text, count] : std::span(order).first(std::min(most, order.size())))
    parts.push_back(fmt::format("{} ({} series)", text, count));
  if (order.size() > most) parts.push_back(fmt::format("and {} more kinds", order.size() - most));
  return fmt::format("{}", fmt::join(parts, between));
}

/// Calls visit(its summary, the member) for each.
template <class Visit>
void for_each_member(const Schema& schema, const Ensemble& ensemble, const Visit& visit) {
  for (Index i = 0; i < std::ssize(ensemble.members); ++i)
    visit(ensemble.member<SeriesMember>(i).summary(schema, ensemble.transform),
          *ensemble.members[i]);
}

/// Counts each member under `prefix` and its description.
void count_members(const Schema& schema, const Ensemble& ensemble, const std::string& prefix,
                   std::map<std::string, Index>& counts) {
  for_each_member(schema, ensemble, [&](const MemberSummary& own, const Member& /*member*/) {
    std::string text =
        fmt::format("{}{} ({}), {} lags, {} loss", prefix, own.shape, own.layers,
                    schema.all_lags ? "all" : std::to_string(own.lags), kLosses[own.loss]);
    if (ensemble.transform.transform != Transform::none)
      text += fmt::format(", on the {}", kTransforms[ensemble.transform.transform]);
    if (!ensemble.point.empty())
      text += ", chosen by the sweep: " + printable(point_label(ensemble.point));
    ++counts[text];
  });
}

/// `ensembles` has one for each target.
Json members_json(const Schema& schema, std::span<const Ensemble> ensembles, bool with_curves) {
  Json all = Json::array();
  for (std::size_t t = 0; t < ensembles.size(); ++t) {
    for_each_member(schema, ensembles[t], [&](const MemberSummary& own, const Member& member) {
      for (const Outcome& run : member.runs) {
        all.emplace_back(run_json(run, with_curves))
            .update(Json{{"target", schema.targets[t].name},
                         {"net", own.layers},
                         {"shape", own.shape},
                         {"lags", schema.all_lags ? Json("all") : Json(own.lags)},
                         {"loss", kLosses[own.loss]},
                         {"transform", kTransforms[ensembles[t].transform.transform]},
                         {"sweep", point_label(ensembles[t].point)}});
      }
    });
  }
  return all;
}

/// Calls visit(the member) for each mixing net that takes part in the forecasts.
template <class Visit>
void for_each_mixing_net(const TrainedModel& model, const Visit& visit) {
  for (Index i = 0; model.mixes() && i < std::ssize(model.mixing->nets.members); ++i)
    visit(model.mixing->nets.member<MixingNet>(i));
}

std::string mixing_text(const TrainedModel& model) {
  std::vector<std::string_view> trainings;
  std::string shape;
  for_each_mixing_net(model, [&](const MixingNet& net) {
    trainings.push_back(MixingNet::kTrainings[net.training()]);
    shape = net.summary().shape;
  });
  if (trainings.empty()) return "";
  return fmt::format("  {} ({}): {}\n", count_of(std::ssize(trainings), "mixing net"),
                     fmt::join(trainings, ", "), shape);
}

Json mixing_json(const TrainedModel& model, bool with_curves) {
  Json all = Json::array();
  for_each_mixing_net(model, [&](const MixingNet& net) {
    const MemberSummary own = net.summary();
    for (const Outcome& run : net.runs) {
      all.emplace_back(run_json(run, with_curves))
          .update(Json{{"training", MixingNet::kTrainings[net.training()]},
                       {"net", own.layers},
                       {"shape", own.shape}});
    }
  });
  return all;
}

/// Each source's mean weight in the forecasts of these series, if it has any. The largest is first.
std::vector<std::pair<std::string_view, double>> mean_weights(const TrainedModel& model,
                                                              std::span<const GroupModel> series) {
  const std::array<std::string_view, kFirstBaseline> nets{"mixing nets", "own nets", "shared nets"};
  SourceValues sums{};
  double total = 0;
  for (const GroupModel& group : model.mixes() ? series : series.first(0)) {
    for (const SeriesTarget& target : group.series->targets) {
      const std::vector<double>& weights = target.combination.weights;
      for (std::size_t i = 0; i < weights.size() && !target.falls_back; ++i) {
        sums[i] += weights[i];
        total += weights[i];
      }
    }
  }
  std::vector<std::pair<std::string_view, double>> all;
  for (int i = 0; i < kSources; ++i) {
    if (sums[i] > 0)
      all.emplace_back(i < kFirstBaseline
                           ? nets[i]
                           : name_of(static_cast<ForecastSource>(kNaive + i - kFirstBaseline)),
                       sums[i] / total);
  }
  std::ranges::stable_sort(all, std::greater(), &std::pair<std::string_view, double>::second);
  return all;
}

std::string weights_text(const TrainedModel& model, std::span<const GroupModel> series) {
  const auto weights = mean_weights(model, series);
  std::vector<std::string> parts;
  for (const auto& [name, weight] : weights) {
    if (weight >= 0.005) parts.push_back(fmt::format("{} {:.0f}%", name, 100 * weight));
  }
  if (parts.empty() || (parts.size() == 1 && weights.front().first.ends_with("nets"))) return "";
  return fmt::format("  weights in the forecast: {}\n", fmt::join(parts, ", "));
}

std::map<Status, Index> count_targets(std::span<const GroupModel> series) {
  std::map<Status, Index> counts;
  for (const GroupModel& group : series) {
    for (const SeriesTarget& result : group.series->targets) ++counts[result.status];
  }
  return counts;
}

}  // namespace

SeriesEvaluation training_scores(const TrainedModel& model, std::span<const GroupModel> series,
                                 bool with_curves) {
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(series, [&](const GroupModel& group) {
      return std::ranges::any_of(group.series->targets, holds);
    });
  };
  SeriesEvaluation scores;
  scores.in_sample =
      any([](const SeriesTarget& result) { return !result.falls_back; }) &&
      !any([](const SeriesTarget& result) { return !result.falls_back && result.held_out > 0; });
  for (const GroupModel& group : series) {
    for (Index t = 0; t < std::ssize(group.series->targets); ++t) {
      const SeriesTarget& result = group.series->targets[t];
      scores.targets.emplace_back(result_of(group, t, with_curves)).counts =
          scores.in_sample || result.falls_back || result.held_out > 0;
    }
  }
  if (Settings(model.options).totals) mark_totals(model.schema, scores);
  return scores;
}

std::string scores_heading(const Schema& schema, const SeriesEvaluation& scores) {
  return fmt::format("Scores on {}, {}", scores.extent(schema),
                     scores.in_sample
                         ? "in the training rows (none were held out, so they flatter the model)"
                         : "in the latest rows, which were held out");
}

std::string calendars_text(std::span<const GroupModel> series) {
  std::map<std::string, Index> counts;
  for (const GroupModel& group : series) {
    if (group.series->steps > 0) ++counts[group.series->calendar];
  }
  return most_common(counts, 2, ", ");
}

Index count_nets(const TrainedModel& model, std::span<const GroupModel> series) {
  Index nets = 0;
  for (const Ensemble& shared : model.shared) nets += std::ssize(shared.members);
  for (const GroupModel& group : series) {
    for (const Ensemble& own : group.ensembles) nets += std::ssize(own.members);
  }
  nets *= model.runs;
  for_each_mixing_net(model, [&](const MixingNet& net) { nets += std::ssize(net.runs); });
  return nets;
}

namespace {

std::string series_summary(const TrainedModel& model, std::span<const GroupModel> series) {
  const Schema& schema = model.schema;

  std::string text = fmt::format("{}\n{} for {} series, {} ahead; {}\n", columns_text(schema),
                                 count_of(count_nets(model, series), "net"), series.size(),
                                 count_of(schema.horizon, "step"), calendars_text(series));
  text += mixing_text(model);
  std::map<std::string, Index> shared;
  for (const Ensemble& own : model.shared) count_members(schema, own, "", shared);
  for (const auto& [kind, count] : shared) text += fmt::format("  {} shared: {}\n", count, kind);
  std::map<std::string, Index> kinds;
  for (const GroupModel& group : series) {
    for (const Ensemble& own : group.ensembles) count_members(schema, own, "own: ", kinds);
  }
  if (!kinds.empty()) text += fmt::format("  {}\n", most_common(kinds, 3, "\n  "));
  text += weights_text(model, series);
  const SeriesEvaluation scores = training_scores(model, series);
  const Index fallbacks = std::ranges::count(scores.targets, true, &TargetResult::falls_back);
  text += fmt::format("  {}{}\n", statuses_text(count_targets(series)),
                      fallbacks > 0
                          ? fmt::format("; {} with the {} as a fallback", fallbacks,
                                        model.mixing ? "shipped mixing net" : "naive forecast")
                          : "");
  return text +
         fmt::format("\n{}{}\n{}", scores_heading(schema, scores),
                     model.options.contains("sweep") ? " (they also chose from the sweep)" : "",
                     series_scores_text(schema, scores));
}

Json series_json(const TrainedModel& model, std::span<const GroupModel> series, bool with_curves) {
  const Schema& schema = model.schema;
  const SeriesEvaluation scores = training_scores(model, series);
  Json json{{"task", kTasks[schema.task]},
            {"horizon", schema.horizon},
            {"pooling", kPoolings[model.pooling]},
            {"scored_on", scores.in_sample ? "training" : "validation"},
            {"nets", count_nets(model, series)}};
  json["statuses"] = statuses_json(count_targets(series));
  json["schema"] = schema_to_json(schema);
  json["options"] = model.options;
  json["mixing"] = mixing_json(model, with_curves);
  const auto weights_json = [&](std::span<const GroupModel> some) {
    Json weights = Json::object();
    for (const auto& [name, weight] : mean_weights(model, some)) {
      std::string key(name);
      std::ranges::replace(key, ' ', '_');
      weights[key] = weight;
    }
    return weights;
  };
  json["weights"] = weights_json(series);
  json["shared"] = members_json(schema, model.shared, with_curves);
  add_series_scores_json(schema, scores, json);
  auto one = json["ids"].begin();
  for (const GroupModel& group : series) {
    (one++)->update(Json{{"calendar", group.series->calendar},
                         {"steps", group.series->steps},
                         {"absent_steps", group.series->absent},
                         {"held_out", group.series->targets.front().held_out},
                         {"weights", weights_json({&group, 1})},
                         {"members", members_json(schema, group.ensembles, with_curves)}});
  }
  return json;
}

}  // namespace

const ReportType kSeriesReport{
    [](const TrainedModel& /*model*/) { return std::string("A forecaster"); },
    [](const TrainedModel& model, Index count) {
      return fmt::format("on {} series", count / std::ssize(model.schema.targets));
    },
    series_summary,
    [](const TrainedModel& model, std::span<const GroupModel> series) {
      return results_text(model.schema, training_scores(model, series));
    },
    series_json,
    series_page};

}  // namespace shoal
