#include "api/report/forecaster_report.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/model_report.h"
#include "nn/net_spec.h"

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

Index lags_of(const WindowSpec& form) {
  return std::max(form.lags, form.steps);
}

std::string describe_net(const Schema& schema, const Ensemble& team, const SeriesNet& net) {
  const Architecture arch = net.arch(WindowEncoder(schema, team.view, net.form));
  std::string text =
      fmt::format("{} ({}), {} lags, {} loss", format_shape(arch), format_net(arch),
                  schema.all_lags ? "all" : std::to_string(lags_of(net.form)), kLosses[net.loss]);
  if (team.view.transform != Transform::none)
    text += fmt::format(", on the {}", kTransforms[team.view.transform]);
  return team.point.empty()
             ? text
             : text + ", chosen by the sweep: " + printable(Variant{team.point, {}}.label());
}

Json team_json(const Schema& schema, const Ensemble& team, Index target, bool with_curves) {
  Json nets = Json::array();
  for (const SeriesNet& net : team.nets) {
    const Architecture arch = net.arch(WindowEncoder(schema, team.view, net.form));
    for (const Outcome& member : net.members) {
      Json& one = nets.emplace_back(net_json(member, with_curves));
      one.update(Json{{"target", schema.targets[target].name},
                      {"net", format_net(arch)},
                      {"shape", format_shape(arch)},
                      {"lags", schema.all_lags ? Json("all") : Json(lags_of(net.form))},
                      {"loss", kLosses[net.loss]},
                      {"transform", kTransforms[team.view.transform]},
                      {"sweep", Variant{team.point, {}}.label()}});
    }
  }
  return nets;
}

std::map<Status, Index> count_tracks(std::span<const SeriesEntry> series) {
  std::map<Status, Index> counts;
  for (const SeriesEntry& entry : series) {
    for (const SeriesModel& track : entry.tracks) ++counts[track.status];
  }
  return counts;
}

}  // namespace

SeriesEvaluation training_scores(std::span<const SeriesEntry> series, bool with_plots) {
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(
        series, [&](const SeriesEntry& entry) { return std::ranges::any_of(entry.tracks, holds); });
  };
  SeriesEvaluation scores;
  scores.in_sample =
      any([](const SeriesModel& track) { return !track.falls_back; }) &&
      !any([](const SeriesModel& track) { return !track.falls_back && track.held_out > 0; });
  for (const SeriesEntry& entry : series) {
    for (Index t = 0; t < std::ssize(entry.tracks); ++t) {
      const SeriesModel& track = entry.tracks[t];
      scores.tracks.emplace_back(result_of(entry.id, t, track, with_plots)).counts =
          scores.in_sample || track.falls_back || track.held_out > 0;
    }
  }
  return scores;
}

std::string scores_heading(const Schema& schema, const SeriesEvaluation& scores) {
  return fmt::format("Scores on {}, {}", scores.extent(schema),
                     scores.in_sample
                         ? "in the training rows (none were held out, so they flatter the model)"
                         : "in the latest rows, taken before the nets caught up on those");
}

std::string calendars_text(std::span<const SeriesEntry> series) {
  std::map<std::string, Index> counts;
  for (const SeriesEntry& entry : series) {
    if (entry.steps > 0) ++counts[entry.calendar];
  }
  return most_common(counts, 2, ", ");
}

Index count_nets(const TrainedModel& model, std::span<const SeriesEntry> series) {
  Index nets = 0;
  for (const Ensemble& team : model.forecaster.shared) nets += std::ssize(team.nets);
  for (const SeriesEntry& entry : series) {
    for (const SeriesModel& track : entry.tracks) nets += std::ssize(track.own.nets);
  }
  return nets * model.members;
}

std::string pooling_advice(Pooling pooling, Index series) {
  return pooling == Pooling::blend || series < 2
             ? ""
             : "For related series, --pooling blend is usually more accurate.\n";
}

std::string forecaster_text(const TrainedModel& model, std::span<const SeriesEntry> series) {
  const Schema& schema = model.schema;
  const SeriesModels& forecaster = model.forecaster;
  std::string text = fmt::format("{}\n{} for {} series, {} ahead; {}\n", columns_text(schema),
                                 count_of(count_nets(model, series), "net"), series.size(),
                                 count_of(schema.horizon, "step"), calendars_text(series));
  std::map<std::string, Index> shared;
  for (const Ensemble& team : forecaster.shared) {
    for (const SeriesNet& net : team.nets) ++shared[describe_net(schema, team, net)];
  }
  for (const auto& [kind, count] : shared) text += fmt::format("  {} shared: {}\n", count, kind);
  std::map<std::string, Index> kinds;
  for (const SeriesEntry& entry : series) {
    for (const SeriesModel& track : entry.tracks) {
      for (const SeriesNet& net : track.own.nets)
        ++kinds["own: " + describe_net(schema, track.own, net)];
    }
  }
  if (!kinds.empty()) text += fmt::format("  {}\n", most_common(kinds, 3, "\n  "));
  std::vector<std::string> endings;
  for (const auto& [status, count] : count_tracks(series))
    endings.push_back(fmt::format("{} {}", count, kStatuses[status]));
  const SeriesEvaluation scores = training_scores(series, false);
  const Index fallbacks = std::ranges::count(scores.tracks, true, &TrackResult::falls_back);
  text += fmt::format(
      "  {}{}\n", fmt::join(endings, ", "),
      fallbacks > 0 ? fmt::format("; {} with the naive forecast as a fallback", fallbacks) : "");
  return text +
         fmt::format("\n{}{}\n{}", scores_heading(schema, scores),
                     model.options.contains("sweep") ? " (they also chose from the sweep)" : "",
                     series_scores_text(schema, scores));
}

Json forecaster_json(const TrainedModel& model, std::span<const SeriesEntry> series,
                     bool with_curves) {
  const Schema& schema = model.schema;
  const SeriesEvaluation scores = training_scores(series, false);
  Json json{{"task", kTasks[schema.task]},
            {"horizon", schema.horizon},
            {"pooling", kPoolings[model.forecaster.pooling]},
            {"scored_on", scores.in_sample ? "training" : "validation"},
            {"nets", count_nets(model, series)}};
  for (const auto& [status, count] : count_tracks(series))
    json["statuses"][std::string(kStatuses[status])] = count;
  json["schema"] = schema_to_json(schema);
  json["options"] = model.options;
  const auto nets_json = [&](const auto& team_of) {
    Json nets = Json::array();
    for (Index t = 0; t < std::ssize(schema.targets); ++t) {
      for (Json& net : team_json(schema, team_of(t), t, with_curves))
        nets.push_back(std::move(net));
    }
    return nets;
  };
  json["shared"] =
      nets_json([&](Index t) -> const Ensemble& { return model.forecaster.shared[t]; });
  add_series_scores_json(schema, scores, json);
  auto one = json["ids"].begin();
  for (const SeriesEntry& entry : series) {
    (one++)->update(Json{
        {"calendar", entry.calendar},
        {"steps", entry.steps},
        {"absent_steps", entry.absent},
        {"held_out", entry.tracks.front().held_out},
        {"members", nets_json([&](Index t) -> const Ensemble& { return entry.tracks[t].own; })}});
  }
  return json;
}

}  // namespace shoal
