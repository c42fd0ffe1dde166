#pragma once

#include <span>

#include "data/audio/sound.h"

namespace shoal {

/// The features of one channel at the settings' rate, as docs/reference/audio.md defines them.
/// There are 1 + samples / hop frames, rounded down.
Frames log_mel(std::span<const float> sound, const MelSettings& settings);

}  // namespace shoal
