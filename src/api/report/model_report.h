#pragma once

#include "api/report/plots.h"
#include "model/file/schema_json.h"
#include "model/trained_model.h"

// A model of any kind, or with `id` one id of it.

namespace shoal {

/// The reports on one kind of model. Each describes `groups`, which are all of it or just some.
struct ReportType {
  using Groups = std::span<const GroupModel>;

  /// "A forecaster".
  std::string (*title)(const TrainedModel&);
  /// "on 3 series", for that many of what progress counts.
  std::string (*trained)(const TrainedModel&, Index count);
  /// How each column is read, the members, how their training ended, and their scores.
  std::string (*summary)(const TrainedModel&, Groups);
  /// A line for each run or series.
  std::string (*details)(const TrainedModel&, Groups);
  Json (*json)(const TrainedModel&, Groups, bool with_curves);
  std::string (*page)(const TrainedModel&, Groups, const Plots&,
                      std::span<const std::string> warnings);
};

extern const ReportType kTableReport;
extern const ReportType kSeriesReport;

inline const ReportType& report_type(const TrainedModel& model) {
  return model.schema.forecasts() ? kSeriesReport : kTableReport;
}

/// Its summary, with its options and its details.
std::string info_text(const TrainedModel& model, const std::optional<std::string>& id);

inline std::string model_page(const TrainedModel& model, std::span<const GroupModel> groups,
                              const Plots& plots, std::span<const std::string> warnings) {
  return report_type(model).page(model, groups, plots, warnings);
}

Json run_json(const Outcome& run, bool with_curve);

/// "3 completed, 1 diverged".
std::string statuses_text(const std::map<Status, Index>& counts);
Json statuses_json(const std::map<Status, Index>& counts);

}  // namespace shoal
