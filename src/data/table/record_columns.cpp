#include "data/table/record_columns.h"

#include <algorithm>

#include "base/append.h"
#include "base/fail.h"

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

}  // namespace

RecordColumns RecordColumns::by_roles(Columns& table, const Roles& roles, bool needs_ideals) {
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
        "say which columns are the ideals with --target; for records without any, name the inputs "
        "with --features");
  if (record.inputs.empty()) fail("{} has no column left for the inputs", frame.source);
  for (const Column*& input : record.inputs) input = field_of(table, input - frame.columns.data());
  return record;
}

RecordColumns RecordColumns::by_position(Columns& table, Index inputs, Index ideals) {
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
      fail("{}: {} is not a number; {}", frame.locate(bad->row, column), quote(bad->text), kAdvice);
  }
  RecordColumns record;
  for (Index i = 0; i < inputs + ideals; ++i)
    (i < inputs ? record.inputs : record.ideals).push_back(field_of(table, i));
  return record;
}

std::vector<const Column*> RecordColumns::all() const {
  std::vector<const Column*> fields = inputs;
  append(fields, ideals);
  if (significance != nullptr) fields.push_back(significance);
  return fields;
}

}  // namespace shoal
