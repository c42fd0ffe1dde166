#include "api/options/call_options.h"

#include <algorithm>

#include "api/internals.h"
#include "api/options/option_table.h"
#include "base/paths.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"

namespace shoal {
namespace {

using Inputs = std::initializer_list<const Data*>;

std::vector<std::string> calls_that_take(const OptionSpec& spec) {
  std::vector<std::string> calls = split(spec.info.commands, ' ');
  if (spec.has(OptionSpec::kForStream)) calls.emplace_back("stream");
  if (spec.has(OptionSpec::kForSearch)) calls.emplace_back("search");
  return calls;
}

bool is_taken_by(std::string_view call, const OptionSpec& spec) {
  return std::ranges::count(calls_that_take(spec), call) > 0;
}

/// Only the libraries get this message, since the program has no flag for such an option.
[[noreturn]] void refuse_for_call(std::string_view call, const OptionSpec& spec) {
  std::vector<std::string> others = calls_that_take(spec);
  std::ranges::replace(others, std::string("eval"), std::string("evaluate"));
  fail_usage("{} takes no --{}, which is for {}; leave it out", call == "eval" ? "evaluate" : call,
             spec.info.name, fmt::join(others, ", "));
}

/// Whether the job reads a file to which the options on files can apply.
bool reads_table_file(const OptionValues& values, Inputs inputs) {
  const auto labels = values.find("labels");
  const bool has_label_table = labels != values.end() && !is_npy_file(labels->second.front());
  return values.contains("future") || std::ranges::any_of(inputs, [&](const Data* data) {
           // Beside an array, the options are for the labels.
           if (const auto* table = std::get_if<Table>(data))
             return has_label_table && Internals::frame(*table)->array.has_value();
           if (const auto* path = std::get_if<std::filesystem::path>(data))
             return is_npy_file(path_text(*path)) ? has_label_table
                                                  : !is_egb_file(path_text(*path));
           return data != nullptr;
         });
}

void check_values(std::string_view call, const OptionValues& values, Inputs inputs) {
  for (const auto& option : values) {
    const OptionSpec& spec = find_option(option.first);
    if (!is_taken_by(call, spec)) refuse_for_call(call, spec);
    if (inputs.size() == 0) continue;
    if (spec.has(OptionSpec::kOfData) && *inputs.begin() == nullptr)
      fail_usage("--{} says how to read the data, and none was given", spec.info.name);
    if (spec.has(OptionSpec::kOfFile) && !reads_table_file(values, inputs))
      fail_usage("--{} is for reading a text file or a workbook, and there is none; leave it out",
                 spec.info.name);
  }
}

/// `values` without those that were part of the model's training. A model records only some of its
/// options, so the others count as such if they come with one that it does record.
OptionValues beyond_training(OptionValues values, const TrainedModel& model) {
  const auto is_recorded = [&](const auto& option) {
    const auto found = model.options.find(option.first);
    return found != model.options.end() && found->second == option.second;
  };
  if (std::ranges::none_of(values, is_recorded)) return values;
  std::erase_if(values, [&](const auto& option) {
    const OptionSpec& spec = find_option(option.first);
    return spec.has(OptionSpec::kInherited) ? is_recorded(option) : is_taken_by("train", spec);
  });
  return values;
}

}  // namespace

void check_options(std::string_view call, const Options& options, Inputs inputs) {
  check_values(call, options.values(), inputs);
}

Settings checked_settings(std::string_view call, const Options& options, const TrainedModel& model,
                          Inputs inputs) {
  const OptionValues beyond = beyond_training(options.values(), model);
  check_values(call, beyond, inputs);
  if (call == "predict" && model.schema.forecasts() && beyond.contains("quantiles"))
    fail_usage("a forecaster gives its --quantiles with forecast, and not with predict");
  Settings settings(options.values());
  settings.check_placement(model);
  settings.check_quantiles(model.schema);
  if (!model.schema.forecasts()) {
    settings.refuse_forecast_options(model.schema.horizon > 0 ? "this model's target holds classes"
                                                              : "this model makes none");
  }
  return settings;
}

}  // namespace shoal
