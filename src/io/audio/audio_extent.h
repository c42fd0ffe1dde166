#pragma once

#include <string>
#include <string_view>

#include "base/index.h"

namespace shoal {

/// The bytes of an audio file as libsndfile should see them. Left to itself, it takes a file that
/// is cut off for a shorter one, and a WAV that was written to a pipe for an empty one.
struct AudioExtent {
  std::string_view bytes;  ///< Without the tags around them.
  /// The true size of the sound, to be read in place of a header's stand-in at `patch_at`.
  std::string patch{};
  Index patch_at = 0;

  /// Throws an Error about the file `name` if it holds less than its header promises, or sound
  /// that would go unread. Whether it is audio at all is left to libsndfile.
  static AudioExtent of(std::string_view file, const std::string& name);
};

}  // namespace shoal
