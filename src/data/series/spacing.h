#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/table/dataset.h"
#include "data/time/calendar.h"

namespace shoal {

/// What a step with no row means: nothing, a value that is not known, or a target of zero.
enum class Gaps { skip, missing, zero };
constexpr Names<Gaps, 3> kGaps{"meaning of a gap", {"skip", "missing", "zero"}};

/// The steps of a calendar for which a series has no row.
struct GapSummary {
  GapSummary(std::span<const Tick> ticks, const Calendar& calendar);

  Index absent = 0;
  Index widest_gap = 0;               ///< The position of the row after it.
  std::optional<Index> off_calendar;  ///< That of the first row which falls between steps.
  /// With no --gaps. A few absent steps keep their place, so that no lag shifts. Trading days and
  /// uneven rows are taken in their order.
  Gaps usual = Gaps::skip;
};

/// The times of these rows.
std::vector<Tick> ticks_of(const Dataset& data, std::span<const Index> rows);

/// " of 'id'", or nothing in a table without ids.
std::string of_id(const Schema& schema, std::string_view id);

/// Warnings that name the ids whose rows have gaps or are uneven, and say what became of them.
std::vector<std::string> describe_gaps(const Dataset& data, ThreadPool& pool);

}  // namespace shoal
