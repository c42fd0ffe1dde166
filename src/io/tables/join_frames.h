#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/frame.h"

namespace shoal {

/// A column that the frames of several files share.
struct SharedColumn {
  std::string name;
  std::vector<Index> places;  ///< Its position in each frame. Empty if it is skipped.
};

/// Matches columns by name, in the order in which they first appear. Throws unless every frame has
/// each column that is used.
std::vector<SharedColumn> match_columns(std::span<const Frame> frames);

/// Moves one column out of all the frames, as text if it is text in any. With `exact`, numbers keep
/// every bit.
Column join_column(std::span<Frame> frames, const SharedColumn& shared, bool exact);

/// A frame with the rows, lines, notes and warnings of all, but with no columns yet.
Frame join_descriptions(std::span<const Frame> frames);

}  // namespace shoal
