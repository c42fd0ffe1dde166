#include "api/report/model_report.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/encog_report.h"
#include "api/report/score_report.h"
#include "api/report/text_table.h"
#include "nn/net_spec.h"

namespace shoal {
namespace {

std::string_view scored_on(bool validated) {
  return validated ? "validation" : "training";
}

std::map<Status, Index> count_statuses(std::span<const Entry> entries) {
  std::map<Status, Index> counts;
  for (const Entry& entry : entries) {
    for (const Outcome& net : entry.members) ++counts[net.status];
  }
  return counts;
}

std::string variants_text(const TrainedModel& model, std::span<const Entry> entries) {
  std::map<Index, Index> ids;
  for (const Entry& entry : entries) ids[entry.variant] += entry.can_predict() ? 1 : 0;
  TextTable table("l");
  for (const auto& [index, count] : ids) {
    const Variant& variant = model.variants[index];
    if (count == 0 && ids.size() > 1) continue;
    std::string chosen = variant.options.empty() ? "" : "chosen by the sweep: " + variant.label();
    if (!chosen.empty() && entries.size() > 1) chosen += ", for " + count_of(count, "id");
    table.add({"",
               fmt::format("{} ({}), {}, {} loss", shape_text(model, variant.arch),
                           format_net(variant.arch), count_of(variant.arch.weights(), "weight"),
                           kLosses[variant.arch.heads.front().loss]),
               chosen});
  }
  return table.str();
}

std::string endings_text(std::span<const Entry> entries) {
  if (const Outcome& net = entries.front().members.front();
      entries.size() * entries.front().members.size() == 1) {
    const std::string kept =
        net.has_weights ? fmt::format("; the weights are those of epoch {}", net.best_epoch) : "";
    return fmt::format("  {} after {}{}\n", kStatuses[net.status], count_of(net.epochs, "epoch"),
                       kept);
  }
  std::vector<std::string> parts;
  for (const auto& [status, count] : count_statuses(entries))
    parts.push_back(fmt::format("{} {}", count, kStatuses[status]));
  return fmt::format("  {}\n", fmt::join(parts, ", "));
}

}  // namespace

Overall::Overall(const Schema& schema, std::span<const Entry> entries)
    : validated(std::ranges::any_of(
          entries, [](const Entry& e) { return e.can_predict() && e.validation_rows > 0; })) {
  for (const Entry& entry : entries) {
    if (!entry.can_predict() || entry.is_imported() || (entry.validation_rows > 0) != validated)
      continue;
    score += entry.score;
    ++ids;
    in_doubt = in_doubt || entry.score_in_doubt;
    wins += entry.score.beats_baseline(schema) ? 1 : 0;
  }
}

std::string Overall::heading(const TrainedModel& model) const {
  std::string text = "Scores on " + count_of(score.rows, fmt::format("{} {}", scored_on(validated),
                                                                     model.schema.example()));
  if (!validated) return text + " (none were held out, so they flatter the model)";
  if (model.schema.has_series()) text += " (the latest)";
  if (in_doubt) text += " (which the nets of --init may have trained on)";
  if (model.was_swept()) text += " (which also chose from the sweep)";
  return text;
}

Json net_json(const Outcome& net, bool with_curve) {
  Json json{{"status", kStatuses[net.status]},
            {"used", net.has_weights},
            {"epochs", net.epochs},
            {"best_epoch", net.best_epoch}};
  if (!with_curve) return json;
  Json& curve = json["curve"] = Json::array();
  for (Index i = 0; i < net.curve.points(); ++i) {
    curve.push_back(
        {(i + 1) * net.curve.stride, net.curve.losses[2 * i], net.curve.losses[2 * i + 1]});
  }
  return json;
}

std::string model_text(const TrainedModel& model, std::span<const Entry> entries) {
  const Schema& schema = model.schema;
  const std::string encog = model.encog ? encog_text(*model.encog) + '\n' : "";
  std::string text =
      encog + columns_text(schema) + '\n' + count_of(std::ssize(entries) * model.members, "net");
  if (!schema.by.empty()) text += " for " + count_of(std::ssize(entries), "id");
  if (model.members > 1)
    text += fmt::format(", {}in ensembles of {}", schema.task == Task::ctc ? "" : "averaged ",
                        model.members);
  text += '\n' + variants_text(model, entries) + endings_text(entries);

  const Overall overall(schema, entries);
  if (overall.ids == 0) return text;
  text += '\n' + overall.heading(model);
  if (!schema.by.empty())
    text +=
        fmt::format("; {} of {} beat their baseline", overall.wins, count_of(overall.ids, "id"));
  return text + '\n' + score_text(schema, overall.score);
}

std::string nets_text(const TrainedModel& model, std::span<const Entry> entries) {
  const bool swept = model.was_swept();
  TextTable table("llr");
  std::vector<std::string> row{
      id_heading(model.schema), "status", "epochs", "best", "trained on", "held out"};
  add_score_headings(model.schema, row);
  if (swept) row.emplace_back("sweep");
  table.add(row);
  for (const Entry& entry : entries) {
    for (const Outcome& net : entry.members) {
      row = {entry.id, std::string(kStatuses[net.status]), std::to_string(net.epochs),
             net.has_weights ? std::to_string(net.best_epoch) : "-"};
      if (&net == entry.members.data()) {  // The rest is the whole ensemble's.
        row.push_back(std::to_string(entry.training_rows));
        row.push_back(std::to_string(entry.validation_rows));
        add_score_cells(model.schema, entry.score, row);
        if (swept) row.push_back(model.variants[entry.variant].label());
      }
      table.add(row);
    }
  }
  return table.str();
}

Json model_json(const TrainedModel& model, std::span<const Entry> entries, bool with_curves) {
  const Overall overall(model.schema, entries);
  Json json{{"task", kTasks[model.schema.task]}, {"scored_on", scored_on(overall.validated)}};
  add_score_json(model.schema, overall.score, json);
  json["nets"] = std::ssize(entries) * model.members;
  for (const auto& [status, count] : count_statuses(entries))
    json["statuses"][std::string(kStatuses[status])] = count;
  json["schema"] = schema_to_json(model.schema);
  if (model.encog) json["encog"] = encog_json(*model.encog);
  json["options"] = model.options;
  Json& variants = json["variants"] = Json::array();
  for (const Variant& variant : model.variants) {
    variants.push_back({{"sweep", variant.label()},
                        {"net", format_net(variant.arch)},
                        {"shape", shape_text(model, variant.arch)},
                        {"weights", variant.arch.weights()},
                        {"loss", kLosses[variant.arch.heads.front().loss]}});
  }
  Json& ids = json["ids"] = Json::array();
  for (const Entry& entry : entries) {
    Json& one = ids.emplace_back(Json{{"id", entry.id},
                                      {"status", kStatuses[entry.status()]},
                                      {"variant", entry.variant},
                                      {"training_rows", entry.training_rows},
                                      {"validation_rows", entry.validation_rows},
                                      {"score_in_doubt", entry.score_in_doubt}});
    add_score_json(model.schema, entry.score, one);
    for (const Outcome& net : entry.members) one["members"].push_back(net_json(net, with_curves));
  }
  return json;
}

}  // namespace shoal
