#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/series/timeline.h"

// What a user must be told, or be asked, about the steps that have no row.

namespace shoal {

/// Throws if a time that looks mistyped would move the origin of all forecasts, or if `gaps` would
/// fill a vast gap.
void refuse_vast_gap(const Dataset& data, const Timeline& timeline, std::optional<Gaps> gaps);

struct GapReport {
  /// They name the ids whose rows have gaps or are uneven, and say what became of them.
  std::vector<std::string> warnings;
  /// Why the file cannot be read without --gaps: many rows are absent, and they could be zeros.
  std::optional<std::string> doubt;
};

/// For a job with no --gaps.
GapReport report_gaps(const Dataset& data, const Timeline& timeline, ThreadPool& pool);

}  // namespace shoal
