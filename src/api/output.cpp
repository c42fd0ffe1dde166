#include "api/output.h"

#include <filesystem>

#include "base/file.h"
#include "data/audio/recording_files.h"
#include "io/csv/csv_writer.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"

namespace shoal {
namespace {

std::optional<std::string> checked_file(std::optional<std::string> path, std::string_view flag,
                                        std::vector<std::string> others, bool is_model,
                                        const std::optional<std::string>& labels = {}) {
  if (!path || path == "-") return std::nullopt;
  others.push_back(labels.value_or(""));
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

}  // namespace

std::optional<std::string> checked_output(const Settings& settings,
                                          std::initializer_list<std::string> inputs) {
  return checked_file(settings.output, "-o", inputs, true, settings.labels);
}

std::optional<std::string> checked_result(const Settings& settings,
                                          std::initializer_list<std::string> inputs) {
  return checked_file(settings.output, "-o", inputs, false, settings.labels);
}

std::optional<std::string> checked_page(const Settings& settings,
                                        std::initializer_list<std::string> others) {
  if (settings.page == "-") fail_usage("--report needs a file name, such as report.html");
  return checked_file(settings.page, "--report", others, false, settings.labels);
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
  if (output) write_text(settings.json ? report.json() : report.text(), *output);
  return report;
}

}  // namespace shoal
