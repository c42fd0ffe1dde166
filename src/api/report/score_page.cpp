#include "api/report/score_page.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/verdict.h"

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

Json score_content(const Schema& schema, const Score& score, const std::string& heading,
                   bool is_held_out) {
  Json table = score_table(schema, score);
  table["title"] = heading;
  Json content{
      {"tables", Json::array({std::move(table)})},
      {"confusions", confusions_json(schema, score)},
      {"ratio_label", schema.goal == Goal::sharpe     ? "exp(baseline's Sharpe ratio - the net's)"
                      : schema.goal == Goal::accuracy ? "error rate / baseline's"
                      : schema.task == Task::ctc      ? "token error rate / baseline's"
                      : schema.task == Task::classification ? "log loss / baseline's"
                                                            : "RMSE / baseline's"}};
  for (Json& own : class_tables(schema, score)) content["tables"].push_back(std::move(own));
  if (const TableVerdict verdict = table_verdict(schema, score);
      is_held_out && !verdict.sentences.empty())
    content["verdict"] = {{"text", verdict.text()},
                          {"good", verdict.is_good ? Json(*verdict.is_good) : Json()}};
  return content;
}

double page_ratio(const Schema& schema, const Score& score) {
  const double ratio = score.relative(schema);
  return schema.task != Task::regression || schema.goal == Goal::sharpe ? ratio : std::sqrt(ratio);
}

}  // namespace shoal
