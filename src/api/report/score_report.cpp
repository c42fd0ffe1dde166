#include "api/report/score_report.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/text_table.h"

namespace shoal {
namespace {

MetricSums tally_of(const Score& score, std::size_t target) {
  return target < score.targets.size() ? score.targets[target] : MetricSums{};
}

}  // namespace

Json score_table(const Schema& schema, const Score& score) {
  Json rows = Json::array();
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const MetricSums tally = tally_of(score, t);
    for (int m = 0; m < 2; ++m) {
      rows.push_back(Json::array({m == 0 ? schema.targets[t].name : "", metric_names(schema)[m],
                                  tally.scores(schema, tally.model)[m],
                                  tally.scores(schema, tally.baseline)[m]}));
    }
  }
  const char* baseline = schema.goal == Goal::sharpe       ? "baseline (always 1)"
                         : schema.task == Task::regression ? "baseline (mean)"
                         : schema.task == Task::ctc        ? "baseline (commonest token)"
                         : schema.tells_next_class()       ? "baseline (last class or majority)"
                                                           : "baseline (majority)";
  return {{"head", Json::array({"target", "metric", "model", baseline})},
          {"rows", std::move(rows)}};
}

std::string score_text(const Schema& schema, const Score& score) {
  std::string text = table_text("lllr", score_table(schema, score));
  if (schema.task != Task::ctc) return text;
  const MetricSums tally = tally_of(score, 0);
  return text + fmt::format("  Of {} {}{}, {} substituted and {} deleted; {} inserted\n",
                            format_score(tally.weight), schema.weight ? "weighted " : "",
                            kTokenKinds[schema.targets.front().alphabet->kind],
                            format_score(tally.edits.substitutions),
                            format_score(tally.edits.deletions),
                            format_score(tally.edits.insertions));
}

void add_score_json(const Schema& schema, const Score& score, Json& object) {
  const auto names = metric_names(schema);
  object["rows"] = score.rows;
  Json& scores = object["scores"] = Json::array();
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const MetricSums tally = tally_of(score, t);
    const auto model = tally.scores(schema, tally.model);
    const auto baseline = tally.scores(schema, tally.baseline);
    scores.push_back({{"target", schema.targets[t].name},
                      {names[0], model[0]},
                      {names[1], model[1]},
                      {"baseline", {{names[0], baseline[0]}, {names[1], baseline[1]}}}});
    if (schema.task != Task::ctc) continue;
    scores.back().update({{"tokens", tally.weight},
                          {"substitutions", tally.edits.substitutions},
                          {"deletions", tally.edits.deletions},
                          {"insertions", tally.edits.insertions}});
  }
}

void add_score_headings(const Schema& schema, std::vector<std::string>& row) {
  const std::string_view metric = metric_names(schema).front();
  for (const Target& target : schema.targets) {
    row.push_back(schema.targets.size() == 1 ? std::string(metric)
                                             : fmt::format("{} {}", target.name, metric));
    row.emplace_back("baseline");
  }
}

std::vector<double> headline_scores(const Schema& schema, const Score& score) {
  std::vector<double> scores;
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const MetricSums tally = tally_of(score, t);
    for (const MetricSums::Sums& sums : {tally.model, tally.baseline})
      scores.push_back(tally.scores(schema, sums).front());
  }
  return scores;
}

void add_score_cells(const Schema& schema, const Score& score, std::vector<std::string>& row) {
  for (const double value : headline_scores(schema, score)) row.push_back(format_score(value));
}

std::string evaluation_text(const Schema& schema, const Evaluation& evaluation) {
  std::string text;
  if (!evaluation.ids.empty()) {
    TextTable table("lr");
    std::vector<std::string> headings{id_heading(schema), fmt::format("{}s", schema.example())};
    add_score_headings(schema, headings);
    table.add(std::move(headings));
    for (const auto& [id, score] : evaluation.ids) {
      std::vector<std::string> row{id, std::to_string(score.rows)};
      add_score_cells(schema, score, row);
      table.add(std::move(row));
    }
    text = table.str() + '\n';
  }
  text += fmt::format("Scores on {}", count_of(evaluation.overall.rows, schema.example()));
  if (evaluation.rows_unusable > 0)
    text += fmt::format(" (without {} that could not be used)", evaluation.rows_unusable);
  if (!evaluation.ids.empty()) {
    const auto wins = [&](const IdScore& one) { return one.score.beats_baseline(schema); };
    text +=
        fmt::format("; {} of {} beat their baseline", std::ranges::count_if(evaluation.ids, wins),
                    count_of(std::ssize(evaluation.ids), "id"));
  }
  return text + '\n' + score_text(schema, evaluation.overall);
}

Json evaluation_json(const Schema& schema, const Evaluation& evaluation) {
  Json json{{"task", kTasks[schema.task]}};
  add_score_json(schema, evaluation.overall, json);
  json["rows_without_net"] = evaluation.rows_without_net;
  if (schema.recording) json["rows_unusable"] = evaluation.rows_unusable;
  Json& ids = json["ids"] = Json::array();
  for (const auto& [id, score] : evaluation.ids)
    add_score_json(schema, score, ids.emplace_back(Json{{"id", id}}));
  return json;
}

}  // namespace shoal
