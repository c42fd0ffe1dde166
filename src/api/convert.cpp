#include "shoal/convert.h"

#include <algorithm>

#include "api/convert_data.h"
#include "api/convert_model.h"
#include "api/output.h"
#include "base/file.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "model/export/export.h"

namespace shoal {
namespace {

bool has_any_extension(const std::string& path, std::initializer_list<std::string_view> all) {
  return std::ranges::any_of(all, [&](std::string_view one) { return has_extension(path, one); });
}

[[noreturn]] void refuse_kind(const std::string& path) {
  fail_usage(
      "the name {} is of no known kind; convert takes data as .csv, .egb or .npy, and models as "
      ".shoal or .eg; it also writes a model as .onnx or .h",
      quote(path));
}

}  // namespace

Report convert(const std::filesystem::path& in, const std::filesystem::path& out,
               const Options& options) {
  const Settings settings(options.values());
  const bool from_binary = is_egb_file(in) || is_npy_file(in);
  const bool from_csv = !from_binary && (in == "-" || is_special_file(in) ||
                                         has_any_extension(in, {".csv", ".tsv", ".txt", ".gz"}));
  const bool from_model = !from_binary && !from_csv;
  if (from_model && !has_extension(in.string(), ".shoal") && !is_eg_file(in)) refuse_kind(in);
  const bool to_model = has_any_extension(out, {".shoal", ".eg"}) || names_export(out);
  if (!to_model && !has_any_extension(out, {".csv", ".egb", ".npy"})) refuse_kind(out);
  if (from_model != to_model) {
    fail_usage("{} is {}, so it can become {}, but not {}", printable(in.string()),
               from_model ? "a model" : "data",
               from_model ? ".shoal, .eg, .onnx or .h" : ".csv, .egb or .npy",
               printable(out.string()));
  }
  if (from_model) {
    check_destination(out, in);
    return convert_model(in, out, settings);
  }

  const DataFormat format = has_extension(out.string(), ".egb")   ? DataFormat::egb
                            : has_extension(out.string(), ".npy") ? DataFormat::npy
                                                                  : DataFormat::csv;
  if (from_csv && format == DataFormat::csv)
    fail_usage("{} is CSV already; end the new name in .egb or .npy", printable(in.string()));
  return convert_data(in, out, format, settings);
}

}  // namespace shoal
