// It takes the place of audio_file.cpp in a build without audio.

#include "base/fail.h"
#include "base/text.h"
#include "io/audio/audio_file.h"

namespace shoal {

class AudioFile::Decoder {
 public:
  std::string name;
};

AudioFile::AudioFile(const std::string& path) {
  fail("cannot read {}: this build of shoal reads no audio; build it with -DSHOAL_AUDIO=ON",
       printable(path));
}

AudioFile::~AudioFile() = default;

const std::string& AudioFile::name() const {
  return decoder_->name;
}

Index AudioFile::rate() const {
  return 0;
}

std::optional<Index> AudioFile::length() const {
  return 0;
}

std::span<const float> AudioFile::read() {
  return {};
}

}  // namespace shoal
