#include "data/groups.h"

#include <algorithm>
#include <numeric>

#include "io/csv_cursor.h"
#include "io/csv_writer.h"

namespace shoal {

Groups::Groups(Columns& table, std::span<const std::string> by) {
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

std::vector<std::string> split_id(const std::string& id, std::size_t columns) {
  std::vector<std::string> parts{id};
  if (columns > 1) CsvCursor(id + '\n', ',').read_record(parts);
  parts.resize(columns);
  return parts;
}

}  // namespace shoal
