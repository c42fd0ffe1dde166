#include "api/report/table_page.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/page.h"
#include "api/report/page_parts.h"
#include "api/report/score_report.h"
#include "api/report/table_report.h"

namespace shoal {
namespace {

Json confusions_json(const Schema& schema, const Score& score) {
  Json confusions = Json::array();
  for (std::size_t t = 0; t < score.targets.size(); ++t) {
    Json cells = Json::array();
    for (const auto& [classes, rows] : score.targets[t].confusion)
      cells.push_back(Json::array({classes.first, classes.second, rows}));
    if (!cells.empty())
      confusions.push_back({{"title", schema.targets[t].name},
                            {"classes", schema.targets[t].classes},
                            {"cells", std::move(cells)}});
  }
  return confusions;
}

}  // namespace

std::string table_page(const TrainedModel& model, std::span<const GroupModel> groups,
                       const Plots& /*plots*/, std::span<const std::string> warnings) {
  const Schema& schema = model.schema;
  const bool classes = schema.task == Task::classification;
  const bool tokens = schema.task == Task::ctc;
  const Overall overall(schema, groups);
  Json table = score_table(schema, overall.score);
  table["title"] = overall.heading(model);
  std::vector<std::string> columns{id_heading(schema), "status", "trained on", "held out"};
  add_score_headings(schema, columns);
  Json content{
      {"title", fmt::format("{} of {}",
                            tokens    ? "Transcription"
                            : classes ? "Classification"
                                      : "Regression",
                            subject_of(schema))},
      {"facts", Json::array({Json::array({"Nets", std::to_string(std::ssize(groups) * model.runs)}),
                             Json::array({"Features", std::to_string(schema.features.size())}),
                             Json::array({schema.sequence    ? "Sequences scored"
                                          : schema.recording ? "Recordings scored"
                                                             : "Rows scored",
                                          std::to_string(overall.score.rows)})})},
      {"warnings", std::vector(warnings.begin(), warnings.end())},
      {"tables", Json::array({std::move(table)})},
      {"confusions", confusions_json(schema, overall.score)},
      {"ratio_label", schema.goal == Goal::sharpe     ? "exp(baseline's Sharpe ratio - the net's)"
                      : schema.goal == Goal::accuracy ? "error rate / baseline's"
                      : tokens                        ? "token error rate / baseline's"
                      : classes                       ? "log loss / baseline's"
                                                      : "RMSE / baseline's"},
      {"columns", columns}};

  const auto has_failed = [](const GroupModel& group) {
    return !group.is_trained() || group.status() == Status::diverged;
  };
  const auto ratio_of = [&](const GroupModel& group) {
    if (!group.is_trained() || group.is_imported()) return std::nan("");
    const double ratio = group.table->score.relative(schema);
    return classes || tokens || schema.goal == Goal::sharpe ? ratio : std::sqrt(ratio);
  };
  std::vector<double> ratios;
  ratios.reserve(groups.size());
  for (const GroupModel& group : groups)
    ratios.push_back(has_failed(group) ? HUGE_VAL : ratio_of(group));
  const std::vector<bool> chosen = choose_plotted(ratios, content["warnings"]);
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

}  // namespace shoal
