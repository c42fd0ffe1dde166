#pragma once

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "support/arrays.h"
#include "support/jobs.h"
#include "support/sounds.h"

// Recordings that spell the letters a, b and c. After a pause, each letter is a tone and a pause.

namespace shoal::test {

constexpr double kToneSeconds = 0.09;
constexpr double kPauseSeconds = 0.06;

inline std::vector<float> tone_samples(std::string_view letters, Index rate = 8000,
                                       double loudness = 0.3) {
  constexpr double kPeriod = kPauseSeconds + kToneSeconds;
  const auto per_second = static_cast<double>(rate);
  std::vector<float> samples(
      std::lround((kPeriod * static_cast<double>(letters.size()) + kPauseSeconds) * per_second));
  RandomStream random(1, Draw::bench);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double time = static_cast<double>(i) / per_second;
    const auto place = static_cast<std::size_t>(time / kPeriod);
    double value = 0.02 * (random.uniform() - 0.5);
    if (place < letters.size() && std::fmod(time, kPeriod) >= kPauseSeconds)
      value += std::sin(2 * std::numbers::pi * (500 + 900 * (letters[place] - 'a')) * time);
    samples[i] = static_cast<float>(loudness * value);
  }
  return samples;
}

inline std::string tones_wav(std::string_view letters, Index rate = 8000, double loudness = 0.3) {
  return float_wav(tone_samples(letters, rate, loudness), rate);
}

/// The same as frames of three features, far from zero: one of pause, and two for each letter.
inline std::vector<double> tone_frames(std::string_view letters) {
  std::vector<double> values(3 * (3 * letters.size() + 1), 1000);
  for (std::size_t i = 0; i < letters.size(); ++i) {
    for (const std::size_t frame : {3 * i + 1, 3 * i + 2})
      values[3 * frame + letters[i] - 'a'] += 50;
  }
  return values;
}

inline std::string tones_npy(std::string_view letters) {
  return npy_bytes({3 * std::ssize(letters) + 1, 3}, tone_frames(letters));
}

/// The words of the letters in order: "", a, b, c, aa, ba, ...
inline std::string tone_word(int number) {
  std::string word;
  for (; number > 0; number = (number - 1) / 3) word += static_cast<char>('a' + (number - 1) % 3);
  return word;
}

/// Writes the files of the first `count` words, as .wav or .npy, and returns their table.
inline std::string write_tones(const Folder& folder, std::string_view ending, int count = 40) {
  std::string csv = "path,y\n";
  for (int i = 0; i < count; ++i) {
    const std::string word = tone_word(i);
    const std::string name = fmt::format("_{}{}", word, ending);
    folder.write(name, ending == ".wav" ? tones_wav(word) : tones_npy(word));
    csv += fmt::format("{},{}\n", name, word);
  }
  return csv;
}

}  // namespace shoal::test
