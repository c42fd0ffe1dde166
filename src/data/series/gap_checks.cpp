#include "data/series/gap_checks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/examples.h"

namespace shoal {
namespace {

enum GapKind { kKeptInPlace, kClosedUp, kUneven, kStrays, kCoarser, kGapKinds };

constexpr std::array<std::array<std::string_view, 2>, kGapKinds> kGapWords{{
    {"rows are absent",
     "these steps are treated as missing values (--gaps missing). If an absent row means 0, use "
     "--gaps zero"},
    {"rows are absent",
     "these steps are skipped, so lags count rows rather than time (--gaps skip)"},
    {"rows are unevenly spaced",
     "each row is treated as one step, however far it is from the last (--gaps skip)"},
    {"rows fall between the steps",
     "they are left out, so that the seasons do not shift. Mend their times, or use --gaps skip"},
    {"rows are further apart than those of the other series",
     "the steps between them are treated as missing values. To forecast a series in its own steps, "
     "give it a file of its own"},
}};

/// What the values of a series say about whether its absent rows are zeros.
struct ZeroEvidence {
  ZeroEvidence() = default;
  ZeroEvidence(const Encoder& encoder, std::span<const Index> own);

  Index rows = 0;
  /// Zeros, and values of the rarer sign. A file that has them does not leave its zeros out.
  Index crossings = 0;
  bool nears_zero = false;
  bool is_smooth = true;  ///< As a price or a level is, which does not fall to zero and return.
};

ZeroEvidence::ZeroEvidence(const Encoder& encoder, std::span<const Index> own) {
  for (Index t = 0; t < std::ssize(encoder.schema().targets); ++t) {
    double count = 0;
    double sum = 0;
    double changes = 0;
    double least = HUGE_VAL;
    double last = NAN;
    bool whole = true;
    Index positive = 0;
    Index negative = 0;
    for (const Index row : own) {
      const double value = std::abs(encoder.target(t, row));
      if (std::isnan(value)) continue;
      ++count;
      positive += encoder.target(t, row) > 0 ? 1 : 0;
      negative += encoder.target(t, row) < 0 ? 1 : 0;
      sum += value;
      changes += std::isnan(last) ? 0 : std::abs(value - last);
      least = std::min(least, last = value);
      whole &= value == std::floor(value);
    }
    rows += static_cast<Index>(count);
    crossings += static_cast<Index>(count) - std::max(positive, negative);
    nears_zero |= 3 * least * count < sum || (whole && least <= 3);
    is_smooth &= changes > 0 && changes < 0.03 * sum;
  }
}

struct SeriesGaps {
  std::array<std::string, kGapKinds> details{};
  Index steps = 0;
  /// Absent steps that no pattern explains, with a long outage counted as a short one.
  Index scattered = 0;
  Index gaps = 0;  ///< That those make up.
  ZeroEvidence zeros{};
};

SeriesGaps gaps_of(const Dataset& data, const Timeline& timeline, Index group) {
  const Schema& schema = data.schema();
  std::vector<Index> rows = data.groups.rows(group);
  // The rows after the last target are steps to forecast.
  while (schema.targets_are_inputs() && !rows.empty() && !data.encoder.has_target(rows.back()))
    rows.pop_back();
  const std::vector<Tick> ticks = ticks_of(data, rows);
  const Spacing spacing = timeline.spacing(ticks);
  const auto text = [&](Index i) { return data.times->text(ticks[i]); };
  const auto describe = [&](const Calendar& calendar) {
    return calendar.describe(schema.clock->decimals);
  };
  const bool skips = spacing.gaps == Gaps::skip;
  SeriesGaps found{.steps = std::ssize(rows)};
  if (schema.targets_are_inputs()) found.zeros = {data.encoder, rows};
  if (spacing.strays > 0) {
    const Index i = std::ranges::find(spacing.steps, 0) - spacing.steps.begin();
    found.details[skips ? kUneven : kStrays] =
        skips ? fmt::format("{}, but not between {} and {}", describe(spacing.calendar),
                            text(i - 1), text(i))
              : fmt::format("{}, but {} is at {}", describe(spacing.calendar),
                            data.frame->place(rows[i]), text(i));
    if (skips) return found;
  }
  if (spacing.absent == 0) return found;

  constexpr Index kLongGap = 30;
  Index absent = 0;
  Index scattered = 0;
  Index gaps = 0;
  std::pair<Index, Index> longest{0, 0};
  for (Index i = 1; i < std::ssize(rows); ++i) {
    Index gap = std::clamp<Index>(spacing.steps[i] - 1, 0, Index{1} << 32);
    if (spacing.is_shared) gap -= timeline.count_closed(ticks[i - 1], gap);
    absent += gap;
    scattered += std::min(gap, kLongGap);
    gaps += gap > 0 ? 1 : 0;
    if (gap > longest.first) longest = {gap, i};
  }
  if (absent == 0) return found;
  constexpr Index kRowsForAPattern = 8;
  const auto own = Calendar::of(ticks, schema.clock->dated());
  const bool has_pattern =
      std::ssize(rows) >= kRowsForAPattern && Spacing(ticks, *own).is_complete();
  if (!skips && has_pattern && own->step_ticks() > spacing.calendar.step_ticks()) {
    found.details[kCoarser] = fmt::format("{}, not {}", describe(*own), describe(spacing.calendar));
    return found;
  }
  found.details[skips ? kClosedUp : kKeptInPlace] =
      fmt::format("{} {} missing; the longest gap is from {} to {}", count_of(absent, "step"),
                  absent == 1 ? "is" : "are", text(longest.second - 1), text(longest.second));
  if (has_pattern || !schema.targets_are_inputs()) return found;
  found.steps += found.scattered = scattered;
  found.gaps = gaps;
  return found;
}

/// A tenth of the steps would do, if they are of series that come near zero. Others take half.
bool could_be_zeros(std::span<const SeriesGaps> all) {
  Index steps = 0;
  Index rows = 0;
  Index crossings = 0;
  Index near_zero = 0;
  Index rough = 0;
  Index gaps = 0;
  for (const SeriesGaps& one : all) {
    steps += one.steps;
    gaps += one.gaps;
    rows += one.zeros.rows;
    crossings += one.zeros.crossings;
    near_zero += one.zeros.nears_zero && !one.zeros.is_smooth ? one.scattered : 0;
    rough += one.zeros.is_smooth ? 0 : one.scattered;
  }
  constexpr Index kFewSteps = 10;
  constexpr Index kFewOutages = 4;
  return gaps > kFewOutages && 20 * crossings <= rows &&
         (near_zero > std::max(kFewSteps, steps / 10) || rough > std::max(kFewSteps, steps / 2));
}

}  // namespace

void refuse_vast_gap(const Dataset& data, const Timeline& timeline, std::optional<Gaps> gaps) {
  const auto ticks = timeline.ticks();
  if (gaps == Gaps::skip || ticks.size() < 2 || (!gaps && !timeline.has_one_origin())) return;
  const auto steps = [&](std::size_t from, std::size_t to) {
    return ticks_between(ticks[from], ticks[to]) / timeline.calendar().steps.step_ticks();
  };
  std::size_t widest = 1;
  for (std::size_t i = 2; i < ticks.size(); ++i) {
    if (steps(i - 1, i) > steps(widest - 1, widest)) widest = i;
  }
  double next_widest = 1;
  for (std::size_t i = 1; i < ticks.size(); ++i)
    next_widest = std::max(next_widest, i == widest ? 0 : steps(i - 1, i));
  constexpr double kHarmless = 1000;
  const double gap = steps(widest - 1, widest);
  const double span = steps(0, ticks.size() - 1);
  const auto all = data.times->ticks();
  // One row is more likely to be mistyped if many series have none beside it.
  const Index last_rows = std::ranges::count(all, ticks.back());
  const double far = last_rows == 1 && data.groups.size() > 4 ? 10 : 30;
  const bool sets_the_end = widest + 1 == ticks.size() && ticks.size() > 20 &&
                            gap > far * next_widest &&
                            (gaps || last_rows == 1 || 2 * last_rows <= data.groups.size());
  const bool is_vast = (gap >= kHarmless && gap >= 0.75 * span) ||
                       span >= kHarmless + 100 * static_cast<double>(ticks.size());
  if (!sets_the_end && !(gaps && is_vast)) return;
  const Tick odd = ticks[2 * widest > ticks.size() ? widest : widest - 1];
  fail("{}: no row lies between {} and {}, and {}; mend the time, or use --gaps skip",
       data.locate_time(std::ranges::find(all, odd) - all.begin()),
       data.times->text(ticks[widest - 1]), data.times->text(ticks[widest]),
       gaps ? fmt::format("--gaps {} would invent {:.0f} steps there", kGaps[*gaps], gap)
            : "the forecast would start after that");
}

GapReport report_gaps(const Dataset& data, const Timeline& timeline, ThreadPool& pool) {
  const Schema& schema = data.schema();
  std::vector<SeriesGaps> found(data.groups.size());
  pool.for_each(data.groups.size(),
                [&](Index group) { found[group] = gaps_of(data, timeline, group); });
  std::array<Examples, kGapKinds> examples;
  Examples sparse;
  for (const Index group : data.groups.sorted()) {
    const SeriesGaps& own = found[group];
    for (int kind = 0; kind < kGapKinds; ++kind) {
      if (!own.details.at(kind).empty())
        examples.at(kind).add(data.groups.id(group), own.details.at(kind));
    }
    if (10 * own.scattered > own.steps)
      sparse.add(data.groups.id(group),
                 fmt::format("{}% of the steps", 100 * own.scattered / own.steps));
  }

  const std::string& source = data.frame->source;
  GapReport report;
  for (int kind = 0; kind < kGapKinds; ++kind) {
    if (examples.at(kind).empty()) continue;
    report.warnings.push_back(fmt::format("{}: {}{}; {}", source, kGapWords.at(kind)[0],
                                          examples.at(kind).text(!schema.by.empty()),
                                          kGapWords.at(kind)[1]));
  }
  if (could_be_zeros(found)) {
    report.doubt = fmt::format(
        "{}: many rows are absent{}, and the forecast depends on what that means. Give --gaps zero "
        "if an absent row is a target of 0, as in a sales log, or --gaps missing if its value is "
        "not known",
        source, sparse.text(!schema.by.empty()));
  }
  return report;
}

}  // namespace shoal
