#include "api/convert_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "api/input.h"
#include "api/internals.h"
#include "api/output.h"
#include "base/append.h"
#include "data/table/infer_schema.h"
#include "io/tables/column_types.h"
#include "io/tables/parquet.h"
#include "io/tables/table_reader.h"

namespace shoal {
namespace {

/// A column that numbers would not do justice to is read again, as text.
Frame read_without_loss(TableReader& reader, CsvRequest request) {
  Frame frame = reader.read(request);
  CsvRequest spelled = request;
  for (const Column& column : frame.columns) {
    if (column.kind != Column::Kind::numbers || frame.array || frame.layout) continue;
    if (column.bad_cell) request.as_text.push_back(column.name);
    if (!column.decimal) spelled.as_text.push_back(column.name);
  }
  if (!spelled.as_text.empty()) {
    for (const Column& column : reader.read(spelled).columns) {
      if (has_numeric_codes(column)) request.as_text.push_back(column.name);
    }
  }
  if (!request.as_text.empty()) frame = reader.read(request);
  return frame;
}

/// The features, the targets and the weight if there are features, and else all that is not
/// ignored.
std::vector<Index> chosen_columns(const Frame& frame, const Settings& settings) {
  const Roles roles = settings.roles();
  const Columns table(frame, settings.missing());
  std::vector<Index> named;
  for (const std::string& name : roles.features)
    named.push_back(table.require(name, "for --features"));
  for (const std::string& name : roles.targets)
    named.push_back(table.require(name, "for --target"));
  if (roles.weight) named.push_back(table.require(*roles.weight, "for --weight"));
  std::vector<bool> is_taken(frame.columns.size());
  for (const std::string& name : roles.ignored)
    is_taken[table.require(name, "for --ignore")] = true;
  if (roles.features.empty()) {
    named.resize(frame.columns.size());
    std::iota(named.begin(), named.end(), 0);
  }
  std::vector<Index> chosen;
  for (const Index i : named) {
    if (!is_taken[i]) chosen.push_back(i);
    is_taken[i] = true;
  }
  if (chosen.empty()) fail("{} has no column left to write", frame.source);
  return chosen;
}

ParquetType parquet_type_of(const Column& column) {
  if (column.kind == Column::Kind::text) return ParquetType::date;
  const auto is_long = [](Packed cell) { return std::abs(cell.value()) >= 0x1p53; };
  const bool is_whole =
      !column.decimal && column.mapped.count == 0 && std::ranges::none_of(column.numbers, is_long);
  for (Index row = 0; is_whole && row < column.number_count(); ++row) {
    if (const double value = column.exact_number(row); value - std::floor(value) > 0)
      return ParquetType::plain;
  }
  return is_whole ? ParquetType::whole : ParquetType::plain;
}

}  // namespace

Report convert_table(const std::string& in, const std::string& out, const Settings& settings) {
  check_destination(out, in);
  if (settings.labels) check_destination(out, *settings.labels);
  check_kind(out, FileKind::table);
  if (!settings.columns.shape.sizes.empty())
    fail_usage("--shape is the layout of a new .npy file, and {} is none", printable(out));
  const Roles roles = settings.roles();
  CsvRequest request = settings.csv_request();
  request.exact = true;
  request.skipped = roles.ignored;
  request.as_found = roles.features;
  append(request.as_found, roles.targets);
  ThreadPool pool(settings.threads());
  Meter meter;
  TableReader reader = open_data(in, settings, true, pool, meter);
  std::vector<std::string> warnings;
  const auto frame =
      load_rows(Internals::table(std::make_shared<Frame>(read_without_loss(reader, request))),
                request, settings, nullptr, pool, meter, warnings);

  Frame table;
  table.rows = frame->rows;
  std::vector<ParquetType> types;
  for (const Index i : chosen_columns(*frame, settings))
    types.push_back(parquet_type_of(table.columns.emplace_back(frame->columns[i])));
  write_table(table, out, types);
  const auto names = table.names();
  return ready_report(
      fmt::format("Read {} from {}\nColumns ({}): {}\nSaved {}\n", count_of(table.rows, "row"),
                  frame->source, names.size(), quote_some(names), printable(out)),
      {{"source", frame->source}, {"file", out}, {"rows", table.rows}, {"columns", names}},
      std::move(warnings));
}

}  // namespace shoal
