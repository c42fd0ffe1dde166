#include "data/table/groups.h"

#include <algorithm>
#include <numeric>

#include "data/table/repeated_rows.h"
#include "io/csv/csv_cursor.h"
#include "io/csv/csv_writer.h"

namespace shoal {

Groups::Groups(Columns& table, std::span<const std::string> by, const Times* times,
               const std::optional<std::string>& sequence, bool one_row_a_time) {
  gather(table, by);
  if (times == nullptr && !sequence) return;
  const Frame& frame = table.frame();
  if (order_.empty()) {
    order_.resize(frame.rows);
    std::iota(order_.begin(), order_.end(), 0);
  }
  const Column* names = sequence ? &table.text(*sequence) : nullptr;
  std::vector<Index> numbers;
  if (names != nullptr) {
    if (const auto code = names->texts.find(""); code && count_values(*names)[*code] > 0)
      fail("{}: the sequence is not named; name it on each of its rows",
           frame.locate(names->first_row(*code), *names));
    numbers.assign(names->texts.size(), -1);
    opens_sequence_.resize(frame.rows);
  }
  for (Index group = 0; group < size(); ++group) {
    const auto sort_by_time = [&](std::span<Index> own) {
      if (times == nullptr) return;
      const auto tick = [ticks = times->ticks()](Index row) { return ticks[row]; };
      if (!std::ranges::is_sorted(own, {}, tick)) std::ranges::stable_sort(own, {}, tick);
      RepeatedHours hours(*times, own);
      for (Index i = 1, first = 0, second = 0; i < std::ssize(own); ++i) {
        if (tick(own[i]) != tick(own[first])) {
          first = second = i;
        } else if (are_copies(frame, own[first], own[i]) ||
                   are_copies(frame, own[second], own[i])) {
          repeats_.push_back({own[i], own[first], true});
        } else if (hours.explains(first)) {
          second = i;
          if (one_row_a_time) repeats_.push_back({own[i], own[first], false});
        } else {
          fail(
              "{}: {} a second row at time {} (the first is at {}); remove or add up repeated "
              "rows, or "
              "name {} that tells them apart in --by or --time{}",
              frame.locate(own[i], frame.columns[*table.find(times->clock().columns.front())]),
              names != nullptr ? fmt::format("sequence {} has", quote(names->text(own[i])))
              : !by.empty()    ? fmt::format("id {} has", quote(id(group)))
                               : "there is",
              times->text(tick(own[i])), frame.place(own[first]),
              by.empty() ? "the column" : "another column",
              times->text(tick(own[i])).find('W') != std::string::npos
                  ? ". Around the new year, a week needs the year that it belongs to, not that of "
                    "its date"
                  : "");
        }
      }
    };
    if (names == nullptr) {
      sort_by_time(own_order(group));
    } else {
      gather_sequences(group, *names, numbers, sort_by_time);
    }
  }
  if (!repeats_.empty()) remove_repeats();
}

void Groups::remove_repeats() {
  std::vector<bool> is_repeat(order_.size());
  for (const Repeat& repeat : repeats_) is_repeat[repeat.row] = true;
  Index kept = 0;
  for (Index group = 0, i = 0; group < size(); ++group) {
    for (; i < starts_[group + 1]; ++i) {
      if (!is_repeat[order_[i]]) order_[kept++] = order_[i];
    }
    starts_[group + 1] = kept;
  }
  order_.resize(kept);
}

void Groups::gather_sequences(Index group, const Column& names, std::vector<Index>& numbers,
                              const std::function<void(std::span<Index>)>& each) {
  const std::vector<Index> own = rows(group);
  std::vector<Index> ends;
  for (const Index row : own) {
    Index& number = numbers[names.codes[row]];
    if (number < 0) number = std::ssize(ends);
    if (number == std::ssize(ends)) ends.push_back(0);
    longest_sequence_ = std::max(longest_sequence_, ++ends[number]);
  }
  // Each begins as its sequence's start, and moves on to its end.
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
  const std::span<Index> order = own_order(group);
  for (const Index row : own) order[ends[numbers[names.codes[row]]]++] = row;
  Index begin = 0;
  for (const Index end : ends) {
    each(order.subspan(begin, end - begin));
    opens_sequence_[order[begin]] = true;
    numbers[names.codes[order[begin]]] = -1;
    begin = end;
  }
  sequences_.push_back(std::ssize(ends));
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
  std::vector<Index> previous(starts_.back() + repeats_.size());
  for (const Repeat& repeat : repeats_) previous[repeat.row] = repeat.row;
  for (Index group = 0; group < size(); ++group) {
    const std::vector<Index> own = rows(group);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const bool is_first = i == 0 || (!sequences_.empty() && opens_sequence_[own[i]]);
      previous[own[i]] = own[is_first ? i : i - 1];
    }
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
