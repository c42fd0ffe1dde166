#pragma once

#include <optional>

#include "data/audio/sound.h"

namespace shoal {

/// The most frames that one step can hold.
constexpr Index kMostStacked = 100;

/// How the file that a row names becomes a net's steps.
struct RecordingForm {
  std::optional<MelSettings> sound{};  ///< None for matrices.
  Index width = 0;                     ///< Of a frame.
  Index stack = 1;                     ///< The frames in a step, which lie side by side.

  [[nodiscard]] Index inputs() const { return width * stack; }
  /// Of sound: from one step to the next.
  [[nodiscard]] double step_seconds() const {
    return static_cast<double>(stack * sound->hop) / static_cast<double>(sound->rate);
  }
};

}  // namespace shoal
