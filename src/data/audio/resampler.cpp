#include "data/audio/resampler.h"

#include <array>
#include <mutex>

#include <soxr.h>

#include "base/append.h"
#include "base/fail.h"
#include "base/platform.h"
#include "base/shared_library.h"

namespace shoal {
namespace {

/// It is loaded on demand, since it brings OpenMP's library into the process.
struct Soxr {
  decltype(&soxr_create) create = nullptr;
  decltype(&soxr_process) process = nullptr;
  decltype(&soxr_delete) destroy = nullptr;
  std::mutex creating;  ///< That sets up globals without a lock.

  Soxr() {
    const SharedLibrary library(by_system("libsoxr.so.0", "libsoxr.0.dylib", "soxr.dll"));
    if (!library.find("soxr_create", create) || !library.find("soxr_process", process) ||
        !library.find("soxr_delete", destroy)) {
      fail("resampling audio needs libsoxr (libsoxr0 on Debian): {}", library.problem());
    }
  }
};

Soxr& soxr_library() {
  static Soxr library;
  return library;
}

}  // namespace

Resampler::Resampler(Index from, Index to) {
  if (from == to) return;
  Soxr& library = soxr_library();
  const std::lock_guard lock(library.creating);
  soxr_error_t error = nullptr;
  // The defaults: floats, high quality, linear phase and one thread.
  state_ = {library.create(static_cast<double>(from), static_cast<double>(to), 1, &error, nullptr,
                           nullptr, nullptr),
            library.destroy};
  if (error != nullptr) fail("cannot resample audio from {} Hz to {} Hz: {}", from, to, error);
}

void Resampler::add(std::span<const float> piece, std::vector<float>& out) {
  if (!state_) return append(out, piece);
  const bool is_end = piece.empty();
  std::array<float, 4096> ready{};
  std::size_t made = 0;
  do {
    std::size_t used = 0;
    const soxr_error_t error =
        soxr_library().process(state_.get(), is_end ? nullptr : piece.data(), piece.size(), &used,
                               ready.data(), ready.size(), &made);
    if (error != nullptr) fail("cannot resample audio: {}", error);
    append(out, std::span(ready).first(made));
    piece = piece.subspan(used);
  } while (is_end ? made > 0 : !piece.empty());
}

}  // namespace shoal
