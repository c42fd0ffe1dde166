#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/index.h"

namespace shoal {

/// The unused parts of a buffer. Neighbours are joined.
class FreeRanges {
 public:
  struct Range {
    Index offset;
    Index size;
  };

  /// The offset of so much, from the smallest range that has it.
  std::optional<Index> take(Index size);
  /// Removes the neighbours of a range that has become free, and returns it joined with them.
  Range joined(Range range);
  /// It must have no neighbour here.
  void add(Range range);
  std::map<Index, Index> take_all();

 private:
  void remove(Range range);

  std::map<Index, Index> sizes_;               ///< By offset.
  std::set<std::pair<Index, Index>> by_size_;  ///< The same as size and offset.
};

}  // namespace shoal
