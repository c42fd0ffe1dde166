#include "api/labels.h"

#include <algorithm>

#include "base/append.h"
#include "io/csv/csv_reader.h"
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

}  // namespace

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

}  // namespace shoal
