// It takes the place of resampler.cpp in a build without audio.

#include "base/append.h"
#include "base/fail.h"
#include "data/audio/resampler.h"

namespace shoal {

Resampler::Resampler(Index from, Index to) {
  if (from != to) fail("this build of shoal cannot resample audio; build it with -DSHOAL_AUDIO=ON");
}

void Resampler::add(std::span<const float> piece, std::vector<float>& out) {
  append(out, piece);
}

}  // namespace shoal
