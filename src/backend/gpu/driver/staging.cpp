#include "backend/gpu/driver/staging.h"

#include <algorithm>
#include <cstring>

namespace shoal {

char* Staging::reserve(Index bytes) {
  if (filled_ + bytes > kHalf) {
    driver_.mark(half_);
    driver_.reach(1 - half_);
    half_ = 1 - half_;
    filled_ = 0;
  }
  char* room = pinned_ + half_ * kHalf + filled_;
  filled_ += round_up(bytes, 256);
  return room;
}

void Staging::upload(DevicePlace to, const char* from, Index bytes) {
  for (Index done = 0; done < bytes; done += kHalf) {
    const Index size = std::min(kHalf, bytes - done);
    char* room = reserve(size);
    std::memcpy(room, from + done, size);
    driver_.send({to.block, to.offset + done}, room, size);
  }
}

void Staging::download(std::span<const DownloadPiece> pieces, DevicePlace from) {
  const Index bytes = pieces.back().first + pieces.back().bytes;
  // The queue is in order, so earlier uploads have left a half before these bytes land in it.
  const auto size_of = [&](Index part) { return std::min(kHalf, bytes - part * kHalf); };
  const auto ask = [&](Index part) {
    driver_.receive(pinned_ + part % 2 * kHalf, {from.block, from.offset + part * kHalf},
                    size_of(part));
    driver_.mark(static_cast<int>(part % 2));
  };
  const Index parts = ceil_div(bytes, kHalf);
  ask(0);
  for (Index part = 0; part < parts; ++part) {
    if (part + 1 < parts) ask(part + 1);
    driver_.reach(static_cast<int>(part % 2));
    const Index begin = part * kHalf;
    const Index end = begin + size_of(part);
    for (; !pieces.empty() && pieces.front().first < end; pieces = pieces.subspan(1)) {
      const auto& [first, size, to] = pieces.front();
      const Index start = std::max(first, begin);
      std::copy_n(pinned_ + part % 2 * kHalf + (start - begin), std::min(first + size, end) - start,
                  static_cast<char*>(to) + (start - first));
      if (first + size > end) break;
    }
  }
  filled_ = 0;
}

}  // namespace shoal
