#pragma once

#include "backend/gpu/driver/driver.h"

namespace shoal {

/// Carries bytes through two halves of pinned memory: the host fills or empties one while the
/// device works on the other. An upload therefore waits for the queue only when both are full.
class Staging {
 public:
  static constexpr Index kHalf = Index{4} << 20;

  explicit Staging(Driver& driver) : driver_(driver), pinned_(driver.pin(2 * kHalf)) {}

  void upload(DevicePlace to, const char* from, Index bytes);
  /// There must be some bytes.
  void download(std::span<const DownloadPiece> pieces, DevicePlace from);

 private:
  /// Room for up to kHalf bytes that no queued work uses.
  char* reserve(Index bytes);

  Driver& driver_;
  char* pinned_;
  int half_ = 0;
  Index filled_ = 0;
};

}  // namespace shoal
