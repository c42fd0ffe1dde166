#include "api/input.h"

#include <algorithm>
#include <map>

#include "api/internals.h"
#include "base/append.h"
#include "base/file.h"
#include "base/file_names.h"
#include "base/paths.h"
#include "data/audio/recording_files.h"
#include "io/arrow/memory_columns.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/frame.h"
#include "io/npy/npy_file.h"
#include "io/tables/open_tables.h"
#include "io/tables/table_reader.h"

namespace shoal {
namespace {

constexpr const char* kLabel = "label";

/// The number of the one column that is 1 in each row, if all the others are 0.
std::optional<Column> decode_one_hot(const Frame& labels) {
  Column classes{.name = kLabel};
  for (Index row = 0; row < labels.rows; ++row) {
    Index hot = -1;
    for (Index i = 0; i < std::ssize(labels.columns); ++i) {
      const Column& column = labels.columns[i];
      if (column.kind != Column::Kind::numbers) return std::nullopt;
      if (column.number(row) == 0) continue;
      if (column.number(row) != 1 || hot >= 0) return std::nullopt;
      hot = i;
    }
    if (hot < 0) return std::nullopt;
    classes.numbers.emplace_back(static_cast<double>(hot));
  }
  return classes;
}

Frame read_label_array(const std::string& path, const Settings& settings, const Schema* model,
                       ThreadPool& pool) {
  Meter meter;
  Frame labels = read_npy(path, settings.missing(), pool, meter);
  if (std::ranges::count_if(*labels.array, [](Index size) { return size > 1; }) > 1) {
    fail(
        "{} has rows of {}, but labels have one value or one list in each row; the images are "
        "the data, not --labels",
        labels.source, fmt::join(*labels.array, "x"));
  }
  const bool one_target =
      model != nullptr ? model->targets.size() == 1 : settings.task() != Task::regression;
  if (labels.columns.size() > 1 && one_target) {
    if (auto classes = decode_one_hot(labels)) labels.columns = {std::move(*classes)};
  }
  for (Column& column : labels.columns) column.name.front() = 'y';
  if (labels.columns.size() == 1) labels.columns.front().name = kLabel;
  return labels;
}

Frame read_label_table(const std::string& path, const Frame& data, const Settings& settings,
                       const Schema* model, ThreadPool& pool) {
  // The options on how to read a file are for the data, if they can be.
  CsvRequest request = data.array ? settings.csv_request() : CsvRequest{};
  request.missing = settings.missing();
  request.encoding = settings.csv.encoding;
  request.every_row = true;
  request.as_text = model != nullptr ? model->by : settings.columns.by;
  request.as_found = settings.columns.targets;
  if (model != nullptr ? model->task == Task::ctc : settings.task() == Task::ctc)
    append(request.as_text,
           model != nullptr ? std::vector{model->targets.front().name} : request.as_found);
  Meter meter;
  TableReader reader = open_data(path, settings, true, pool, meter);
  Frame labels = reader.read(request);
  if (labels.rows == 0 || labels.columns.empty()) fail("{} has no labels", labels.source);
  // A list of words looks as if it had a header, but no header is among the words below it.
  if (const Column& first = labels.columns.front();
      labels.header_was_guessed && labels.rows + 1 == data.rows && labels.columns.size() == 1 &&
      first.texts.find(first.name)) {
    request.header_line = 0;
    labels = reader.read(request);
  }
  const auto used = labels.data_columns();
  labels.columns = std::vector(used.begin(), used.end());
  if (!labels.has_header && labels.columns.size() == 1) labels.columns.front().name = kLabel;
  return labels;
}

/// Adds the columns of the file in --labels to `frame`, row for row. `model` is null for a new one.
void join_labels(Frame& frame, const Settings& settings, const Schema* model, ThreadPool& pool) {
  const std::string path = *settings.labels;
  Frame labels = is_npy_file(path) ? read_label_array(path, settings, model, pool)
                                   : read_label_table(path, frame, settings, model, pool);
  if (labels.rows != frame.rows) {
    const bool by_header = !labels.array && frame.array && std::abs(labels.rows - frame.rows) == 1;
    fail("{} has {}, but {} has {}; each row needs one label{}", labels.source,
         count_of(labels.rows, "row"), frame.source, frame.rows,
         !by_header          ? ""
         : labels.has_header ? ". If its first line is no header, give --header none"
                             : ". If its first line is a header, give --header 1");
  }
  // One column can only be the one target, whatever either is called.
  if (model != nullptr && labels.columns.size() == 1 && model->targets.size() == 1 &&
      std::ranges::count(model->by, labels.columns.front().name) == 0)
    labels.columns.front().name = model->targets.front().name;

  const auto names = frame.names();
  frame.labels = {labels.source, labels.names(), labels.file};
  for (Column& column : labels.columns) {
    if (std::ranges::count(names, column.name) > 0) {
      fail("{} and {} both have a column {}; leave out --labels, or rename one", frame.source,
           labels.source, quote(column.name));
    }
    frame.columns.push_back(std::move(column));
  }
  append(frame.warnings, labels.warnings);
}

bool names_recording(std::string_view path) {
  return names_sound(path) || has_extension(path, ".npy");
}

std::string name_together(const Paths& paths) {
  std::string first = printable(paths.front());
  if (paths.size() == 1) return first;
  return first + " + " +
         (paths.size() == 2 ? printable(paths.back()) : count_of(std::ssize(paths) - 1, "other"));
}

[[noreturn]] void refuse_sheet() {
  fail_usage("--sheet chooses a sheet of a workbook, but no input is one; leave it out");
}

/// A row for each file, if the paths stand for recordings and for no table.
std::optional<Frame> list_recordings(const Paths& paths, const Schema& model) {
  const Listing listing(paths);
  std::vector<std::string> files;
  for (const Listing::File& file : listing.tables) {
    if (!names_sound(file.path) && !is_npy_file(file.path)) return std::nullopt;
    files.push_back(file.path);
  }
  std::ranges::copy_if(listing.others, std::back_inserter(files), names_sound);
  if (files.empty()) return std::nullopt;
  Frame frame = table_of_recording(files.front(), model);
  Column& column = frame.columns.front();
  for (const std::string& file : std::span(files).subspan(1))
    column.codes.push_back(column.texts.add(file));
  frame.rows = std::ssize(files);
  frame.source = name_together(paths);
  return frame;
}

/// Where files lie in different folders, puts its file's folder before each path of a recording.
void resolve_recordings(Frame& frame) {
  const auto lies_apart = [&](const FilePart& part) { return part.folder != frame.folder; };
  if (frame.parts.size() < 2 || std::ranges::none_of(frame.parts, lies_apart)) return;
  for (Column& column : frame.columns) {
    if (column.kind != Column::Kind::text) continue;
    if (!names_recording(column.text(0)) && !names_recording(column.text(frame.rows - 1))) continue;
    Dictionary paths;
    auto part = frame.parts.begin();
    for (Index row = 0; row < frame.rows; ++row) {
      if (part + 1 != frame.parts.end() && part[1].row == row) ++part;
      const std::string_view name = column.text(row);
      column.codes[row] = paths.add(name.empty() ? "" : join_paths(part->folder, name));
    }
    column.texts = std::move(paths);
  }
}

Frame read_file_rows(const Paths& paths, const CsvRequest& request, const Settings& settings,
                     const Schema* model, ThreadPool& pool, Meter& meter) {
  if (model != nullptr && model->recording) {
    if (auto recordings = list_recordings(paths, *model)) return std::move(*recordings);
  }
  TableReader reader = open_data(paths, settings, false, pool, meter);
  // check_sheet() could not look into a pipe.
  if (settings.sheet && !settings.labels && !settings.future && !reader.has_workbook() &&
      std::ranges::any_of(paths, is_stream))
    refuse_sheet();
  Frame frame = reader.read(request);
  resolve_recordings(frame);
  return frame;
}

}  // namespace

TableReader open_data(const Paths& paths, const Settings& settings, bool reread, ThreadPool& pool,
                      Meter& meter) {
  if (paths.empty()) fail_usage("the data's path is empty; name a file or a folder");
  Listing listing(paths);
  std::map<std::string, std::string> seen;
  for (const auto& [path, given] : listing.tables) {
    if (is_eg_file(path))
      fail_usage("{} is a network, not data; to train it, give it to --init", printable(path));
    if (names_sound(path))
      fail_usage("{} is sound, not a table; give a CSV file with a column that names it",
                 printable(path));
    if (const auto [first, is_new] = seen.emplace(path_key(path), path);
        !is_new && (kOnLinux || same_file(path, first->second))) {
      fail_usage("the data has {} twice{}; give each file once", printable(path),
                 first->second == path ? "" : ", also as " + printable(first->second));
    }
  }
  for (const std::string& path : paths) {
    const auto is_within = [&](const Listing::File& file) {
      return file.path.starts_with(join_paths(path, ""));
    };
    if (is_folder(path) && std::ranges::none_of(listing.tables, is_within))
      fail("the folder {} holds no table; give CSV, Parquet or Excel files", printable(path));
  }
  std::erase_if(listing.others, names_sound);  // A table may name them.
  return {listing, name_together(paths), settings.sheet, reread, pool, meter};
}

void check_sheet(const Settings& settings, const Paths& inputs) {
  if (!settings.sheet) return;
  std::vector<std::string> left_out;
  for (const Listing::File& listed : Listing(inputs).tables) {
    if (is_stream(listed.path)) return;
    if (has_extension(listed.path, ".shoal")) continue;  // A loaded model's file may be gone.
    const std::vector<TableFile> files = open_tables(listed, false, left_out);
    if (std::ranges::count(files, TableFile::Format::workbook, &TableFile::format) > 0) return;
  }
  refuse_sheet();
}

std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings) {
  if (model != nullptr) settings.columns.shape.check_against(*model);
  const auto* table = std::get_if<Table>(&data);
  auto frame = table != nullptr ? Internals::frame(*table) : nullptr;
  const bool has_marks = table != nullptr && request.missing.has_sentinels();
  if (table == nullptr || settings.labels || has_marks || (model != nullptr && frame->array)) {
    Frame own = table != nullptr
                    ? *frame
                    : read_file_rows(paths_of(data), request, settings, model, pool, meter);
    if (has_marks) mask_marked_numbers(own, request.missing, pool, meter);
    if (has_marks && own.whole && own.whole->outline) {
      const auto outline = std::make_shared<Frame>(*own.whole->outline);
      mask_marked_numbers(*outline, request.missing, pool, meter);
      own.whole =
          std::make_shared<Whole>(Whole{outline, own.whole->sampled_rows, own.whole->tally});
    }
    if (settings.labels) join_labels(own, settings, model, pool);
    if (model != nullptr && own.array) suit_array(own, *model);
    frame = std::make_shared<const Frame>(std::move(own));
  }
  // A part of a table may be empty, if its outline gives any calendar that is needed.
  const bool needs_outline = model != nullptr && model->clock && !model->sequence;
  if (frame->rows == 0 && (!frame->whole || (needs_outline && !frame->whole->outline)))
    fail("{} has no rows", frame->source);
  append(warnings, frame->warnings);
  return frame;
}

void request_roles(const Settings& settings, const Data& data, CsvRequest& request) {
  if (settings.columns.targets.empty() && !settings.labels) {
    const auto files = Listing(paths_of(data)).tables;
    if (files.empty() || !is_egb_file(files.front().path)) refuse_no_target();
  }
  settings.roles().request_columns(request);
}

Paths paths_of(const Data& data) {
  if (const auto* path = std::get_if<std::filesystem::path>(&data)) return path_text(*path);
  Paths paths;
  if (const auto* several = std::get_if<std::vector<std::filesystem::path>>(&data))
    std::ranges::transform(*several, std::back_inserter(paths), path_text);
  return paths;
}

}  // namespace shoal
