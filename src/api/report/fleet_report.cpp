#include "api/report/fleet_report.h"

#include <nlohmann/json.hpp>

#include "api/report/encog_report.h"
#include "api/report/forecaster_report.h"
#include "api/report/model_page.h"
#include "api/report/model_report.h"
#include "api/report/series_page.h"

namespace shoal {
namespace {

std::span<const Entry> entries_of(const TrainedModel& model, const std::optional<std::string>& id) {
  return id ? std::span(&model.require(*id), 1) : model.entries;
}

std::span<const SeriesEntry> series_of(const TrainedModel& model,
                                       const std::optional<std::string>& id) {
  return id ? std::span(&model.require_series(*id), 1) : model.forecaster.series;
}

}  // namespace

std::string fleet_text(const TrainedModel& model) {
  const SeriesModels& forecaster = model.forecaster;
  if (!model.schema.forecasts()) return model_text(model, model.entries);
  return forecaster_text(model, forecaster.series) +
         pooling_advice(forecaster.pooling, std::ssize(forecaster.series));
}

std::string info_text(const TrainedModel& model, const std::optional<std::string>& id) {
  std::string options;
  for (const auto& [name, values] : model.options) {
    for (const std::string& value : values)
      options += fmt::format(
          " --{} {}", name, value.find(' ') == std::string::npos ? printable(value) : quote(value));
  }
  if (model.schema.forecasts()) {
    const auto series = series_of(model, id);
    return fmt::format("A forecaster, trained with{}\n\n{}\n{}", options,
                       forecaster_text(model, series),
                       tracks_text(model.schema, training_scores(series, false)));
  }
  const auto entries = entries_of(model, id);
  if (model.encog && entries.front().is_imported())
    return fmt::format("{}\nIts shape is {}, and it takes its inputs by position, as they are.\n",
                       encog_text(*model.encog), shape_text(model, model.arch(entries.front())));
  return fmt::format("A {} model, trained with{}\n\n{}\n{}", kTasks[model.schema.task], options,
                     model_text(model, entries), nets_text(model, entries));
}

Json fleet_json(const TrainedModel& model, const std::optional<std::string>& id, bool with_curves) {
  return model.schema.forecasts() ? forecaster_json(model, series_of(model, id), with_curves)
                                  : model_json(model, entries_of(model, id), with_curves);
}

std::string fleet_page(const TrainedModel& model, const std::optional<std::string>& id,
                       std::span<const std::string> warnings) {
  return model.schema.forecasts() ? forecaster_page(model, series_of(model, id), warnings)
                                  : model_page(model, entries_of(model, id), warnings);
}

}  // namespace shoal
