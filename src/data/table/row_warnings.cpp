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

/// Exports that overlap repeat a stretch of time. Copies here and there could be a mistake too,
/// unless nearly all rows have the same target anyway, as with a row for each unit sold.
bool are_log_entries(const Encoder& encoder, const Groups& groups) {
  std::vector<bool> is_copied(encoder.frame().rows);
  for (const Groups::Repeat& repeat : groups.repeats()) is_copied[repeat.first] = repeat.is_copy;
  Index further_stretches = 0;
  Index pairs = 0;
  Index alike = 0;
  for (Index group = 0; group < groups.size(); ++group) {
    const std::vector<Index> rows = groups.rows(group);
    Index stretches = is_copied[rows.front()] ? 1 : 0;
    for (std::size_t i = 1; i < rows.size(); ++i, ++pairs) {
      stretches += is_copied[rows[i]] && !is_copied[rows[i - 1]] ? 1 : 0;
      const double value = encoder.target(0, rows[i]);
      alike += value != 0 && value == encoder.target(0, rows[i - 1]) ? 1 : 0;
    }
    further_stretches += std::max<Index>(0, stretches - 1);
  }
  return further_stretches >= 2 && 5 * alike > 4 * pairs;
}

}  // namespace

void warn_of_rows_in_time(const Encoder& encoder, const Groups& groups, const Times& times,
                          std::vector<std::string>& warnings) {
  const Frame& frame = encoder.frame();
  const auto repeats = groups.repeats();
  if (!repeats.empty() && encoder.schema().targets_are_inputs() &&
      are_log_entries(encoder, groups)) {
    fail(
        "{}: {} is a second row at the time of {}. The file looks like a log of single events; add "
        "up the rows of each id and time",
        frame.source, frame.place(repeats.front().row), frame.place(repeats.front().first));
  }
  for (const bool copies : {true, false}) {
    const auto one = std::ranges::find(repeats, copies, &Groups::Repeat::is_copy);
    if (one == repeats.end()) continue;
    const Index count = std::ranges::count(repeats, copies, &Groups::Repeat::is_copy);
    warnings.push_back(
        copies
            ? fmt::format("{}: {} is a copy of {}, and is counted once ({} in all); if such rows "
                          "are separate events, add them up",
                          frame.source, frame.place(one->row), frame.place(one->first),
                          count_of(count, "such row"))
            : fmt::format("{}: {} repeats the time {}, as when clocks are put back. Only the first "
                          "row at such a time is used ({} left out)",
                          frame.source, frame.place(one->row), times.text(times.ticks()[one->row]),
                          count_of(count, "row")));
  }
  warn_of_respelled_ids(frame, groups, times, encoder.schema().by.size(), warnings);
}

}  // namespace shoal
