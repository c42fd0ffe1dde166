#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/index.h"

namespace shoal {

/// A WAV or FLAC file, or any other that libsndfile knows by its content, read once from its start.
/// Errors name the file and the cause. Threads may each have their own.
class AudioFile {
 public:
  /// The first one loads libsndfile.
  explicit AudioFile(const std::string& path);
  ~AudioFile();
  AudioFile(const AudioFile&) = delete;
  AudioFile& operator=(const AudioFile&) = delete;

  /// What messages call it.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] Index rate() const;
  /// The samples of one channel, if the header tells, and a file of this size is likely to hold
  /// that many.
  [[nodiscard]] std::optional<Index> length() const;

  /// The next samples, each the mean of the channels, with full scale at 1. They last until the
  /// next call, and there are none at the end. Throws for a file that turns out to be damaged, cut
  /// off or without samples, to hold one that is not finite, or to have channels that cancel.
  std::span<const float> read();

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace shoal
