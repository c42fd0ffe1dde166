#include "report/training_report.h"

#include <nlohmann/json.hpp>

#include "report/model_report.h"

namespace shoal {
namespace {

double gflops(const TrainingRecord& record) {
  return record.operations / record.train_seconds / 1e9;
}

}  // namespace

std::string training_text(const Fleet& fleet, const TrainingRecord& record) {
  std::vector<std::string> notes = record.notes;
  if (fleet.schema.decimal == ',') notes.emplace_back("decimal commas");
  std::string text = fmt::format("Read {} from {}", count_of(record.rows, "row"), record.source);
  if (!notes.empty()) text += fmt::format(" ({})", fmt::join(notes, ", "));
  text +=
      fmt::format(" in {:.2f} s\n\n{}\n", record.read_seconds, model_text(fleet, fleet.entries));
  text += fmt::format("{} {} in {:.2f} s on {}, {}, at {:.3g} GFLOP/s\n",
                      record.interrupted ? "Interrupted training" : "Trained",
                      count_of(record.nets, "net"), record.train_seconds, record.device,
                      count_of(record.threads, "thread"), gflops(record));
  if (!record.file.empty()) text += fmt::format("Saved {}\n", printable(record.file));
  return text;
}

Json training_json(const Fleet& fleet, const TrainingRecord& record) {
  Json json{{"model", record.file.empty() ? Json() : Json(record.file)},
            {"interrupted", record.interrupted},
            {"data",
             {{"source", record.source},
              {"rows", record.rows},
              {"notes", record.notes},
              {"seconds", record.read_seconds}}},
            {"seconds", record.train_seconds},
            {"gflops", gflops(record)},
            {"device", record.device},
            {"threads", record.threads}};
  for (Json model = model_json(fleet, fleet.entries, false); const auto& item : model.items()) {
    json[item.key()] = std::move(item.value());
  }
  return json;
}

}  // namespace shoal
