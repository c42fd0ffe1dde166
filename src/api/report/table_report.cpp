// The reports on a model that does not forecast.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>

#include <nlohmann/json.hpp>

#include "api/report/blend_report.h"
#include "api/report/columns_report.h"
#include "api/report/encog_report.h"
#include "api/report/model_report.h"
#include "api/report/page.h"
#include "api/report/page_parts.h"
#include "api/report/score_page.h"
#include "api/report/score_report.h"
#include "api/report/text_table.h"

namespace shoal {
namespace {

std::string_view scored_on(bool validated) {
  return validated ? "validation" : "training";
}

Index count_nets(std::span<const GroupModel> groups) {
  Index count = 0;
  for (const GroupModel& group : groups) count += std::ssize(group.member().runs);
  return count;
}

std::map<Status, Index> count_statuses(std::span<const GroupModel> groups) {
  std::map<Status, Index> counts;
  for (const GroupModel& group : groups) {
    for (const Outcome& net : group.member().runs) ++counts[net.status];
  }
  return counts;
}

/// The score of all ids together. Ids scored on their training rows count only if all are.
struct Overall {
  Overall(const Schema& schema, std::span<const GroupModel> groups)
      : validated(std::ranges::any_of(groups, [](const GroupModel& e) {
          return e.is_trained() && e.table->validation_rows > 0;
        })) {
    for (const GroupModel& group : groups) {
      if (!group.is_trained() || group.is_imported() ||
          (group.table->validation_rows > 0) != validated)
        continue;
      score += group.table->score;
      ++ids;
      by_date = by_date || group.table->scored_by_date;
      in_doubt = in_doubt || (group.table->score_in_doubt && !group.table->scored_by_date);
      wins += group.table->score.beats_baseline(schema) ? 1 : 0;
    }
  }

  /// What it was taken on.
  [[nodiscard]] std::string heading(const TrainedModel& model) const {
    std::string text =
        "Scores on " +
        count_of(score.rows, fmt::format("{} {}", scored_on(validated), model.schema.example()));
    if (!validated) return text + " (none were held out, so they flatter the model)";
    if (model.schema.has_series()) text += " (the latest)";
    if (by_date) {
      text += " (the latest by date, in a trial on the rows before them)";
    } else if (model.is_blend()) {
      text = fmt::format("Scores on {}, each by nets that did not train on it",
                         count_of(score.rows, "row"));
    }
    if (in_doubt) text += " (which the nets of --init may have trained on)";
    if (model.was_swept()) text += " (which also chose from the sweep)";
    return text;
  }

  [[nodiscard]] bool is_held_out() const { return validated && !in_doubt; }

  bool validated = false;
  bool by_date = false;
  bool in_doubt = false;
  Score score;
  Index ids = 0;
  Index wins = 0;
};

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
               model.is_blend()
                   ? fmt::format("a blend with {}, {} loss", own.shape, kLosses[own.loss])
                   : fmt::format("{} ({}), {}, {} loss", own.shape, own.layers,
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

std::string table_summary(const TrainedModel& model, std::span<const GroupModel> groups) {
  const Schema& schema = model.schema;

  std::string text =
      encog_text(model) + columns_text(schema) + '\n' + count_of(count_nets(groups), "net");
  if (!schema.by.empty()) text += " for " + count_of(std::ssize(groups), "id");
  if (model.runs > 1 && !model.is_blend())
    text += fmt::format(", {}in ensembles of {}", schema.task == Task::ctc ? "" : "averaged ",
                        model.runs);
  text += '\n' + variants_text(model, groups) +
          (groups.size() == 1 ? blend_text(groups.front()) : "") + endings_text(groups);

  const Overall overall(schema, groups);
  if (overall.ids == 0) return text;
  text += '\n' + overall.heading(model);
  if (!schema.by.empty())
    text +=
        fmt::format("; {} of {} beat their baseline", overall.wins, count_of(overall.ids, "id"));
  return text + '\n' + score_text(schema, overall.score, overall.is_held_out());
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
  json["verdict"] = verdict_json(model.schema, overall.score, overall.is_held_out());
  json["nets"] = count_nets(groups);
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
    add_blend_json(group, one);
    one["scored_by_date"] = group.table->scored_by_date;
    add_score_json(model.schema, group.table->score, one);
    for (const Outcome& net : group.member().runs)
      one["members"].push_back(run_json(net, with_curves));
  }
  return json;
}

/// The HTML report on these groups.
std::string table_page(const TrainedModel& model, std::span<const GroupModel> groups,
                       const Plots& plots, std::span<const std::string> warnings) {
  const Schema& schema = model.schema;
  const bool classes = schema.task == Task::classification;
  const bool tokens = schema.task == Task::ctc;
  const Overall overall(schema, groups);
  Json content =
      score_content(schema, overall.score, overall.heading(model), overall.is_held_out());
  std::vector<std::string> columns{id_heading(schema), "status", "trained on", "held out"};
  add_score_headings(schema, columns);
  content.update(
      Json{{"title", fmt::format("{} of {}",
                                 tokens    ? "Transcription"
                                 : classes ? "Classification"
                                           : "Regression",
                                 subject_of(schema))},
           {"facts", Json::array({Json::array({"Nets", std::to_string(count_nets(groups))}),
                                  Json::array({"Features", std::to_string(schema.features.size())}),
                                  Json::array({schema.sequence    ? "Sequences scored"
                                               : schema.recording ? "Recordings scored"
                                                                  : "Rows scored",
                                               std::to_string(overall.score.rows)})})},
           {"warnings", std::vector(warnings.begin(), warnings.end())},
           {"columns", columns},
           {"influences", influences_json(plots.influences)}});

  const auto has_failed = [](const GroupModel& group) {
    return !group.is_trained() || group.status() == Status::diverged;
  };
  const auto ratio_of = [&](const GroupModel& group) {
    if (!group.is_trained() || group.is_imported()) return std::nan("");
    return page_ratio(schema, group.table->score);
  };
  std::vector<double> ratios;
  ratios.reserve(groups.size());
  for (const GroupModel& group : groups)
    ratios.push_back(has_failed(group) ? HUGE_VAL : ratio_of(group));
  const std::vector<bool> chosen = choose_plotted(ratios, {}, content["warnings"]);
  Json nets = Json::array();
  for (const GroupModel& group : groups) {
    Json cells = Json::array({group.id, kStatuses[group.status()], group.table->training_rows,
                              group.table->validation_rows});
    for (const double value : headline_scores(schema, group.table->score)) cells.push_back(value);
    std::vector<Curve> curves;
    for (const Outcome& member : group.member().runs) {
      if (chosen[nets.size()]) curves.push_back(member.curve);
    }
    nets.push_back({{"cells", std::move(cells)},
                    {"ratio", ratio_of(group)},
                    {"failed", has_failed(group)},
                    {"curves", curves_json(curves, "net")}});
  }
  content["nets"] = std::move(nets);
  return render_page(content);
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
