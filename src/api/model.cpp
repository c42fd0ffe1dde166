#include "shoal/model.h"

#include <nlohmann/json.hpp>

#include "api/apply.h"
#include "api/internals.h"
#include "base/file.h"
#include "io/csv_writer.h"
#include "model/model_file.h"
#include "report/model_report.h"

namespace shoal {
namespace {

Json columns_json(const Frame& frame) {
  Json columns = Json::object();
  for (const Column& column : frame.columns) {
    Json& values = columns[column.name] = Json::array();
    for (Index row = 0; row < frame.rows; ++row) {
      if (column.kind == Column::Kind::text) {
        values.push_back(column.text(row));
      } else {
        // The same digits as in CSV, without those that packing left behind.
        values.push_back(
            parse_double(format_number(column.numbers[row].value())).value_or(std::nan("")));
      }
    }
  }
  return columns;
}

}  // namespace

Model Model::load(const std::filesystem::path& path) {
  std::error_code error;
  return {std::make_shared<const Fleet>(load_fleet(path)), std::filesystem::absolute(path, error)};
}

void Model::save(const std::filesystem::path& path) const {
  save_fleet(*fleet_, path);
}

Prediction Model::predict(const Data& data, const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {path_of(data), file_});
  Application job(*fleet_, data, settings, Encoder::Use::predict);
  const auto frame = std::make_shared<Frame>(job.predict());
  const Index empty = job.rows_without_net();
  const Report report = Internals::report(
      {[=] {
         return fmt::format("Predicted {} of {}\n", frame->rows - empty,
                            count_of(frame->rows, "row"));
       },
       [=] {
         return Json{
             {"rows", frame->rows}, {"rows_without_net", empty}, {"columns", columns_json(*frame)}};
       },
       job.warnings()});
  if (output && !settings.flag("json")) {
    OutputFile file(*output);
    write_csv(*frame, [&](std::string_view piece) { file.write(piece); });
    file.commit();
  } else {
    deliver(report, settings, output);
  }
  return {Internals::table(frame), report};
}

Report Model::evaluate(const Data& data, const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {path_of(data), file_});
  Application job(*fleet_, data, settings, Encoder::Use::score);
  const auto result = std::make_shared<const Evaluation>(job.evaluate());
  return deliver(Internals::report(
                     {[result, fleet = fleet_] { return evaluation_text(fleet->schema, *result); },
                      [result, fleet = fleet_] { return evaluation_json(fleet->schema, *result); },
                      job.warnings()}),
                 settings, output);
}

Report Model::info(const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {file_});
  std::span<const Entry> entries = fleet_->entries;
  if (const auto id = settings.text("id")) entries = {&fleet_->require(canonical(*id)), 1};
  const auto text = [entries, fleet = fleet_] {
    std::string options;
    for (const auto& [name, values] : fleet->options) {
      for (const std::string& value : values)
        options +=
            fmt::format(" --{} {}", name,
                        value.find(' ') == std::string::npos ? printable(value) : quote(value));
    }
    return fmt::format("A {} model, trained with{}\n\n{}\n{}", kTasks[fleet->schema.task], options,
                       model_text(*fleet, entries), nets_text(*fleet, entries));
  };
  const auto json = [entries, fleet = fleet_] { return model_json(*fleet, entries, true); };
  return deliver(Internals::report({text, json, {}}), settings, output);
}

}  // namespace shoal
