#include "api/input.h"

#include <algorithm>

#include "api/internals.h"
#include "base/append.h"
#include "base/file.h"
#include "data/audio/recording_files.h"
#include "io/arrow/memory_columns.h"
#include "io/csv/csv_reader.h"
#include "io/encog/eg_file.h"
#include "io/encog/egb_file.h"
#include "io/frame.h"
#include "io/npy/npy_file.h"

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
  Frame labels = read_csv(path, request, pool, meter);
  // A list of words looks as if it had a header, but no header is among the words below it.
  if (const Column& first = labels.columns.front();
      labels.header_was_guessed && labels.rows + 1 == data.rows && labels.columns.size() == 1 &&
      first.texts.find(first.name) && path != "-" && !is_special_file(path)) {
    request.header_line = 0;
    labels = read_csv(path, request, pool, meter);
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

std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings) {
  if (model != nullptr) settings.columns.shape.check_against(*model);
  const auto* table = std::get_if<Table>(&data);
  auto frame = table != nullptr ? Internals::frame(*table) : nullptr;
  const bool has_marks = table != nullptr && request.missing.has_sentinels();
  if (table == nullptr || settings.labels || has_marks || (model != nullptr && frame->array)) {
    Frame own =
        table != nullptr ? *frame : read_file_rows(path_of(data), request, model, pool, meter);
    if (has_marks) mask_marked_numbers(own, request.missing, pool, meter);
    if (settings.labels) join_labels(own, settings, model, pool);
    if (model != nullptr && own.array) suit_array(own, *model);
    frame = std::make_shared<const Frame>(std::move(own));
  }
  if (frame->rows == 0) fail("{} has no rows", frame->source);
  append(warnings, frame->warnings);
  return frame;
}

void request_roles(const Settings& settings, const Data& data, CsvRequest& request) {
  if (settings.columns.targets.empty() && !settings.labels && !is_egb_file(path_of(data)))
    refuse_no_target();
  settings.roles().request_columns(request);
}

std::string path_of(const Data& data) {
  const auto* path = std::get_if<std::filesystem::path>(&data);
  return path != nullptr ? path->string() : "";
}

}  // namespace shoal
