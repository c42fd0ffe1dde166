#pragma once

#include <optional>
#include <string>

#include "base/index.h"

// Times from memory, spelled as a file would have them. Each value has one spelling.

namespace shoal {

/// Days count from 1970.
std::string spell_day(Index day);

std::string spell_time_of_day(Index ticks, Index in_a_second);

/// A moment as a clock shows it that is `ahead` of UTC by so many minutes, followed by that offset.
/// With no offset, midnight is the date alone.
std::string spell_moment(Index ticks, Index in_a_second, std::optional<Index> ahead);

}  // namespace shoal
