#include "api/job.h"

#include "api/internals.h"
#include "api/labels.h"
#include "base/file.h"
#include "data/recording_files.h"
#include "io/csv_reader.h"
#include "io/csv_writer.h"
#include "io/eg_file.h"
#include "io/egb_file.h"
#include "io/npy_file.h"
#include "tables/memory_columns.h"

namespace shoal {
namespace {

std::optional<std::string> checked_file(std::optional<std::string> path, std::string_view flag,
                                        const std::vector<std::string>& others, bool is_model) {
  if (!path || path == "-") return std::nullopt;
  const auto whole = [](const std::string& name) {
    std::error_code error;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, error), error);
  };
  for (const std::string& other : others) {
    if (same_file(*path, other) ||
        (!other.empty() && !is_special_file(other) && whole(*path) == whole(other)))
      fail_usage("{} {} would overwrite this job's own input or output; choose another name", flag,
                 printable(*path));
  }
  if (!is_model && (has_extension(*path, ".shoal") || has_extension(*path, ".eg")))
    fail_usage("{} {} names a model, which this result is not; choose another name", flag,
               printable(*path));
  if (names_sound(*path))
    fail_usage("{} {} names a sound file, which this result is not; choose another name", flag,
               printable(*path));
  if (!is_model) check_kind(*path, FileKind::other);
  check_writable(*path);
  return path;
}

/// The file that `option` names, which must be none of `others`, nor the labels.
std::optional<std::string> checked_option(const Settings& settings, std::string_view option,
                                          std::vector<std::string> others, bool is_model) {
  others.push_back(settings.text("labels").value_or(""));
  return checked_file(settings.text(option), option == "output" ? "-o" : "--report", others,
                      is_model);
}

Frame read_file_rows(const std::string& path, const CsvRequest& request, const Schema* model,
                     ThreadPool& pool, Meter& meter) {
  if (model != nullptr && model->recording && (names_sound(path) || is_npy_file(path)))
    return table_of_recording(path, *model);
  if (is_eg_file(path))
    fail_usage("{} is a network, not data; to train it, give it to --init", printable(path));
  if (is_npy_file(path)) return read_npy(path, request.missing, pool, meter);
  if (is_egb_file(path)) return read_egb(path, request.missing, pool, meter);
  if (names_sound(path))
    fail_usage("{} is sound, not a table; give a CSV file with a column that names it",
               printable(path));
  Frame frame = read_csv(path, request, pool, meter);
  // A pipe lies in no folder of its writer's, and nor does a file that comes as /dev/stdin.
  if (!is_special_file(path) && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/"))
    frame.folder = std::filesystem::path(path).parent_path();
  return frame;
}

}  // namespace

std::shared_ptr<const Frame> load_data(const Data& data, const CsvRequest& request,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings) {
  return load_rows(data, request, Settings(OptionValues()), nullptr, pool, meter, warnings);
}

std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings) {
  if (model != nullptr) settings.shape().check_against(*model);
  const auto* table = std::get_if<Table>(&data);
  auto frame = table != nullptr ? Internals::frame(*table) : nullptr;
  const bool has_marks = table != nullptr && request.missing.has_sentinels();
  if (table == nullptr || settings.has("labels") || has_marks ||
      (model != nullptr && frame->array)) {
    Frame own =
        table != nullptr ? *frame : read_file_rows(path_of(data), request, model, pool, meter);
    if (has_marks) mask_marked_numbers(own, settings.list("missing"));
    if (settings.has("labels")) join_labels(own, settings, model, pool);
    if (model != nullptr && own.array) suit_array(own, *model);
    frame = std::make_shared<const Frame>(std::move(own));
  }
  if (frame->rows == 0) fail("{} has no rows", frame->source);
  warnings.insert(warnings.end(), frame->warnings.begin(), frame->warnings.end());
  return frame;
}

void request_roles(const Settings& settings, const Data& data, CsvRequest& request) {
  if (!settings.has("target") && !settings.has("labels") && !is_egb_file(path_of(data)))
    refuse_no_target();
  settings.roles().request_columns(request);
}

std::string path_of(const Data& data) {
  const auto* path = std::get_if<std::filesystem::path>(&data);
  return path != nullptr ? path->string() : "";
}

std::optional<std::string> checked_output(const Settings& settings,
                                          std::initializer_list<std::string> inputs) {
  return checked_option(settings, "output", inputs, true);
}

std::optional<std::string> checked_result(const Settings& settings,
                                          std::initializer_list<std::string> inputs) {
  return checked_option(settings, "output", inputs, false);
}

std::optional<std::string> checked_page(const Settings& settings,
                                        std::initializer_list<std::string> others) {
  if (settings.text("report") == "-") fail_usage("--report needs a file name, such as report.html");
  return checked_option(settings, "report", others, false);
}

void check_destination(const std::string& path, const std::string& input) {
  if (path == "-") fail_usage("this result cannot go to standard output; give a file name");
  checked_file(path, "writing", {input}, true);
}

void check_kind(const std::string& path, FileKind written) {
  const FileKind named = is_eg_file(path)    ? FileKind::eg
                         : is_egb_file(path) ? FileKind::egb
                         : is_npy_file(path) ? FileKind::npy
                         : has_extension(path, ".csv") || has_extension(path, ".shoal")
                             ? FileKind::other
                             : written;
  if (named != written)
    fail_usage("{} names another kind of file than this result is; choose another name",
               printable(path));
}

void write_text(std::string_view text, const std::string& path) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void write_table(const Frame& table, const std::string& path) {
  OutputFile file(path);
  write_csv(table, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

Report deliver(Report report, const Settings& settings, const std::optional<std::string>& output) {
  if (output) write_text(settings.flag("json") ? report.json() : report.text(), *output);
  return report;
}

}  // namespace shoal
