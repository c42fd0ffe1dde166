#include "shoal/model.h"

#include <nlohmann/json.hpp>

#include "api/apply/answer_columns.h"
#include "api/apply/transcription.h"
#include "api/input.h"
#include "api/internals.h"
#include "api/options/call_options.h"
#include "api/output.h"
#include "api/report/model_report.h"
#include "base/paths.h"
#include "io/encog/eg_file.h"
#include "io/encog/eg_sections.h"
#include "model/export/export.h"
#include "model/file/model_file.h"
#include "model/file/storage.h"
#include "model/members/encog/encog_member.h"
#include "model/merged_model.h"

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

/// With --json, a report takes the place of the table.
std::optional<std::string> checked_answers(const Settings& settings,
                                           std::initializer_list<Paths> inputs) {
  return settings.json ? checked_result(settings, inputs) : checked_table(settings, inputs);
}

Prediction deliver_table(Answers answers, const ModelInput& input,
                         const std::optional<std::string>& output) {
  set_names_apart(answers.table);
  const auto frame = std::make_shared<Frame>(std::move(answers.table));
  const auto unusable =
      input.model.schema.recording ? std::optional(input.rows_unusable()) : std::nullopt;
  const auto text = [frame, summary = answers.summary] {
    if (!summary.empty()) return summary;
    const auto numbers = std::ranges::find(frame->columns, Column::Kind::numbers, &Column::kind);
    const auto is_given = [](Packed cell) { return !std::isnan(cell.value()); };
    return fmt::format("Predicted {} of {}\n", std::ranges::count_if(numbers->numbers, is_given),
                       count_of(frame->rows, "row"));
  };
  const auto json = [frame, unusable, without_net = answers.rows_without_net,
                     fallbacks = answers.fallbacks] {
    Json all{{"rows", frame->rows},
             {"rows_without_net", without_net},
             {"columns", columns_json(*frame)}};
    if (fallbacks) all["fallbacks"] = *fallbacks;
    if (unusable) all["rows_unusable"] = *unusable;
    return all;
  };
  const Report report = Internals::report({text, json, input.warnings});
  if (output && !input.settings.json) {
    const auto& clock = input.model.schema.clock;
    write_table(*frame, *output, clock ? clock->columns : std::vector<std::string>());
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
  const auto output = checked_answers(
      settings, {paths_of(history), file, future != nullptr ? paths_of(*future) : ""});
  ModelInput input(model, history, settings, Use::forecast);
  return deliver_table(make_application(input)->forecast(future), input, output);
}

Prediction explain_job(const TrainedModel& model, const std::string& file, const Data& data,
                       const Data* future, const Settings& settings) {
  const auto output =
      checked_answers(settings, {paths_of(data), file, future != nullptr ? paths_of(*future) : ""});
  ModelInput input(model, data, settings, use_to_explain(model.schema));
  return deliver_table(make_application(input)->explain(future), input, output);
}

/// Those that are given, or else any that the options name.
std::optional<Data> future_rows(const Settings& settings, const Data* given) {
  if (settings.future && given != nullptr)
    fail_usage("there are future rows, and the option 'future' names others; give one of the two");
  if (settings.future) return to_path(*settings.future);
  return given != nullptr ? std::optional(*given) : std::nullopt;
}

Prediction with_future(decltype(forecast_job) job, std::string_view call, const TrainedModel& model,
                       const std::string& file, const Data& data, const Data* given,
                       const Options& options) {
  const Settings settings = checked_settings(call, options, model, {&data, given});
  const std::optional<Data> future = future_rows(settings, given);
  return job(model, file, data, future ? &*future : nullptr, settings);
}

/// What reports describe: the model, or of a merged one the part with the --id or its overview.
std::shared_ptr<const TrainedModel> described(const std::shared_ptr<const TrainedModel>& model,
                                              const Settings& settings) {
  if (model->is_merged() && !settings.id) return std::make_shared<TrainedModel>(overview(*model));
  return {model, &model->part_for(settings.id)};
}

/// Its text is the page.
Report report_job(const std::shared_ptr<const TrainedModel>& whole, const std::string& file,
                  const Data* data, const Options& options, const Data* ahead = nullptr) {
  const Settings settings = checked_settings("report", options, *whole, {data, ahead});
  const std::optional<Data> future = future_rows(settings, ahead);
  const auto shown = described(whole, settings);
  const TrainedModel& model = *shown;
  const auto output = checked_result(
      settings, {file, data != nullptr ? paths_of(*data) : "", future ? paths_of(*future) : ""});
  const FloatMode mode;
  const auto groups = model.select(chosen_id(model, settings));
  Plots plots;
  std::vector<std::string> warnings;
  if (data != nullptr) {
    ModelInput input(*whole, *data, settings, use_to_explain(model.schema));
    plots = make_application(input)->plots(future ? &*future : nullptr);
    std::vector<std::string> absent;
    for (const GroupModel& group : groups) {
      if (group.series && !plots.series.contains(group.id)) absent.push_back(group.id);
    }
    if (!absent.empty()) {
      input.warn_or_fail(fmt::format("{} has no rows to plot for {}", input.data->frame->source,
                                     quote_some(absent, 5)));
    }
    warnings = std::move(input.warnings);
  } else if (settings.future) {
    fail_usage("--future continues the data, and none was given");
  }
  const auto page = std::make_shared<const std::string>(model_page(model, groups, plots, warnings));
  if (output) write_text(*page, *output);
  return Internals::report({[page] { return *page; },
                            [page] {
                              return Json{{"page", *page}};
                            },
                            warnings});
}

}  // namespace

Model Model::load(const std::filesystem::path& path) {
  const FloatMode mode;
  const std::string file = path_text(path);
  return {std::make_shared<const TrainedModel>(load_model(file)), absolute_path(file)};
}

void Model::save(const std::filesystem::path& path) const {
  const FloatMode mode;
  if (const std::string file = path_text(path); names_export(file)) {
    export_model(*model_, file);
  } else {
    check_model_file(file);
    save_model(*model_, file);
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
  const Settings settings = checked_settings("predict", options, *model_, {&data});
  const auto output = checked_answers(settings, {paths_of(data), file_});
  ModelInput input(*model_, data, settings, Use::predict);
  return deliver_table(make_application(input)->predict(), input, output);
}

Prediction Model::align(const Data& data, const Options& options) const {
  const Settings settings = checked_settings("align", options, *model_, {&data});
  if (model_->schema.task != Task::ctc)
    fail_usage("this model gives no tokens to align, since it was trained without --task ctc");
  const auto output = checked_answers(settings, {paths_of(data), file_});
  ModelInput input(model_->part_for(settings.id), data, settings, Use::align);
  return deliver_table(Transcription(input).align(), input, output);
}

Prediction Model::forecast(const Data& history, const Options& options) const {
  return with_future(forecast_job, "forecast", *model_, file_, history, nullptr, options);
}

Prediction Model::forecast(const Data& history, const Data& future, const Options& options) const {
  return with_future(forecast_job, "forecast", *model_, file_, history, &future, options);
}

Prediction Model::explain(const Data& data, const Options& options) const {
  return with_future(explain_job, "explain", *model_, file_, data, nullptr, options);
}

Prediction Model::explain(const Data& history, const Data& future, const Options& options) const {
  return with_future(explain_job, "explain", *model_, file_, history, &future, options);
}

Report Model::evaluate(const Data& data, const Options& options) const {
  const Settings settings = checked_settings("eval", options, *model_, {&data});
  const auto output = checked_result(settings, {paths_of(data), file_});
  ModelInput input(*model_, data, settings, Use::score);
  return deliver(make_application(input)->evaluate(), settings, output);
}

Report Model::info(const Options& options) const {
  const Settings settings = checked_settings("info", options, *model_);
  const auto output = checked_result(settings, {file_});
  const auto id = chosen_id(*model_, settings);
  const auto model = described(model_, settings);
  const std::string merged =
      model_->is_merged() && !id
          ? fmt::format(
                "Merged from {} parts. The columns below are those of them all, and any shared "
                "nets are the largest part's; --id shows an id's own.\n",
                model_->parts.size())
          : "";
  return deliver(
      Internals::report(
          {[=] { return merged + info_text(*model, id); },
           [id, model] { return report_type(*model).json(*model, model->select(id), true); },
           model_->warnings()}),
      settings, output);
}

std::string Model::report(const Options& options) const {
  return report_job(model_, file_, nullptr, options).text();
}

Report Model::report(const Data& data, const Options& options) const {
  return report_job(model_, file_, &data, options);
}

Report Model::report(const Data& data, const Data& future, const Options& options) const {
  return report_job(model_, file_, &data, options, &future);
}

}  // namespace shoal
