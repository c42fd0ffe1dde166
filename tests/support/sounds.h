#pragma once

#include <span>
#include <string>

#include "base/index.h"
#include "support/files.h"

namespace shoal::test {

/// The bytes of a file in tests/fixtures/audio.
inline std::string audio_fixture(const std::string& name) {
  return read_file(source_file("tests/fixtures/audio/" + name));
}

inline std::string little_endian(Index number, int bytes = 4) {
  std::string digits;
  for (int i = 0; i < bytes; ++i) digits += static_cast<char>(number >> 8 * i);
  return digits;
}

inline std::string riff_chunk(const std::string& name, const std::string& body) {
  return name + little_endian(std::ssize(body)) + body + std::string(body.size() % 2, '\0');
}

/// A WAV file of interleaved floats.
inline std::string float_wav(std::span<const float> samples, Index rate, Index channels = 1) {
  const std::string format = little_endian(3, 2) + little_endian(channels, 2) +
                             little_endian(rate) + little_endian(4 * rate * channels) +
                             little_endian(4 * channels, 2) + little_endian(32, 2);
  const std::string data(reinterpret_cast<const char*>(samples.data()), samples.size_bytes());
  return riff_chunk("RIFF", "WAVE" + riff_chunk("fmt ", format) + riff_chunk("data", data));
}

}  // namespace shoal::test
