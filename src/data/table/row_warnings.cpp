#include "data/table/row_warnings.h"

#include <algorithm>
#include <unordered_map>

namespace shoal {
namespace {

/// What is left of an id when its spelling is set aside.
std::string id_key(std::string_view id, std::size_t columns) {
  std::string key;
  for (const std::string& part : split_id(std::string(id), columns)) {
    std::string_view plain = level_key(part);
    // A spreadsheet drops the zeros that lead a number.
    while (plain.size() > 1 && plain[0] == '0' && is_digit(plain[1])) plain.remove_prefix(1);
    key += parse_double(plain) ? std::string(plain) : fold(plain);
    key += '\n';
  }
  return key;
}

void warn_of_respelled_ids(const Frame& frame, const Groups& groups, const Times& times,
                           std::size_t columns, std::vector<std::string>& warnings) {
  if (groups.size() < 2) return;
  std::unordered_map<std::string, Index> latest;
  std::vector<std::pair<Index, Index>> pairs;
  const auto time_span = [&](Index group) {
    const std::vector<Index> rows = groups.rows(group);
    return std::pair(times.ticks()[rows.front()], times.ticks()[rows.back()]);
  };
  for (Index group = 0; group < groups.size(); ++group) {
    const auto [entry, is_new] = latest.try_emplace(id_key(groups.id(group), columns), group);
    if (is_new) continue;
    const Index other = std::exchange(entry->second, group);
    if (time_span(other).second <= time_span(group).first)
      pairs.emplace_back(other, group);
    else if (time_span(group).second <= time_span(other).first)
      pairs.emplace_back(group, other);
  }
  if (pairs.empty()) return;
  const auto [before, after] = pairs.front();
  warnings.push_back(fmt::format(
      "{}: the id {} ends at {}, and {} starts at {}. They are taken as two series; if they are "
      "one, spell them alike{}",
      frame.source, quote(groups.id(before)), times.text(time_span(before).second),
      quote(groups.id(after)), times.text(time_span(after).first),
      pairs.size() > 1
          ? fmt::format(". So it is with {} of ids", count_of(std::ssize(pairs) - 1, "more pair"))
          : ""));
}

}  // namespace

void warn_of_rows_in_time(const Frame& frame, const Groups& groups, const Times& times,
                          std::size_t id_columns, std::vector<std::string>& warnings) {
  const auto repeats = groups.repeats();
  for (const bool copies : {true, false}) {
    const auto one = std::ranges::find(repeats, copies, &Groups::Repeat::is_copy);
    if (one == repeats.end()) continue;
    const Index count = std::ranges::count(repeats, copies, &Groups::Repeat::is_copy);
    warnings.push_back(
        copies
            ? fmt::format("{}: {} is a copy of {}, and is counted once ({} in all)", frame.source,
                          frame.place(one->row), frame.place(one->first),
                          count_of(count, "such row"))
            : fmt::format("{}: {} repeats the time {}, as when clocks are put back. Only the first "
                          "row at such a time is used ({} left out)",
                          frame.source, frame.place(one->row), times.text(times.ticks()[one->row]),
                          count_of(count, "row")));
  }
  warn_of_respelled_ids(frame, groups, times, id_columns, warnings);
}

}  // namespace shoal
