#include "shoal/model.h"

#include <nlohmann/json.hpp>

#include "api/answer_columns.h"
#include "api/apply.h"
#include "api/input.h"
#include "api/internals.h"
#include "api/output.h"
#include "api/report/fleet_report.h"
#include "api/series_apply.h"
#include "api/transcription.h"
#include "io/encog/eg_file.h"
#include "io/encog/eg_sections.h"
#include "model/export/export.h"
#include "model/file/model_file.h"
#include "model/file/storage.h"
#include "model/members/encog/encog_model.h"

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

std::string predicted_text(Index given, Index rows) {
  return fmt::format("Predicted {} of {}\n", given, count_of(rows, "row"));
}

/// `summary` is the report's text. If it is empty, the rows that have numbers are counted.
Prediction deliver_table(Frame table, Index rows_without_net,
                         const std::vector<std::string>& fallbacks, const ModelInput& input,
                         const std::optional<std::string>& output,
                         const std::string& summary = "") {
  set_names_apart(table);
  const auto frame = std::make_shared<Frame>(std::move(table));
  const bool forecasts = input.model.schema.forecasts();
  const auto unusable =
      input.model.schema.recording ? std::optional(input.rows_unusable()) : std::nullopt;
  const auto text = [frame, summary] {
    if (!summary.empty()) return summary;
    const auto answers = std::ranges::find(frame->columns, Column::Kind::numbers, &Column::kind);
    return predicted_text(
        std::ranges::count_if(answers->numbers,
                              [](Packed cell) { return !std::isnan(cell.value()); }),
        frame->rows);
  };
  const auto json = [=] {
    Json all{{"rows", frame->rows},
             {"rows_without_net", rows_without_net},
             {"columns", columns_json(*frame)}};
    if (forecasts) all["fallbacks"] = fallbacks;
    if (unusable) all["rows_unusable"] = *unusable;
    return all;
  };
  const Report report = Internals::report({text, json, input.warnings});
  if (output && !input.settings.flag("json")) {
    write_table(*frame, *output);
  } else {
    deliver(report, input.settings, output);
  }
  return {Internals::table(frame), report};
}

Prediction forecast_job(const TrainedModel& model, const std::string& file, const Data& history,
                        const Data* future, const Settings& settings) {
  if (model.schema.horizon == 0)
    fail_usage("this model does not forecast, since it was trained {}; use predict",
               model.schema.recording  ? "on recordings"
               : model.schema.sequence ? "with --sequence"
               : model.schema.clock    ? "with --horizon 0"
                                       : "without --time");
  const auto output =
      checked_result(settings, {path_of(history), file, future != nullptr ? path_of(*future) : ""});
  ModelInput input(model, history, settings, Use::forecast);
  if (model.schema.tells_next_class()) {
    settings.refuse_forecast_options("this model's target holds classes");
    if (future != nullptr)
      fail_usage("--future is for forecasts of numbers, and this model's target holds classes");
    Application job(input);
    return deliver_table(job.forecast(), job.rows_without_net(), {}, input, output);
  }
  SeriesApplication job(input);
  Frame table = job.forecast(future);
  return deliver_table(std::move(table), job.rows_without_net(), job.fallbacks(), input, output);
}

}  // namespace

Model Model::load(const std::filesystem::path& path) {
  const FloatMode mode;
  std::error_code error;
  return {std::make_shared<const TrainedModel>(load_model(path)),
          std::filesystem::absolute(path, error)};
}

void Model::save(const std::filesystem::path& path) const {
  const FloatMode mode;
  if (names_export(path)) {
    export_model(*model_, path);
  } else {
    save_model(*model_, path);
  }
}

Model Model::from_bytes(std::string_view bytes) {
  const FloatMode mode;
  const std::string source = "the given bytes";
  return {std::make_shared<const TrainedModel>(starts_as_eg(bytes)
                                                   ? model_from_encog(parse_eg(bytes, source))
                                                   : parse_model(bytes, source)),
          {}};
}

std::string Model::bytes() const {
  const FloatMode mode;
  return model_bytes(*model_);
}

Prediction Model::predict(const Data& data, const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {path_of(data), file_});
  ModelInput input(*model_, data, settings, Use::predict);
  if (model_->schema.forecasts()) {
    SeriesApplication job(input);
    Frame table = job.predict();
    return deliver_table(std::move(table), job.rows_without_net(), job.fallbacks(), input, output);
  }
  if (model_->schema.task == Task::ctc) {
    Transcription job(input);
    Frame table = job.predict();
    return deliver_table(std::move(table), job.rows_without_net(), {}, input, output,
                         predicted_text(job.answered(), input.data->frame->rows));
  }
  Application job(input);
  return deliver_table(job.predict(), job.rows_without_net(), {}, input, output);
}

Prediction Model::align(const Data& data, const Options& options) const {
  const Schema& schema = model_->schema;
  if (schema.task != Task::ctc)
    fail_usage("this model gives no tokens to align, since it was trained without --task ctc");
  const Settings settings(options.values());
  const auto output = checked_result(settings, {path_of(data), file_});
  ModelInput input(*model_, data, settings, Use::align);
  Transcription job(input);
  Frame table = job.align();
  const std::string summary =
      fmt::format("Aligned {} in {}\n",
                  count_of(table.rows, input.data->encoder.has_transcripts() ? "given token"
                                                                             : "recognised token"),
                  count_of(job.answered(), schema.example()));
  return deliver_table(std::move(table), job.rows_without_net(), {}, input, output, summary);
}

Prediction Model::forecast(const Data& history, const Options& options) const {
  const Settings settings(options.values());
  const Data future = std::filesystem::path(settings.text("future").value_or(""));
  return forecast_job(*model_, file_, history, settings.has("future") ? &future : nullptr,
                      settings);
}

Prediction Model::forecast(const Data& history, const Data& future, const Options& options) const {
  const Settings settings(options.values());
  if (settings.has("future"))
    fail_usage("there are future rows, and the option 'future' names others; give one of the two");
  return forecast_job(*model_, file_, history, &future, settings);
}

Report Model::evaluate(const Data& data, const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {path_of(data), file_});
  ModelInput input(*model_, data, settings, Use::score);
  const auto report = [&]<class Scores>(Scores scores) {
    const auto result = std::make_shared<const Scores>(std::move(scores));
    const auto schema = std::make_shared<const Schema>(input.data->schema());
    return Internals::report({[=] { return evaluation_text(*schema, *result); },
                              [=] { return evaluation_json(*schema, *result); }, input.warnings});
  };
  if (model_->schema.task == Task::ctc)
    return deliver(report(Transcription(input).evaluate()), settings, output);
  return deliver(model_->schema.forecasts() ? report(SeriesApplication(input).evaluate())
                                            : report(Application(input).evaluate()),
                 settings, output);
}

Report Model::info(const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {file_});
  const auto id = chosen_id(*model_, settings);
  return deliver(Internals::report({[id, model = model_] { return info_text(*model, id); },
                                    [id, model = model_] { return fleet_json(*model, id, true); },
                                    encog_doubts(*model_)}),
                 settings, output);
}

std::string Model::report(const Options& options) const {
  const Settings settings(options.values());
  const auto output = checked_result(settings, {file_});
  const FloatMode mode;
  std::string page = fleet_page(*model_, chosen_id(*model_, settings), {});
  if (output) write_text(page, *output);
  return page;
}

}  // namespace shoal
