#include "data/table/by_position.h"

#include <algorithm>
#include <cmath>

#include "data/table/column_values.h"
#include "io/cell.h"

namespace shoal {
namespace {

/// The names of a table's columns, in the roles that they get.
struct Placement {
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  std::optional<std::string> weight;
};

Placement place_columns(Index inputs, Index outputs, const Columns& table, const Roles& roles) {
  const Frame& frame = table.frame();
  std::vector<std::string> rest = frame.names();
  const auto take = [&](const std::vector<std::string>& names, std::string_view option) {
    std::vector<std::string> taken;
    for (const std::string& name : names) {
      taken.push_back(frame.columns[table.require(name, fmt::format("for {}", option))].name);
      if (std::erase(rest, taken.back()) == 0)
        fail_usage("column {} is named twice; it can have one role", quote(name));
    }
    return taken;
  };
  Placement placed{take(roles.features, "--features"), take(roles.targets, "--target"), {}};
  take(roles.ignored, "--ignore");
  if (roles.weight) placed.weight = take({*roles.weight}, "--weight").front();
  for (const Column* end : {&frame.columns.front(), &frame.columns.back()}) {
    if (const auto data = frame.data_columns();
        end < data.data() || end >= data.data() + data.size())
      std::erase(rest, end->name);
  }
  if (!rest.empty() && fold(rest.back()) == "significance") {
    if (!placed.weight && (!frame.layout || frame.layout->weighted)) placed.weight = rest.back();
    rest.pop_back();
  }

  if (roles.features.empty()) {
    // What is left over shows as too many inputs.
    const bool has_targets = roles.targets.empty() && std::ssize(rest) == inputs + outputs;
    placed.inputs.assign(rest.begin(), rest.end() - (has_targets ? outputs : 0));
    rest.erase(rest.begin(), rest.begin() + std::ssize(placed.inputs));
  }
  if (roles.targets.empty() && std::ssize(rest) == outputs) placed.targets = rest;
  return placed;
}

void refuse_missing_inputs(Columns& table, const std::string& name) {
  const ColumnValues values(table.numbers(name));
  if (values.count_missing() == 0) return;
  Index row = 0;
  while (!std::isnan(values[row])) ++row;
  fail("{}: there is no value, and this model has none to put in its place; fix or drop the row",
       table.frame().locate(row, values.column()));
}

/// With no names to look for, one bad cell is enough to make a first row look like a header.
void refuse_row_as_header(const Frame& frame) {
  const auto is_word = [](const std::string& name) { return !is_number(name); };
  if (frame.header_was_guessed &&
      std::ranges::count_if(frame.data_columns(), is_word, &Column::name) == 1 &&
      std::ssize(frame.data_columns()) > 1) {
    fail(
        "{}: the first line holds only numbers, except for {}; fix that cell, or if the line is a "
        "header, "
        "give --header",
        frame.source,
        quote(std::ranges::find_if(frame.data_columns(), is_word, &Column::name)->name));
  }
}

}  // namespace

void bind_by_position(Schema& schema, Columns& table, const Roles& roles, Use use,
                      std::vector<std::string>& warnings) {
  const Frame& frame = table.frame();
  const Index inputs = std::ssize(schema.features);
  const Index outputs = std::ssize(schema.targets);
  const bool needs_targets = schema.needs_targets(use);
  const auto shape =
      fmt::format("{} and {}", count_of(inputs, "input"), count_of(outputs, "output"));
  const bool chosen = !roles.features.empty() || !roles.targets.empty() ||
                      std::ranges::any_of(roles.ignored, [](const std::string& name) {
                        return fold(name) != RecordLayout::kSignificance;
                      });
  if (const auto& layout = frame.layout;
      layout && !chosen &&
      (layout->inputs != inputs ||
       (layout->ideals != outputs && (needs_targets || layout->ideals > 0)))) {
    fail("{} has {} and {}, but the network has {}", frame.source,
         count_of(layout->inputs, "input"), count_of(layout->ideals, "ideal"), shape);
  }
  if (!chosen) refuse_row_as_header(frame);
  const Placement placed = place_columns(inputs, outputs, table, roles);
  if (std::ssize(placed.inputs) != inputs ||
      (needs_targets && std::ssize(placed.targets) != outputs)) {
    fail(
        "{}: the network has {}, and takes its inputs{} by position; the columns are {}. Give it "
        "exactly the columns that it takes, or choose them with --features, --target or --ignore",
        frame.source, shape, needs_targets ? " and then its targets" : "",
        quote_some(frame.names(), 20));
  }

  std::vector<std::string> known;
  for (Index i = 0; i < inputs; ++i) {
    refuse_missing_inputs(table, placed.inputs[i]);
    known.push_back(std::exchange(schema.features[i].name, placed.inputs[i]));
  }
  const bool reordered =
      known != placed.inputs && std::ranges::is_permutation(known, placed.inputs);
  const bool leaves_some = !needs_targets && roles.targets.empty() && !placed.targets.empty() &&
                           placed.targets.front() != schema.targets.front().name;
  if (roles.features.empty() && (reordered || leaves_some)) {
    warnings.push_back(
        fmt::format("{}: the inputs go by position, so they are {}; --features chooses others",
                    frame.source, quote_some(placed.inputs)));
  }
  if (!needs_targets) return;
  for (Index i = 0; i < outputs; ++i) schema.targets[i].name = placed.targets[i];
  schema.weight = placed.weight;
}

}  // namespace shoal
