#include "api/report/model_report.h"

#include <nlohmann/json.hpp>

#include "api/report/encog_report.h"

namespace shoal {

std::string info_text(const TrainedModel& model, const std::optional<std::string>& id) {
  const auto groups = model.select(id);
  if (std::string imported = imported_encog_text(model); !imported.empty()) return imported;
  std::string options;
  for (const auto& [name, values] : model.options) {
    for (const std::string& value : values)
      options += fmt::format(
          " --{} {}", name, value.find(' ') == std::string::npos ? printable(value) : quote(value));
  }
  const ReportType& type = report_type(model);
  return fmt::format("{}, trained with{}\n\n{}\n{}", type.title(model), options,
                     type.summary(model, groups), type.details(model, groups));
}

Json run_json(const Outcome& run, bool with_curve) {
  Json json{{"status", kStatuses[run.status]},
            {"used", run.has_weights},
            {"epochs", run.epochs},
            {"best_epoch", run.best_epoch}};
  if (!with_curve) return json;
  Json& curve = json["curve"] = Json::array();
  for (Index i = 0; i < run.curve.points(); ++i) {
    curve.push_back(
        {(i + 1) * run.curve.stride, run.curve.losses[2 * i], run.curve.losses[2 * i + 1]});
  }
  return json;
}

std::string statuses_text(const std::map<Status, Index>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, kStatuses[status]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Json statuses_json(const std::map<Status, Index>& counts) {
  Json json;
  for (const auto& [status, count] : counts) json[std::string(kStatuses[status])] = count;
  return json;
}

}  // namespace shoal
