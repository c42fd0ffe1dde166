#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/arrow/arrow.h"
#include "io/arrow/memory_columns.h"

namespace shoal {

/// Reads the values of one of Arrow's flat types. A place counts from the start of an array's
/// buffers, so it includes the offset. Exactly one of the first two is set.
struct ArrowValues {
  /// Adds the places first .. end-1.
  std::function<void(const ArrowArray&, Index first, Index end, NumberColumn&)> add_numbers;
  /// `room` may hold the result.
  std::function<std::string_view(const ArrowArray&, Index place, std::string& room)> text;
  /// For a type of whole numbers, which can be a dictionary's keys or the ends of runs.
  Index (*whole)(const ArrowArray&, Index place) = nullptr;
  Index buffers = 2;  ///< The least that an array of the type has.

  /// None for a type that is neither text nor numbers. Throws, naming `column`, for a time zone
  /// that the system does not know.
  static std::optional<ArrowValues> of(std::string_view format, std::string_view column);
};

/// Whether the value at `place` is not null.
bool has_value(const ArrowArray& array, Index place);

}  // namespace shoal
