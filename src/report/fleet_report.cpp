#include "report/fleet_report.h"

#include <nlohmann/json.hpp>

#include "report/encog_report.h"
#include "report/forecaster_report.h"
#include "report/model_page.h"
#include "report/model_report.h"
#include "report/series_page.h"

namespace shoal {
namespace {

std::span<const Entry> entries_of(const Fleet& fleet, const std::optional<std::string>& id) {
  return id ? std::span(&fleet.require(*id), 1) : fleet.entries;
}

std::span<const SeriesEntry> series_of(const Fleet& fleet, const std::optional<std::string>& id) {
  return id ? std::span(&fleet.require_series(*id), 1) : fleet.forecaster.series;
}

}  // namespace

std::string fleet_text(const Fleet& fleet) {
  const Forecaster& forecaster = fleet.forecaster;
  if (!fleet.schema.forecasts()) return model_text(fleet, fleet.entries);
  return forecaster_text(fleet, forecaster.series) +
         pooling_advice(forecaster.pooling, std::ssize(forecaster.series));
}

std::string info_text(const Fleet& fleet, const std::optional<std::string>& id) {
  std::string options;
  for (const auto& [name, values] : fleet.options) {
    for (const std::string& value : values)
      options += fmt::format(
          " --{} {}", name, value.find(' ') == std::string::npos ? printable(value) : quote(value));
  }
  if (fleet.schema.forecasts()) {
    const auto series = series_of(fleet, id);
    return fmt::format("A forecaster, trained with{}\n\n{}\n{}", options,
                       forecaster_text(fleet, series),
                       tracks_text(fleet.schema, training_scores(series, false)));
  }
  const auto entries = entries_of(fleet, id);
  if (fleet.encog && entries.front().is_imported())
    return fmt::format("{}\nIts shape is {}, and it takes its inputs by position, as they are.\n",
                       encog_text(*fleet.encog), shape_text(fleet, fleet.plan(entries.front())));
  return fmt::format("A {} model, trained with{}\n\n{}\n{}", kTasks[fleet.schema.task], options,
                     model_text(fleet, entries), nets_text(fleet, entries));
}

Json fleet_json(const Fleet& fleet, const std::optional<std::string>& id, bool with_curves) {
  return fleet.schema.forecasts() ? forecaster_json(fleet, series_of(fleet, id), with_curves)
                                  : model_json(fleet, entries_of(fleet, id), with_curves);
}

std::string fleet_page(const Fleet& fleet, const std::optional<std::string>& id,
                       std::span<const std::string> warnings) {
  return fleet.schema.forecasts() ? forecaster_page(fleet, series_of(fleet, id), warnings)
                                  : model_page(fleet, entries_of(fleet, id), warnings);
}

}  // namespace shoal
