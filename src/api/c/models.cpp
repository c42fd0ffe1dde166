#include "api/c/handles.h"
#include "api/c/json_options.h"
#include "api/internals.h"
#include "base/paths.h"
#include "base/text_filter.h"
#include "shoal/encog.h"

namespace shoal::c {
namespace {

/// For a call whose result is a table, and so can be JSON only in a file.
Options options_for_table(const char* json, std::string_view call,
                          std::initializer_list<const Data*> inputs) {
  Options options = parse_options(json, call, inputs);
  if (options.values().contains("json") && !options.values().contains("output"))
    fail_usage("{} gives a table, so --json needs a file to write; name one in -o", call);
  return options;
}

template <class Job>
shoal_status give_prediction(shoal_table** result, shoal_report** report, const Job& job) {
  clear(report);
  return give(result, "result", [&] {
    const Prediction prediction = job();
    give_report(prediction.report, report);
    return new_table(prediction.table);
  });
}

}  // namespace
}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_model_load(const char* path, shoal_model** model) {
  return give(model, "model",
              [&] { return new shoal_model{Model::load(to_path(given_text(path, "path")))}; });
}

shoal_status shoal_model_from_bytes(const void* bytes, int64_t size, shoal_model** model) {
  return give(model, "model", [&] {
    const auto all = given_array(static_cast<const char*>(bytes), size, "bytes");
    return new shoal_model{Model::from_bytes({all.data(), all.size()})};
  });
}

shoal_status shoal_model_save(const shoal_model* model, const char* path) {
  return guard([&] { model_of(model).save(to_path(given_text(path, "path"))); });
}

shoal_status shoal_model_to_bytes(const shoal_model* model, void** bytes, int64_t* size) {
  clear(size);
  return give(bytes, "bytes", [&] {
    const std::string all = model_of(model).bytes();
    given(size, "size") = std::ssize(all);
    return copy_text(all);
  });
}

shoal_status shoal_model_to_encog(const shoal_model* model, char** text) {
  return give(text, "text", [&] { return copy_text(encog::text(model_of(model))); });
}

void shoal_model_free(shoal_model* model) {
  delete model;
}

shoal_status shoal_model_predict(const shoal_model* model, const shoal_table* data,
                                 const char* options, shoal_table** result, shoal_report** report) {
  return give_prediction(result, report, [&] {
    const Data rows = data_of(data, "data");
    return model_of(model).predict(rows, options_for_table(options, "predict", {&rows}));
  });
}

shoal_status shoal_model_forecast(const shoal_model* model, const shoal_table* history,
                                  const shoal_table* future, const char* options,
                                  shoal_table** result, shoal_report** report) {
  return give_prediction(result, report, [&] {
    const Data past = data_of(history, "history");
    if (future == nullptr)
      return model_of(model).forecast(past, options_for_table(options, "forecast", {&past}));
    const Data ahead = data_of(future, "future");
    return model_of(model).forecast(past, ahead,
                                    options_for_table(options, "forecast", {&past, &ahead}));
  });
}

shoal_status shoal_model_forecasts(const shoal_model* model, int32_t* forecasts) {
  return guard([&] {
    given(forecasts, "forecasts") = Internals::trained(model_of(model)).schema.forecasts() ? 1 : 0;
  });
}

shoal_status shoal_model_explain(const shoal_model* model, const shoal_table* data,
                                 const shoal_table* future, const char* options,
                                 shoal_table** result, shoal_report** report) {
  return give_prediction(result, report, [&] {
    const Data rows = data_of(data, "data");
    if (future == nullptr)
      return model_of(model).explain(rows, options_for_table(options, "explain", {&rows}));
    const Data ahead = data_of(future, "future");
    return model_of(model).explain(rows, ahead,
                                   options_for_table(options, "explain", {&rows, &ahead}));
  });
}

shoal_status shoal_model_align(const shoal_model* model, const shoal_table* data,
                               const char* options, shoal_table** result, shoal_report** report) {
  return give_prediction(result, report, [&] {
    const Data rows = data_of(data, "data");
    return model_of(model).align(rows, options_for_table(options, "align", {&rows}));
  });
}

shoal_status shoal_model_evaluate(const shoal_model* model, const shoal_table* data,
                                  const char* options, shoal_report** report) {
  clear(report);
  return guard([&] {
    const Data rows = data_of(data, "data");
    give_report(model_of(model).evaluate(rows, parse_options(options, "eval", {&rows})), report);
  });
}

shoal_status shoal_model_info(const shoal_model* model, const char* options,
                              shoal_report** report) {
  clear(report);
  return guard([&] { give_report(model_of(model).info(parse_options(options, "info")), report); });
}

shoal_status shoal_model_page(const shoal_model* model, const char* options, char** html) {
  return give(html, "html", [&] {
    return copy_text(
        without_marks(model_of(model).report(parse_options(options, "report", {nullptr}))));
  });
}

shoal_status shoal_model_page_with_data(const shoal_model* model, const shoal_table* data,
                                        const char* options, shoal_report** report) {
  clear(report);
  return guard([&] {
    const Data rows = data_of(data, "data");
    give_report(model_of(model).report(rows, parse_options(options, "report", {&rows})), report,
                true);
  });
}

shoal_status shoal_model_page_with_future(const shoal_model* model, const shoal_table* data,
                                          const shoal_table* future, const char* options,
                                          shoal_report** report) {
  clear(report);
  return guard([&] {
    const Data rows = data_of(data, "data");
    const Data ahead = data_of(future, "future");
    const Options parsed = parse_options(options, "report", {&rows, &ahead});
    give_report(model_of(model).report(rows, ahead, parsed), report, true);
  });
}

}  // extern "C"
