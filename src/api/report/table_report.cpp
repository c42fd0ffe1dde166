#include "api/report/table_report.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/encog_report.h"
#include "api/report/score_report.h"
#include "api/report/table_page.h"
#include "api/report/text_table.h"

namespace shoal {
namespace {

std::string_view scored_on(bool validated) {
  return validated ? "validation" : "training";
}

std::map<Status, Index> count_statuses(std::span<const GroupModel> groups) {
  std::map<Status, Index> counts;
  for (const GroupModel& group : groups) {
    for (const Outcome& net : group.member().runs) ++counts[net.status];
  }
  return counts;
}

std::string variants_text(const TrainedModel& model, std::span<const GroupModel> groups) {
  std::map<Index, Index> ids;
  for (const GroupModel& group : groups) ids[group.table->variant] += group.is_trained() ? 1 : 0;
  TextTable table("l");
  for (const auto& [index, count] : ids) {
    const Variant& variant = model.variants[index];
    if (count == 0 && ids.size() > 1) continue;
    std::string chosen =
        variant.point.empty() ? "" : "chosen by the sweep: " + point_label(variant.point);
    if (!chosen.empty() && groups.size() > 1) chosen += ", for " + count_of(count, "id");
    const MemberSummary own = variant.member().summary();
    table.add({"",
               fmt::format("{} ({}), {}, {} loss", own.shape, own.layers,
                           count_of(own.weights, "weight"), kLosses[own.loss]),
               chosen});
  }
  return table.str();
}

std::string endings_text(std::span<const GroupModel> groups) {
  if (const Outcome& net = groups.front().member().runs.front();
      groups.size() * groups.front().member().runs.size() == 1) {
    const std::string kept =
        net.has_weights ? fmt::format("; the weights are those of epoch {}", net.best_epoch) : "";
    return fmt::format("  {} after {}{}\n", kStatuses[net.status], count_of(net.epochs, "epoch"),
                       kept);
  }
  return fmt::format("  {}\n", statuses_text(count_statuses(groups)));
}

}  // namespace

Overall::Overall(const Schema& schema, std::span<const GroupModel> groups)
    : validated(std::ranges::any_of(groups, [](const GroupModel& e) {
        return e.is_trained() && e.table->validation_rows > 0;
      })) {
  for (const GroupModel& group : groups) {
    if (!group.is_trained() || group.is_imported() ||
        (group.table->validation_rows > 0) != validated)
      continue;
    score += group.table->score;
    ++ids;
    in_doubt = in_doubt || group.table->score_in_doubt;
    wins += group.table->score.beats_baseline(schema) ? 1 : 0;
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

namespace {

std::string table_summary(const TrainedModel& model, std::span<const GroupModel> groups) {
  const Schema& schema = model.schema;

  std::string text = encog_text(model) + columns_text(schema) + '\n' +
                     count_of(std::ssize(groups) * model.runs, "net");
  if (!schema.by.empty()) text += " for " + count_of(std::ssize(groups), "id");
  if (model.runs > 1)
    text += fmt::format(", {}in ensembles of {}", schema.task == Task::ctc ? "" : "averaged ",
                        model.runs);
  text += '\n' + variants_text(model, groups) + endings_text(groups);

  const Overall overall(schema, groups);
  if (overall.ids == 0) return text;
  text += '\n' + overall.heading(model);
  if (!schema.by.empty())
    text +=
        fmt::format("; {} of {} beat their baseline", overall.wins, count_of(overall.ids, "id"));
  return text + '\n' + score_text(schema, overall.score);
}

std::string table_details(const TrainedModel& model, std::span<const GroupModel> groups) {
  const bool swept = model.was_swept();
  TextTable table("llr");
  std::vector<std::string> row{
      id_heading(model.schema), "status", "epochs", "best", "trained on", "held out"};
  add_score_headings(model.schema, row);
  if (swept) row.emplace_back("sweep");
  table.add(row);
  for (const GroupModel& group : groups) {
    for (const Outcome& net : group.member().runs) {
      row = {group.id, std::string(kStatuses[net.status]), std::to_string(net.epochs),
             net.has_weights ? std::to_string(net.best_epoch) : "-"};
      if (&net == group.member().runs.data()) {  // The rest is the whole ensemble's.
        row.push_back(std::to_string(group.table->training_rows));
        row.push_back(std::to_string(group.table->validation_rows));
        add_score_cells(model.schema, group.table->score, row);
        if (swept) row.push_back(point_label(model.variants[group.table->variant].point));
      }
      table.add(row);
    }
  }
  return table.str();
}

Json table_json(const TrainedModel& model, std::span<const GroupModel> groups, bool with_curves) {
  const Overall overall(model.schema, groups);
  Json json{{"task", kTasks[model.schema.task]}, {"scored_on", scored_on(overall.validated)}};
  add_score_json(model.schema, overall.score, json);
  json["nets"] = std::ssize(groups) * model.runs;
  json["statuses"] = statuses_json(count_statuses(groups));
  json["schema"] = schema_to_json(model.schema);
  add_encog_json(model, json);
  json["options"] = model.options;
  Json& variants = json["variants"] = Json::array();
  for (const Variant& variant : model.variants) {
    const MemberSummary own = variant.member().summary();
    variants.push_back({{"sweep", point_label(variant.point)},
                        {"net", own.layers},
                        {"shape", own.shape},
                        {"weights", own.weights},
                        {"loss", kLosses[own.loss]}});
  }
  Json& ids = json["ids"] = Json::array();
  for (const GroupModel& group : groups) {
    Json& one = ids.emplace_back(Json{{"id", group.id},
                                      {"status", kStatuses[group.status()]},
                                      {"variant", group.table->variant},
                                      {"training_rows", group.table->training_rows},
                                      {"validation_rows", group.table->validation_rows},
                                      {"score_in_doubt", group.table->score_in_doubt}});
    add_score_json(model.schema, group.table->score, one);
    for (const Outcome& net : group.member().runs)
      one["members"].push_back(run_json(net, with_curves));
  }
  return json;
}

}  // namespace

const ReportType kTableReport{
    [](const TrainedModel& model) { return fmt::format("A {} model", kTasks[model.schema.task]); },
    [](const TrainedModel& /*model*/, Index count) { return count_of(count, "net"); },
    table_summary,
    table_details,
    table_json,
    table_page};

}  // namespace shoal
