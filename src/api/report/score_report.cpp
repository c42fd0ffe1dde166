#include "api/report/score_report.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/text_table.h"
#include "api/report/verdict.h"

namespace shoal {
namespace {

const MetricSums& tally_of(const Score& score, std::size_t target) {
  static const MetricSums kNone;
  return target < score.targets.size() ? score.targets[target] : kNone;
}

/// One class's scores, each NaN where it has no rows to go by.
struct ClassScores {
  std::string label;
  Index rows;
  double precision;
  double recall;
  double auc;
};

std::vector<ClassScores> class_scores(const Target& target, const MetricSums& tally) {
  const auto share = [](double part, double whole) {
    return whole > 0 ? part / whole : std::nan("");
  };
  std::vector<ClassScores> all;
  for (const ClassSums& sums : tally.classes) {
    all.push_back({target.classes[all.size()], 0, share(sums.found, sums.predicted),
                   share(sums.found, sums.weight), share(sums.auc, sums.auc_weight)});
  }
  for (const auto& [pair, rows] : tally.confusion) {
    if (!all.empty()) all[pair.first].rows += rows;
  }
  return all;
}

/// The two metrics and any AUC of the model, the baseline or the linear model.
Json metrics_of(const Schema& schema, const MetricSums& tally, const MetricSums::Sums& sums,
                double ClassSums::*auc) {
  const auto names = metric_names(schema);
  const auto values = tally.scores(schema, sums);
  Json json{{names[0], values[0]}, {names[1], values[1]}};
  if (schema.task == Task::classification) json["auc"] = tally.mean_auc(auc);
  return json;
}

/// Adds their keys to the items of "scores".
void add_quantile_json(std::span<const QuantileLevel> levels, std::span<const QuantileSums> sums,
                       Json& object) {
  if (levels.empty()) return;
  for (std::size_t t = 0; t < object["scores"].size(); ++t) {
    const QuantileSums own = t < sums.size() ? sums[t] : QuantileSums();
    const double weight = own.weight > 0 ? own.weight : std::nan("");
    object["scores"][t].update(
        {{"coverage", levels.size() > 1 ? own.covered / weight : std::nan("")},
         {"pinball_loss", own.pinball / weight}});
  }
}

}  // namespace

std::string quantiles_text(const Schema& schema, const Evaluation& evaluation) {
  const std::vector<QuantileLevel>& levels = evaluation.levels;
  std::string text;
  for (std::size_t t = 0; t < evaluation.quantiles.size(); ++t) {
    const QuantileSums& sums = evaluation.quantiles[t];
    if (sums.weight == 0) continue;
    text += fmt::format("The quantiles of {} have a pinball loss of {}",
                        quote(schema.targets[t].name), format_score(sums.pinball / sums.weight));
    if (levels.size() > 1) {
      text += fmt::format("; {:.1f}% of the values lie from q{} to q{}, where {:.4g}% should",
                          100 * sums.covered / sums.weight, levels.front().share,
                          levels.back().share, 100 * (levels.back().share - levels.front().share));
    }
    text += ".\n";
  }
  return text;
}

Json score_table(const Schema& schema, const Score& score) {
  const bool has_linear = std::ranges::any_of(score.targets, &MetricSums::has_linear);
  Json rows = Json::array();
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const MetricSums& tally = tally_of(score, t);
    const auto add_row = [&](std::string_view target, std::string_view metric, double model,
                             double baseline, double linear) {
      Json& row = rows.emplace_back(Json::array({target, metric, model, baseline}));
      if (has_linear) row.push_back(tally.has_linear() ? linear : std::nan(""));
    };
    for (int m = 0; m < 2; ++m) {
      add_row(m == 0 ? schema.targets[t].name : "", metric_names(schema)[m],
              tally.scores(schema, tally.model)[m], tally.scores(schema, tally.baseline)[m],
              tally.scores(schema, tally.linear)[m]);
    }
    if (tally.classes.empty()) continue;
    add_row("", "auc", tally.mean_auc(&ClassSums::auc), tally.mean_auc(&ClassSums::baseline_auc),
            tally.mean_auc(&ClassSums::linear_auc));
  }
  const char* baseline = schema.goal == Goal::sharpe       ? "baseline (always 1)"
                         : schema.task == Task::regression ? "baseline (mean)"
                         : schema.task == Task::ctc        ? "baseline (commonest token)"
                         : schema.tells_next_class()       ? "baseline (last class or majority)"
                                                           : "baseline (majority)";
  Json head = Json::array({"target", "metric", "model", baseline});
  if (has_linear) head.push_back("linear model");
  return {{"head", std::move(head)}, {"rows", std::move(rows)}};
}

Json class_tables(const Schema& schema, const Score& score) {
  Json tables = Json::array();
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    Json rows = Json::array();
    for (const ClassScores& own : class_scores(schema.targets[t], tally_of(score, t)))
      rows.push_back(Json::array({own.label, own.rows, own.precision, own.recall, own.auc}));
    if (rows.empty()) continue;
    tables.push_back(
        {{"title", fmt::format("Classes of {}", schema.targets[t].name)},
         {"head",
          Json::array({schema.targets.size() > 1 ? schema.targets[t].name : "class",
                       fmt::format("{}s", schema.example()), "precision", "recall", "auc"})},
         {"rows", std::move(rows)}});
  }
  return tables;
}

Json verdict_json(const Schema& schema, const Score& score, bool is_held_out) {
  const std::string text = is_held_out ? table_verdict(schema, score).text() : "";
  return text.empty() ? Json() : Json(text);
}

std::string score_text(const Schema& schema, const Score& score, bool is_held_out) {
  constexpr std::size_t kMostClasses = 20;
  std::string text = table_text("lllr", score_table(schema, score));
  for (Json& table : class_tables(schema, score)) {
    Json& rows = table["rows"];
    const std::size_t count = rows.size();
    if (count > kMostClasses) rows.erase(rows.begin() + kMostClasses, rows.end());
    text += '\n' + table_text("llr", table);
    if (count > kMostClasses)
      text += fmt::format("  ({} more; --json has all)\n", count - kMostClasses);
  }
  if (is_held_out) {
    const std::vector<std::string> sentences = table_verdict(schema, score).sentences;
    if (!sentences.empty()) text += fmt::format("\n{}\n", fmt::join(sentences, "\n"));
  }
  if (schema.task != Task::ctc) return text;
  const MetricSums& tally = tally_of(score, 0);
  return text + fmt::format("  Of {} {}{}, {} substituted and {} deleted; {} inserted\n",
                            format_score(tally.weight), schema.weight ? "weighted " : "",
                            kTokenKinds[schema.targets.front().alphabet->kind],
                            format_score(tally.edits.substitutions),
                            format_score(tally.edits.deletions),
                            format_score(tally.edits.insertions));
}

void add_score_json(const Schema& schema, const Score& score, Json& object) {
  object["rows"] = score.rows;
  Json& scores = object["scores"] = Json::array();
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const MetricSums& tally = tally_of(score, t);
    Json& item = scores.emplace_back(Json{{"target", schema.targets[t].name}});
    item.update(metrics_of(schema, tally, tally.model, &ClassSums::auc));
    item["baseline"] = metrics_of(schema, tally, tally.baseline, &ClassSums::baseline_auc);
    if (tally.has_linear())
      item["linear"] = metrics_of(schema, tally, tally.linear, &ClassSums::linear_auc);
    if (schema.task == Task::classification) item["classes"] = Json::array();
    for (const ClassScores& own : class_scores(schema.targets[t], tally)) {
      item["classes"].push_back({{"class", own.label},
                                 {"rows", own.rows},
                                 {"precision", own.precision},
                                 {"recall", own.recall},
                                 {"auc", own.auc}});
    }
    if (schema.task != Task::ctc) continue;
    item.update({{"tokens", tally.weight},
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
    const MetricSums& tally = tally_of(score, t);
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
    for (const IdScore& one : evaluation.ids) {
      std::vector<std::string> row{one.id, std::to_string(one.score.rows)};
      add_score_cells(schema, one.score, row);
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
  return text + '\n' + score_text(schema, evaluation.overall, true) +
         quantiles_text(schema, evaluation);
}

Json evaluation_json(const Schema& schema, const Evaluation& evaluation) {
  Json json{{"task", kTasks[schema.task]}};
  add_score_json(schema, evaluation.overall, json);
  add_quantile_json(evaluation.levels, evaluation.quantiles, json);
  json["verdict"] = verdict_json(schema, evaluation.overall, true);
  json["rows_without_net"] = evaluation.rows_without_net;
  if (schema.recording) json["rows_unusable"] = evaluation.rows_unusable;
  Json& ids = json["ids"] = Json::array();
  for (const IdScore& one : evaluation.ids) {
    add_score_json(schema, one.score, ids.emplace_back(Json{{"id", one.id}}));
    add_quantile_json(evaluation.levels, one.quantiles, ids.back());
  }
  return json;
}

}  // namespace shoal
