#pragma once

#include "base/index.h"

namespace shoal {

/// How a layer's units, or a net's inputs, are laid out: as channels of an image or of a sequence.
struct Volume {
  Index channels = 0;
  Index height = 1;
  Index width = 1;
  int axes = 0;  ///< 2 for an image, 1 for a sequence, which has a height of 1, and 0 for neither.
  bool channels_last = false;  ///< Whether the channels of one place are adjacent.

  [[nodiscard]] Index places() const { return height * width; }
  [[nodiscard]] Index units() const { return channels * places(); }
  /// In units: to the next channel of a place, and to the next place of a channel.
  [[nodiscard]] Index channel_step() const { return channels_last ? 1 : places(); }
  [[nodiscard]] Index place_step() const { return channels_last ? channels : 1; }
  [[nodiscard]] Index channel_of(Index unit) const { return unit / channel_step() % channels; }
  bool operator==(const Volume&) const = default;
};

/// How a window moves along one axis. At output `o`, tap `t` lies on the input
/// o * stride + t * dilation - before.
struct Slide {
  Index taps = 1;
  Index stride = 1;
  Index dilation = 1;
  Index before = 0;  ///< The padding at either end.
  Index after = 0;

  [[nodiscard]] Index reach() const { return (taps - 1) * dilation + 1; }
  /// 0 if the window does not fit.
  [[nodiscard]] Index outputs(Index inputs) const {
    const Index room = inputs + before + after - reach();
    return room < 0 ? 0 : room / stride + 1;
  }
  bool operator==(const Slide&) const = default;
};

/// A window's way over a volume. `out` has its channels first.
struct Scan {
  Volume in{};
  Volume out{};
  Slide down{};
  Slide across{};

  [[nodiscard]] Index taps() const { return down.taps * across.taps; }
  bool operator==(const Scan&) const = default;
};

}  // namespace shoal
