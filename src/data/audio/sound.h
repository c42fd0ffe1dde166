#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/index.h"

namespace shoal {

/// How sound becomes log-mel features. A model keeps it.
struct MelSettings {
  Index rate = 16'000;  ///< Samples a second. Every file is brought to it, and to one channel.
  Index window = 400;   ///< The samples in a frame,
  Index hop = 160;      ///< and from one frame to the next. Frame i is centred on sample i x hop.
  Index bands = 40;

  /// Frames of 25 ms every 10 ms, for recordings of which the lowest rate is this.
  static MelSettings for_rate(Index lowest_rate);
  /// Whether features can be made with it. A stored one may be anything.
  [[nodiscard]] bool is_valid() const;
  bool operator==(const MelSettings&) const = default;
};

/// The features of one recording: frames x features, row-major and finite.
struct Frames {
  Index count = 0;
  Index features = 0;
  std::vector<float> values;
  double seconds = 0;           ///< Of the sound; 0 for a matrix.
  std::vector<bool> is_loud{};  ///< For each frame of sound: it is no pause. Some frame is.
};

/// What the start of a file says.
struct RecordingInfo {
  bool is_matrix = false;  ///< A .npy file of frames x features, and not sound.
  Index rate = 0;          ///< Of sound.
  Index length = 0;        ///< The samples of one channel, or a matrix's frames.
  Index features = 0;      ///< Of a matrix.
};

// All three throw an Error that names the file and the cause, also for one with no samples or
// frames. Any thread may call them.

RecordingInfo inspect_recording(const std::string& path);

/// The natural logarithms of the power in each mel band, above a floor. There is at least one
/// frame.
Frames read_sound_frames(const std::string& path, const MelSettings& settings);

Frames read_matrix_frames(const std::string& path);

/// The features of one channel at the settings' rate, as docs/reference/audio.md defines them.
/// There are 1 + samples / hop frames, rounded down.
Frames log_mel(std::span<const float> sound, const MelSettings& settings);

}  // namespace shoal
