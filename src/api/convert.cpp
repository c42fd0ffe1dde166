#include "shoal/convert.h"

#include <algorithm>
#include <string>

#include <nlohmann/json.hpp>

#include "api/apply/model_input.h"
#include "api/convert_data.h"
#include "api/convert_table.h"
#include "api/internals.h"
#include "api/options/call_options.h"
#include "api/output.h"
#include "api/report/encog_report.h"
#include "base/file.h"
#include "base/paths.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "model/export/export.h"
#include "model/file/storage.h"
#include "shoal/report.h"

namespace shoal {
namespace {

void warn_of_no_file(std::span<const std::string> ids, std::vector<std::string>& warnings) {
  if (!ids.empty())
    warnings.push_back(fmt::format("there is no net, and so no file, for {}", quote_some(ids, 5)));
}

Report export_report(const Exported& exported, std::vector<std::string> warnings) {
  warn_of_no_file(exported.without_net, warnings);
  if (!exported.too_short.empty()) {
    warnings.push_back(fmt::format(
        "the history of {} was shorter than its nets need; its file gives NaN until it has that "
        "many rows, which fewer --lags would hasten",
        quote_some(exported.too_short, 5)));
  }
  std::string text = exported.manifest.rows + "\n";
  Json json{{"files", exported.files}};
  for (const auto& [key, names] : exported.manifest.lists) {
    text += fmt::format("{:<15}{}\n", key, quote_some(names));
    json[std::string(key)] = names;
  }
  if (const auto& size = exported.footprint) {
    text += fmt::format("{:<15}{}\n", "prefix", exported.prefix);
    text += fmt::format("{:<15}at most {} bytes: {} of state, {} of stack\n", "RAM", size->ram(),
                        size->state, size->stack);
    text += fmt::format("{:<15}at most {} bytes: {} of constants, {} of code\n", "flash",
                        size->flash(), size->data, size->code);
    json.update({{"prefix", exported.prefix},
                 {"state_bytes", size->state},
                 {"stack_bytes", size->stack},
                 {"ram_bytes", size->ram()},
                 {"data_bytes", size->data},
                 {"flash_bytes", size->flash()}});
  }
  text += saved_text(exported.files);
  return ready_report(std::move(text), std::move(json), std::move(warnings));
}

/// From a .shoal or EG file to either, to ONNX or to a C header. For all but .shoal, the option
/// `id` picks one net of a fleet.
Report convert_model(const std::string& in, const std::string& out, const Settings& settings) {
  check_model_file(out);
  const bool is_eg = names_eg_file(out);
  if (settings.id && !is_eg && !names_export(out))
    fail_usage("--id picks the net for an EG, ONNX or C file; leave it out");
  const FloatMode mode;
  const TrainedModel loaded = load_model(in);
  const TrainedModel& model = is_eg ? loaded.part_for(settings.id) : loaded;
  const auto id = chosen_id(model, settings);
  std::vector<std::string> warnings = model.warnings();
  if (names_export(out)) return export_report(export_model(model, out, id), std::move(warnings));

  const std::vector<std::string> files = save_model(model, out, id);
  std::vector<std::string> without_net;
  for (const GroupModel& group : model.groups) {
    if (is_eg && !id && !group.is_trained()) without_net.push_back(group.id);
  }
  warn_of_no_file(without_net, warnings);

  const bool loses_names = is_eg && !model.schema.by_position;
  std::string text = (loses_names ? eg_layout_text(model.schema) : "") + saved_text(files);
  Json json{{"files", files}};
  if (is_eg) json.update(eg_layout_json(model.schema));
  return ready_report(std::move(text), std::move(json), std::move(warnings));
}

bool has_any_extension(const std::string& path, std::initializer_list<std::string_view> all) {
  return std::ranges::any_of(all, [&](std::string_view one) { return has_extension(path, one); });
}

constexpr std::string_view kDataNames = ".csv, .tsv, .csv.gz, .parquet, .egb or .npy";

[[noreturn]] void refuse_kind(const std::string& path) {
  fail_usage(
      "the name {} is of no known kind; convert writes data as {}, and a model as .shoal, .eg, "
      ".onnx or .h",
      quote(path), kDataNames);
}

}  // namespace

Report convert(const std::filesystem::path& in_path, const std::filesystem::path& out_path,
               const Options& options) {
  const std::string in = path_text(in_path);
  const std::string out = path_text(out_path);
  check_options("convert", options);
  const Settings settings(options.values());
  const bool from_binary = is_egb_file(in) || is_npy_file(in);
  const bool from_model = !from_binary && (has_extension(in, ".shoal") || is_eg_file(in));
  const bool to_model = has_any_extension(out, {".shoal", ".eg"}) || names_export(out);
  const bool to_records = has_any_extension(out, {".egb", ".npy"});
  if (!to_model && !to_records && !names_table(out)) refuse_kind(out);
  if (from_model != to_model) {
    fail_usage("{} is {}, so it can become {}, but not {}", printable(in),
               from_model ? "a model" : "data",
               from_model ? ".shoal, .eg, .onnx or .h" : kDataNames, printable(out));
  }
  if (!from_model && settings.id)
    fail_usage("--id picks a net from a model, and this is data; leave it out");
  Paths inputs = in;
  if (settings.labels) inputs.push_back(*settings.labels);
  check_sheet(settings, inputs);
  if (from_model) {
    for (const auto& [name, values] : settings.values()) {
      if (name != "id" && name != "threads" && name != "json" && name != "quiet")
        fail_usage("--{} is for converting data, and this is a model; leave it out", name);
    }
    check_destination(out, in);
    return convert_model(in, out, settings);
  }

  const bool to_csv = has_extension(out, ".csv");
  if (to_records || (from_binary && to_csv)) {
    return convert_data(in, out,
                        to_csv                       ? DataFormat::csv
                        : has_extension(out, ".egb") ? DataFormat::egb
                                                     : DataFormat::npy,
                        settings);
  }
  return convert_table(in, out, settings);
}

}  // namespace shoal
