#pragma once

#include <span>
#include <vector>

#include "nn/ops/ops.h"

namespace shoal {

/// Places to write at which the same taps of a window miss the padding, as lists of offsets in
/// floats. Kernels thus need know nothing of strides, padding or dilation.
struct Patch {
  /// One vector of rows at one place, in the first channel.
  struct Pixel {
    Index source;
    Index target;
  };
  struct Tap {
    Index source;  ///< From a pixel's.
    Index weight;  ///< From the target channel's first. In pooling, the tap's number.
  };

  std::vector<Pixel> pixels;
  std::vector<Tap> taps;  ///< On the source's first channel.
};

/// A scan from a source tile to a target: from its input to its output, or back.
struct Geometry {
  const Scan& scan;
  bool back;
  Index source_stride;
  Index target_stride;
  Index rows;

  /// In floats, from one channel to the next.
  [[nodiscard]] Index source_channel() const { return source().channel_step() * source_stride; }
  [[nodiscard]] Index target_channel() const { return target().channel_step() * target_stride; }
  [[nodiscard]] const Volume& source() const { return back ? scan.out : scan.in; }
  [[nodiscard]] const Volume& target() const { return back ? scan.in : scan.out; }

  /// They cover the target once, and last until the calling thread's next call.
  [[nodiscard]] std::span<const Patch> patches(Index lanes) const;
  /// A patch's taps on every channel of the source. They last as long.
  [[nodiscard]] std::span<const Patch::Tap> all_taps(const Patch& patch) const;
};

}  // namespace shoal
