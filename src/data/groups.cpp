#include "data/groups.h"

#include <algorithm>
#include <numeric>

#include "io/csv_cursor.h"
#include "io/csv_writer.h"

namespace shoal {

Groups::Groups(Columns& table, std::span<const std::string> by, const Times* times) {
  gather(table, by);
  if (times == nullptr) return;
  const Frame& frame = table.frame();
  sort_by(*times, frame, frame.columns[*table.find(times->clock().columns.front())], !by.empty());
}

void Groups::sort_by(const Times& times, const Frame& frame, const Column& time, bool has_ids) {
  if (order_.empty()) {
    order_.resize(frame.rows);
    std::iota(order_.begin(), order_.end(), 0);
  }
  const auto tick = [ticks = times.ticks()](Index row) { return ticks[row]; };
  for (Index group = 0; group < size(); ++group) {
    const auto own = std::span(order_).subspan(starts_[group], row_count(group));
    if (!std::ranges::is_sorted(own, {}, tick)) std::ranges::stable_sort(own, {}, tick);
    const auto twice = std::ranges::adjacent_find(own, {}, tick);
    if (twice == own.end()) continue;
    fail(
        "{}: {} a second row at time {} (the first is at {}); remove or add up repeated rows, or "
        "name {} that tells them apart in --by or --time",
        frame.locate(twice[1], time),
        has_ids ? fmt::format("id {} has", quote(id(group))) : "there is", times.text(tick(*twice)),
        frame.place(*twice), has_ids ? "another column" : "the column");
  }
}

void Groups::gather(Columns& table, std::span<const std::string> by) {
  const Index rows = table.frame().rows;
  std::vector<const Column*> columns;
  for (const std::string& name : by) columns.push_back(&table.text(name));
  if (columns.empty()) {
    ids_.add("");
    starts_ = {0, rows};
    return;
  }

  std::string key;
  Index group = 0;
  // For rows in order: most have the id of the row before.
  const auto group_of = [&](Index row) {
    const auto repeats = [&](const Column* column) {
      return column->codes[row] == column->codes[row - 1];
    };
    if (row > 0 && std::ranges::all_of(columns, repeats)) return group;
    if (columns.size() == 1) return group = ids_.add(columns.front()->text(row));
    key.clear();
    for (const Column* column : columns) {
      append_csv_field(column->text(row), key);
      key += ',';
    }
    key.pop_back();
    return group = ids_.add(key);
  };

  starts_ = {0};
  bool grouped = true;
  for (Index row = 0; row < rows; ++row) {
    const Index own = group_of(row);
    starts_.resize(size() + 1);
    ++starts_[own + 1];
    grouped = grouped && own == size() - 1;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  if (grouped) return;
  order_.resize(rows);
  std::vector<Index> next = starts_;
  for (Index row = 0; row < rows; ++row) order_[next[group_of(row)]++] = row;
}

std::vector<Index> Groups::rows(Index group) const {
  if (!order_.empty())
    return {order_.begin() + starts_[group], order_.begin() + starts_[group + 1]};
  std::vector<Index> run(row_count(group));
  std::iota(run.begin(), run.end(), starts_[group]);
  return run;
}

std::vector<Index> Groups::longest_first() const {
  std::vector<Index> groups(size());
  std::iota(groups.begin(), groups.end(), 0);
  std::ranges::stable_sort(groups, std::greater(), [&](Index group) { return row_count(group); });
  return groups;
}

std::vector<Index> Groups::sorted() const {
  std::vector<Index> groups(size());
  std::iota(groups.begin(), groups.end(), 0);
  std::ranges::sort(groups, {}, [&](Index group) { return id(group); });
  return groups;
}

std::vector<Index> Groups::previous_rows() const {
  std::vector<Index> previous(starts_.back());
  for (Index group = 0; group < size(); ++group) {
    const std::vector<Index> own = rows(group);
    for (std::size_t i = 0; i < own.size(); ++i) previous[own[i]] = own[i > 0 ? i - 1 : 0];
  }
  return previous;
}

std::vector<std::string> split_id(const std::string& id, std::size_t columns) {
  std::vector<std::string> parts{id};
  if (columns > 1) CsvCursor(id + '\n', ',').read_record(parts);
  parts.resize(columns);
  return parts;
}

}  // namespace shoal
