#include "io/csv/series_footer.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "io/dates/dates.h"

namespace shoal {
namespace {

using ColumnList = std::vector<const Column*>;

/// Each of the column's texts as a number or a time, or nothing unless one reading suits them all.
std::vector<double> instants_of(const Column& column, std::span<const Index> codes) {
  std::vector<double> instants;
  const auto read_all = [&](auto read) {
    instants.clear();
    return std::ranges::all_of(codes, [&](Index code) {
      const std::optional<double> instant = read(column.texts[code]);
      if (instant) instants.push_back(*instant);
      return instant.has_value();
    });
  };
  for (const DateOrder order : kEveryDateOrder) {
    if (read_all([&](std::string_view text) -> std::optional<double> {
          const auto stamp = parse_stamp(text, order, DateUse::time);
          if (!stamp) return std::nullopt;
          return static_cast<double>(stamp->moment.micros);
        }))
      return instants;
  }
  return read_all(parse_double) ? instants : std::vector<double>();
}

/// Judges a file's last rows by the roles of their columns.
class FooterFinder {
 public:
  FooterFinder(const Frame& frame, const CsvRequest& request)
      : frame_(frame), missing_(request.missing) {
    std::vector<std::string> names;
    for (const Column& column : frame.columns) names.push_back(column.name);
    const ColumnFinder finder(names);
    const auto find = [&](const std::vector<std::string>& wanted, Column::Kind kind) {
      ColumnList found;
      for (const std::string& name : wanted) {
        const auto place = finder.find(name);
        if (place && frame.columns[*place].kind == kind) found.push_back(&frame.columns[*place]);
      }
      return found;
    };
    ids_ = find(request.ids, Column::Kind::text);
    times_ = find(request.times, Column::Kind::text);
    if (!request.every_row) targets_ = find(request.targets, Column::Kind::numbers);
    // A file of future rows may have the column, but not its values.
    std::erase_if(targets_, [&](const Column* target) {
      return target->numbers.empty() || target->missing == frame.rows;
    });
  }

  /// A new id stands out only where ids repeat.
  [[nodiscard]] bool applies() const {
    return !times_.empty() && std::ranges::all_of(ids_, [&](const Column* id) {
      return 2 * id->texts.size() <= frame_.rows;
    });
  }
  [[nodiscard]] bool has_new_id(Index row) const {
    return std::ranges::any_of(ids_, [&](const Column* id) { return is_new(*id, row); });
  }
  [[nodiscard]] std::string_view id(Index row) const { return ids_.front()->text(row); }

  /// For a row with a new id.
  [[nodiscard]] bool is_footer(Index row) const {
    if (std::ranges::any_of(times_, [&](const Column* time) { return lacks_time(*time, row); }))
      return true;
    return has_new_time(row) && lacks_targets(row) &&
           std::ranges::none_of(frame_.columns, [&](const Column& column) {
             return std::ranges::count(ids_, &column) + std::ranges::count(times_, &column) == 0 &&
                    has_cell(column, row);
           });
  }

  /// Whether its time is after all earlier ones by more than any two of them are apart.
  [[nodiscard]] bool is_far_ahead(Index row) const {
    if (times_.size() > 1 || targets_.empty() || !has_new_time(row)) return false;
    const Column& time = *times_.front();
    std::vector<bool> seen(time.texts.size());
    std::vector<Index> codes;
    for (const auto code : std::span(time.codes).first(row + 1)) {
      if (!seen[code]) codes.push_back(code);
      seen[code] = true;
    }
    std::vector<double> instants = instants_of(time, codes);
    if (instants.size() < 4) return false;
    const double own = instants.back();
    instants.pop_back();
    std::ranges::sort(instants);
    double longest = 0;
    for (std::size_t i = 1; i < instants.size(); ++i)
      longest = std::max(longest, instants[i] - instants[i - 1]);
    constexpr double kSlack = 1.2;  // Months and years differ in length.
    return own - instants.back() > kSlack * longest;
  }

  /// Whether it has no target though the row before has, or one far beyond all earlier ones.
  [[nodiscard]] bool has_odd_target(Index row) const {
    if (lacks_targets(row)) return !lacks_targets(row - 1);
    return std::ranges::any_of(targets_, [&](const Column* target) {
      double largest = 0;
      for (Index i = 0; i < row; ++i) largest = std::fmax(largest, std::abs(target->number(i)));
      return std::abs(target->number(row)) > 2 * largest;
    });
  }

 private:
  static bool is_new(const Column& column, Index row) {
    return column.codes[row] != column.codes[row - 1] && column.first_row(column.codes[row]) == row;
  }
  [[nodiscard]] bool has_new_time(Index row) const {
    return std::ranges::any_of(times_, [&](const Column* time) { return is_new(*time, row); });
  }
  [[nodiscard]] bool has_cell(const Column& column, Index row) const {
    if (column.kind == Column::Kind::text) return !column.text(row).empty();
    return !column.numbers.empty() && !std::isnan(column.number(row));
  }
  [[nodiscard]] bool lacks_targets(Index row) const {
    return !targets_.empty() && std::ranges::none_of(targets_, [&](const Column* target) {
      return has_cell(*target, row);
    });
  }
  /// Whether the cell is missing, or is a word or a number where the first row has none.
  [[nodiscard]] bool lacks_time(const Column& time, Index row) const {
    const auto form = [](std::string_view text) {
      return std::pair(std::ranges::any_of(text, is_digit), is_number(text));
    };
    return missing_.in_text(time.text(row)) ||
           (form(time.text(row)) != form(time.text(0)) && is_new(time, row));
  }

  const Frame& frame_;
  const MissingMarks& missing_;
  ColumnList ids_, times_, targets_;
};

}  // namespace

SeriesFooter find_series_footer(const Frame& frame, const CsvRequest& request, Index first,
                                bool ends_file) {
  constexpr Index kMostRows = 10;
  if (request.times.empty()) return {};
  const FooterFinder finder(frame, request);
  if (!finder.applies()) return {};

  // Before a header, all that follows a footer's line is the next file's title. At the end of the
  // file, it may be a row.
  Index begin = frame.rows;
  Index row = frame.rows - 1;
  for (; row > std::max(first, frame.rows - kMostRows - 1) && finder.has_new_id(row); --row) {
    if (finder.is_footer(row) && (begin == row + 1 || !ends_file)) begin = row;
  }
  const auto about = [&](Index at) {
    return fmt::format("{}, {}: {}", frame.source, frame.place(at), quote(finder.id(at)));
  };
  const Index last = begin - 1;
  for (Index at = row + 1; at <= last; ++at) {
    if (!finder.is_far_ahead(at)) continue;
    fail(
        "{} has just this row, and its time is well after all others, so it would move every "
        "forecast; delete the line if it is a footer, or move it up if it is data",
        about(at));
  }
  if (const Index rows = frame.rows - begin; rows > 0) {
    return {rows,
            fmt::format("{} is a new id that lacks a time or values, so the line looks like a "
                        "note and was left out{}",
                        about(begin),
                        rows > 1 ? ", with " + count_of(rows - 1, "more such line") : "")};
  }
  if (last <= row || !finder.has_odd_target(last)) return {};
  return {0,
          about(last) + " has just this row, which is read as data; delete it if it is a footer"};
}

}  // namespace shoal
