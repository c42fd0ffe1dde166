#pragma once

#include <string>
#include <vector>

#include "model/file/schema_json.h"
#include "model/trained_model.h"

// Forecasts' scores beside the naive ones', as train, eval and backtest give them.

namespace shoal {

/// How one target of one series fared.
struct TargetResult {
  std::string id{};
  Index target = 0;
  Status status = Status::completed;
  bool falls_back = false;
  bool counts = true;  ///< Towards the overall scores.
  SeriesScore score{};
  PlotData plot{};
  std::vector<Curve> curves{};
  Index summed_columns = 0;  ///< Above 0 for a total, which the overall scores leave out.
  /// In a backtest of totals: of the lowest level's own forecasts, added up.
  SeriesScore bottom_up{};

  /// Adds a later fold's.
  void add_later(TargetResult later);
};

TargetResult result_of(const GroupModel& group, Index target, bool with_curves);

struct SeriesEvaluation {
  std::vector<TargetResult> targets{};  ///< By id, then by target.
  std::array<QuantileLevel, 2> band = usual_band();
  bool in_sample = false;  ///< The nets trained on steps that were scored.
  Index rows_without_net = 0;

  [[nodiscard]] Metrics totals(Index target) const;
  /// "80%".
  [[nodiscard]] std::string band_name() const;
  /// "120 forecast steps of 3 series".
  [[nodiscard]] std::string extent(const Schema& schema) const;
};

std::string_view name_of(ForecastSource rival);

/// A heading and a row for each target and metric: two labels, then the rivals' scores.
Json scores_table(const Schema& schema, const SeriesEvaluation& evaluation);
/// In plain words, whether the model beats the better naive forecast.
std::string verdict(const Schema& schema, const SeriesEvaluation& evaluation, Index target);

/// That table and the verdicts.
std::string series_scores_text(const Schema& schema, const SeriesEvaluation& evaluation);
/// A line for each series and target.
std::string results_text(const Schema& schema, const SeriesEvaluation& evaluation);

Json metrics_json(const Metrics& totals, ForecastSource rival);
Json target_metrics_json(const Target& target, const Metrics& totals);
/// Adds "rows", "scores" and "ids".
void add_series_scores_json(const Schema& schema, const SeriesEvaluation& evaluation, Json& object);

std::string evaluation_text(const Schema& schema, const SeriesEvaluation& evaluation);
Json evaluation_json(const Schema& schema, const SeriesEvaluation& evaluation);

}  // namespace shoal
