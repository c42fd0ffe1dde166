#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table/schema.h"
#include "io/frame.h"

// Rows that are images or sequences.

namespace shoal {

enum class ChannelOrder { first, last };
constexpr Names<ChannelOrder, 2> kChannelOrders{"place of the channels", {"first", "last"}};

/// What a user said about the layout of a row.
struct ShapeRequest {
  std::vector<Index> sizes{};
  std::optional<ChannelOrder> channels{};
  bool has_steps = false;  ///< The net is recurrent, so one of two axes has the channels.

  /// With an array's own sizes if it has none. Throws if the two disagree.
  [[nodiscard]] std::vector<Index> sizes_in(const Frame& frame) const;
  /// None for a plain table. Throws if it is not clear which axis has the channels.
  [[nodiscard]] std::optional<Volume> resolve(const Frame& frame) const;
  /// Throws a UsageError if it contradicts a model.
  void check_against(const Schema& schema) const;
};

/// Reads "28x28" or "3x32x32". Throws a UsageError.
std::vector<Index> parse_shape(std::string_view text);

/// "images of 28x28, 1 channel", or "sequences of 100, 3 channels last".
std::string describe_volume(const Volume& volume);

/// Throws unless the rows of an array have the model's layout. Its columns get the names of the
/// features that they stand for.
void suit_array(Frame& frame, const Schema& schema);

}  // namespace shoal
