#include "api/convert_data.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/input.h"
#include "api/internals.h"
#include "api/output.h"
#include "base/append.h"
#include "base/fail.h"
#include "base/file.h"
#include "data/table/infer_schema.h"
#include "io/csv/csv_writer.h"
#include "io/encog/egb_file.h"
#include "io/npy/npy_header.h"

namespace shoal {
namespace {

/// Whether it is `letter` and a number, as the columns of an EGB file are.
bool names_a_field(std::string_view name, char letter) {
  return name.size() > 1 && name[0] == letter && std::ranges::all_of(name.substr(1), is_digit);
}

const Column* field_of(Columns& table, Index index) {
  const Frame& frame = table.frame();
  const Column& column = frame.columns[index];
  if (column.kind != Column::Kind::text || has_truths(column)) return &table.numbers(column.name);
  Index row = 0;
  while (row + 1 < frame.rows && is_number(column.text(row))) ++row;
  fail(
      "{}: {} is text, but a record holds only numbers; code it as numbers, or put the column in "
      "--ignore",
      frame.locate(row, column), quote(column.text(row)));
}

/// A table's columns as the fields of Encog's records. All hold numbers.
struct RecordColumns {
  std::vector<const Column*> inputs;
  std::vector<const Column*> ideals;
  const Column* significance = nullptr;  ///< Null where it is always 1.

  /// The features and targets in the order given. Where there are none, the columns y0, y1, ...
  /// or the labels are the ideals and all others the inputs. A column `significance` is the weight.
  static RecordColumns by_roles(Columns& table, const Roles& roles, bool needs_ideals = true) {
    const Frame& frame = table.frame();
    std::vector<std::string_view> role_of(frame.columns.size());
    const auto take = [&](const std::string& name, std::string_view role) {
      const Index i = table.require(name, fmt::format("for {}", role));
      if (!role_of[i].empty() && role_of[i] != role) refuse_two_roles(name, role_of[i], role);
      role_of[i] = role;
      return i;
    };
    RecordColumns record;
    for (const std::string& name : roles.ignored) take(name, "--ignore");
    for (const std::string& name : roles.targets)
      record.ideals.push_back(field_of(table, take(name, "--target")));
    for (const std::string& name : roles.features)
      record.inputs.push_back(field_of(table, take(name, "--features")));
    if (roles.weight) record.significance = field_of(table, take(*roles.weight, "--weight"));

    bool all_named_x = true;
    for (const Column& column : frame.data_columns()) {
      const std::string& name = column.name;
      const Index i = &column - frame.columns.data();
      if (!role_of[i].empty()) continue;
      if (name == RecordLayout::kSignificance) {
        if (!roles.weight && (!frame.layout || frame.layout->weighted))
          record.significance = field_of(table, i);
      } else if (frame.labels.has(name) ||
                 (names_a_field(name, 'y') && (roles.targets.empty() || frame.layout))) {
        if (roles.targets.empty()) record.ideals.push_back(field_of(table, i));
      } else if (roles.features.empty()) {
        all_named_x = all_named_x && names_a_field(name, 'x');
        record.inputs.push_back(&frame.columns[i]);
      }
    }
    if (record.ideals.empty() && !all_named_x && needs_ideals)
      fail_usage(
          "say which columns are the ideals with --target; for records without any, name the "
          "inputs "
          "with --features");
    if (record.inputs.empty()) fail("{} has no column left for the inputs", frame.source);
    for (const Column*& input : record.inputs)
      input = field_of(table, input - frame.columns.data());
    return record;
  }

  /// Throws unless the table has just these columns.
  static RecordColumns by_position(Columns& table, Index inputs, Index ideals) {
    const Frame& frame = table.frame();
    constexpr std::string_view kAdvice =
        "this takes only numbers, with commas and no header, and shoal convert takes any CSV";
    const Index count = std::ssize(frame.data_columns());
    if (count != inputs + ideals) {
      fail("{} has {}, not the {} of {} and {}; {}", frame.source, count_of(count, "column"),
           inputs + ideals, count_of(inputs, "input"), count_of(ideals, "ideal"), kAdvice);
    }
    for (const Column& column : frame.columns) {
      if (const auto& bad = column.bad_cell)
        fail("{}: {} is not a number; {}", frame.locate(bad->row, column), quote(bad->text),
             kAdvice);
    }
    RecordColumns record;
    for (Index i = 0; i < inputs + ideals; ++i)
      (i < inputs ? record.inputs : record.ideals).push_back(field_of(table, i));
    return record;
  }

  /// In a record's order.
  [[nodiscard]] std::vector<const Column*> all() const {
    std::vector<const Column*> fields = inputs;
    append(fields, ideals);
    if (significance != nullptr) fields.push_back(significance);
    return fields;
  }
};

class DataConversion {
 public:
  DataConversion(const Frame& frame, const RecordColumns& record, DataFormat format)
      : frame_(frame), record_(record), fields_(record.all()), format_(format) {}

  void write(const std::string& path, const Settings& settings, ThreadPool& pool) const {
    constexpr Index kPieceCells = Index{1} << 15;
    const Index step = ceil_div(kPieceCells, std::ssize(fields_));
    const std::string start =
        format_ == DataFormat::egb
            ? egb_header(std::ssize(record_.inputs), std::ssize(record_.ideals))
        : format_ == DataFormat::npy              ? npy_header(array_shape(settings.columns.shape))
        : settings.csv_request().header_line != 0 ? names()
                                                  : "";
    OutputFile file(path);
    file.write(start);
    std::vector<std::string> pieces(4 * pool.size());
    for (Index first = 0; first < frame_.rows; first += step * std::ssize(pieces)) {
      pool.for_each(std::ssize(pieces), [&](Index i) {
        std::string piece;
        for (Index row = first + i * step; row < std::min(frame_.rows, first + (i + 1) * step);
             ++row)
          format_ == DataFormat::csv ? append_line(row, piece) : append_record(row, piece);
        pieces[i] = std::move(piece);
      });
      for (const std::string& piece : pieces) file.write(piece);
    }
    file.commit();
  }

 private:
  [[nodiscard]] std::vector<Index> array_shape(const ShapeRequest& request) const {
    std::vector<Index> shape = request.sizes_in(frame_);
    const Index count = std::ssize(fields_);
    const Index units = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
    if (units != count && !request.sizes.empty()) {
      fail(
          "{}: a shape of {} takes {} columns, but there are {}; choose them with --ignore or "
          "--features",
          frame_.source, fmt::join(shape, "x"), units, count);
    }
    if (units != count) shape = {count};
    shape.insert(shape.begin(), frame_.rows);
    return shape;
  }

  [[nodiscard]] std::string names() const {
    std::string line;
    for (const Column* column : fields_) {
      append_csv_text(column->name, line);
      line += ',';
    }
    line.back() = '\n';
    return line;
  }

  void append_line(Index row, std::string& out) const {
    for (const Column* column : fields_) {
      const double value = column->exact_number(row);
      if (!std::isnan(value)) fmt::format_to(std::back_inserter(out), "{}", value);
      // Most readers skip an empty line.
      out += std::isnan(value) && fields_.size() == 1 ? "\"\"," : ",";
    }
    out.back() = '\n';
  }

  void append_record(Index row, std::string& out) const {
    for (const Column* column : fields_) {
      const double value = column->exact_number(row);
      if (std::isnan(value) && format_ == DataFormat::egb) {
        fail(
            "{}: there is no value, and Encog needs one; fill it in, remove the row, or put the "
            "column in --ignore",
            frame_.locate(row, *column));
      }
      if (column == record_.significance && value < 0)
        fail("{}: a weight must be a number of at least 0", frame_.locate(row, *column));
      append_egb({&value, 1}, out);
    }
    if (record_.significance == nullptr && format_ == DataFormat::egb)
      append_egb(std::array{1.0}, out);
  }

  const Frame& frame_;
  const RecordColumns& record_;
  std::vector<const Column*> fields_;
  DataFormat format_;
};

Report conversion_report(const Frame& frame, const RecordColumns& record, const std::string& out,
                         const std::vector<std::string>& warnings) {
  const auto inputs = names_of(record.inputs);
  const auto ideals = names_of(record.ideals);
  std::string text =
      fmt::format("Read {} from {}\nInputs ({}): {}\nIdeals ({}): {}\n",
                  count_of(frame.rows, "row"), frame.source, inputs.size(), quote_some(inputs),
                  ideals.size(), ideals.empty() ? "none" : quote_some(ideals));
  Json json = {{"source", frame.source}, {"file", out},      {"rows", frame.rows},
               {"inputs", inputs},       {"ideals", ideals}, {"significance", nullptr}};
  if (record.significance != nullptr) {
    text += fmt::format("Significance: {}\n", quote(record.significance->name));
    json["significance"] = record.significance->name;
  }
  text += fmt::format("Saved {}\n", printable(out));
  return ready_report(std::move(text), std::move(json), warnings);
}

}  // namespace

Report convert_data(const std::string& in, const std::string& out, DataFormat format,
                    const Settings& settings, std::optional<RecordLayout> by_position) {
  check_destination(out, in);
  check_kind(out, format == DataFormat::egb   ? FileKind::egb
                  : format == DataFormat::npy ? FileKind::npy
                                              : FileKind::other);
  if (format == DataFormat::csv && names_table(out) && !has_extension(out, ".csv"))
    fail_usage("this writes plain CSV; for {}, use shoal convert", printable(out));
  if (settings.labels) check_destination(out, *settings.labels);
  if (!settings.columns.shape.sizes.empty() && format != DataFormat::npy)
    fail_usage("--shape is the layout of a new .npy file, and {} is none", printable(out));
  const Roles roles = settings.roles();
  CsvRequest request = settings.csv_request();
  roles.request_columns(request);
  request.skip_others = false;  // Some are taken for their names.
  request.exact = true;
  request.every_row = by_position.has_value();
  ThreadPool pool(settings.threads());
  Meter meter;
  std::vector<std::string> warnings;
  const auto frame = load_rows(in, request, settings, nullptr, pool, meter, warnings);
  if (format == DataFormat::csv && !frame->layout && !frame->array)
    fail("{} is not an EGB file, which starts with 'ENCOG-00'", frame->source);

  Columns table(*frame, settings.missing());
  const RecordColumns record =
      by_position ? RecordColumns::by_position(table, by_position->inputs, by_position->ideals)
                  : RecordColumns::by_roles(table, roles, format == DataFormat::egb);
  DataConversion(*frame, record, format).write(out, settings, pool);
  return conversion_report(*frame, record, out, warnings);
}

}  // namespace shoal
