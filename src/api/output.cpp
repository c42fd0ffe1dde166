#include "api/output.h"

#include "base/append.h"
#include "base/file.h"
#include "base/file_names.h"
#include "base/paths.h"
#include "data/audio/recording_files.h"
#include "io/csv/csv_writer.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_file.h"
#include "io/tables/listing.h"
#include "io/tables/parquet.h"

namespace shoal {
namespace {

/// The name's extension, in lower case, and whether .gz follows it.
std::pair<std::string, bool> format_name(const std::string& path) {
  const bool is_gzip = has_extension(path, ".gz");
  std::string extension = extension_of(path.substr(0, path.size() - (is_gzip ? 3 : 0)));
  std::ranges::transform(extension, extension.begin(), ascii_lower);
  return {extension, is_gzip};
}

bool is_listed(const std::string& extension, std::string_view list) {
  return !extension.empty() && list.find(extension + ' ') != std::string_view::npos;
}

constexpr std::string_view kParquetNames = ".parquet .parq .pq ";
constexpr std::string_view kTabNames = ".tsv .tab ";
/// Formats that no result has.
constexpr std::string_view kBinaryNames =
    ".7z .arrow .avro .br .bz2 .db .dbf .doc .docx .dta .duckdb .feather .fst .gzip .h5 .hdf .hdf5 "
    ".ipc .joblib .jpeg .jpg .lz4 .lzma .mat .msgpack .nc .numbers .ods .onnx .orc .pdf .pickle "
    ".pkl .png .pt .rar .rda .rdata .rds .safetensors .sas7bdat .sav .snappy .sqlite .sqlite3 .svg "
    ".tar .tgz .xls .xlsb .xlsm .xlsx .xz .zip .zst .zstd ";
/// Formats of text that no table is written in.
constexpr std::string_view kMarkupNames =
    ".arff .geojson .htm .html .json .jsonl .md .ndjson .psv .sql .tex .toml .xml .yaml .yml ";

void check_not_input(const std::string& path, std::string_view flag, const Paths& inputs) {
  const std::string key = path_key(path);
  for (const auto& [other, given] : Listing(inputs).tables) {
    if (same_file(path, other) || (!is_special_file(other) && key == path_key(other)))
      fail_usage("{} {} would overwrite this job's own input or output; choose another name", flag,
                 printable(path));
  }
  for (const std::string& folder : inputs) {
    if (!is_folder(folder)) continue;
    const std::string below = relative_path(path, folder);
    if (below != "." && !is_absolute(below) && !below.starts_with("../") &&
        content_by_name(below) == Content::table) {
      fail_usage(
          "{} {} lies in the folder {}, and would become a part of that data; write it "
          "elsewhere",
          flag, printable(path), printable(folder));
    }
  }
}

Paths all_paths(const Settings& settings, std::initializer_list<Paths> operands) {
  Paths all = settings.labels.value_or("");
  append(all, Paths(settings.future.value_or("")));
  append(all, settings.events);
  for (const Paths& paths : operands) append(all, paths);
  return all;
}

/// `kind` is none for a model, and for a file whose kind the caller checks.
std::optional<std::string> checked_file(std::optional<std::string> path, std::string_view flag,
                                        const Paths& inputs, std::optional<FileKind> kind) {
  if (!path || path == "-") return std::nullopt;
  check_not_input(*path, flag, inputs);
  if (kind && (has_extension(*path, ".shoal") || has_extension(*path, ".eg")))
    fail_usage("{} {} names a model, which this result is not; choose another name", flag,
               printable(*path));
  if (names_sound(*path))
    fail_usage("{} {} names a sound file, which this result is not; choose another name", flag,
               printable(*path));
  if (kind) check_kind(*path, *kind);
  check_writable(*path);
  return path;
}

std::optional<std::string> checked_job(const Settings& settings,
                                       std::initializer_list<Paths> inputs,
                                       std::optional<FileKind> kind) {
  const Paths all = all_paths(settings, inputs);
  check_sheet(settings, all);
  return checked_file(settings.output, "-o", all, kind);
}

}  // namespace

std::optional<std::string> checked_output(const Settings& settings,
                                          std::initializer_list<Paths> inputs) {
  return checked_job(settings, inputs, std::nullopt);
}

std::optional<std::string> checked_result(const Settings& settings,
                                          std::initializer_list<Paths> inputs) {
  return checked_job(settings, inputs, FileKind::other);
}

std::optional<std::string> checked_table(const Settings& settings,
                                         std::initializer_list<Paths> inputs) {
  return checked_job(settings, inputs, FileKind::table);
}

std::optional<std::string> checked_page(const Settings& settings,
                                        std::initializer_list<Paths> others) {
  if (settings.page == "-") fail_usage("--report needs a file name, such as report.html");
  return checked_file(settings.page, "--report", all_paths(settings, others), FileKind::other);
}

void check_destination(const std::string& path, const std::string& input) {
  if (path == "-") fail_usage("this result cannot go to standard output; give a file name");
  checked_file(path, "writing", input, std::nullopt);
}

void check_kind(const std::string& path, FileKind written) {
  const auto [extension, is_gzip] = format_name(path);
  const bool is_parquet = is_listed(extension, kParquetNames);
  const bool is_table = written == FileKind::table;
  const FileKind text = is_table ? FileKind::table : FileKind::other;
  const FileKind named = is_eg_file(path) || extension == ".eg"         ? FileKind::eg
                         : is_egb_file(path) || extension == ".egb"     ? FileKind::egb
                         : is_npy_file(path)                            ? FileKind::npy
                         : is_parquet || is_gzip                        ? FileKind::table
                         : extension == ".csv" || extension == ".shoal" ? text
                                                                        : written;
  if (named != written || is_listed(extension, kBinaryNames) || (is_parquet && is_gzip) ||
      (is_table && is_listed(extension, kMarkupNames))) {
    fail_usage(
        "{} names another kind of file than this result is; {}", printable(path),
        is_table ? "end the name in .csv, .tsv, .csv.gz or .parquet" : "choose another name");
  }
  if (is_parquet) check_parquet_writer(path);
}

void check_model_file(const std::string& path) {
  const auto [extension, is_gzip] = format_name(path);
  if (is_gzip || names_table(path) ||
      is_listed(extension, ".egb .html .json .npy .ods .txt .xls .xlsb .xlsm .xlsx .zip "))
    fail_usage("{} names another kind of file; end a model's name in .shoal or .eg",
               printable(path));
}

bool names_table(const std::string& path) {
  const std::string extension = format_name(path).first;
  return extension == ".csv" || is_listed(extension, kTabNames) ||
         is_listed(extension, kParquetNames);
}

void write_text(std::string_view text, const std::string& path) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void write_table(const Frame& table, const std::string& path, std::span<const std::string> times) {
  std::vector<ParquetType> types;
  for (const Column& column : table.columns) {
    types.push_back(std::ranges::count(times, column.name) > 0 ? ParquetType::time
                                                               : ParquetType::plain);
  }
  write_table(table, path, types);
}

void write_table(const Frame& table, const std::string& path, std::span<const ParquetType> types) {
  const auto [extension, is_gzip] = format_name(path);
  OutputFile file(path);
  if (is_listed(extension, kParquetNames)) {
    file.write(encode_parquet(table, types, path));
  } else {
    (is_gzip ? write_gzip_csv : write_csv)(
        table, [&](std::string_view piece) { file.write(piece); },
        is_listed(extension, kTabNames) ? '\t' : ',');
  }
  file.commit();
}

Report deliver(Report report, const Settings& settings, const std::optional<std::string>& output) {
  if (output) write_text(settings.json ? report.json() : report.text(), *output);
  return report;
}

}  // namespace shoal
