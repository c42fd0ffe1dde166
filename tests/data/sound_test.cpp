#include "data/audio/sound.h"

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "base/thread_pool.h"
#include "io/npy/npy_header.h"
#include "support/files.h"
#include "support/property.h"
#include "support/sounds.h"

namespace shoal::test {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Frames frames_in(const std::string& bytes, const MelSettings& settings = {}) {
  const Folder folder;
  return read_sound_frames(folder.write("sound", bytes), settings);
}

/// Half a second of a gliding buzz that swells and fades, with its channels at unlike levels.
std::string buzz_wav(Index rate, Index channels = 1, double gain = 1, double offset = 0) {
  std::vector<float> samples;
  for (Index i = 0; i < rate / 2; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(rate);
    double sum = 0;
    for (int k = 1; k <= 12; ++k) sum += std::sin(k * angle * (240 + 10 * angle)) / k;
    sum *= 0.2 * gain * std::pow(std::sin(angle), 2);
    for (Index c = 0; c < channels; ++c) {
      const double share = static_cast<double>(2 * c + 1) / static_cast<double>(channels);
      samples.push_back(static_cast<float>(share * sum + offset));
    }
  }
  return float_wav(samples, rate, channels);
}

TEST(Sound, AgreesWithLibrosa) {
  const Frames expected = read_matrix_frames(source_file("tests/fixtures/audio/features.npy"));
  const Frames frames = frames_in(audio_fixture("exact.flac"), MelSettings::for_rate(8000));
  EXPECT_EQ(frames.count, expected.count);
  EXPECT_EQ(frames.features, expected.features);
  EXPECT_DOUBLE_EQ(frames.seconds, 2230.0 / 8000);
  EXPECT_THAT(frames.values, Pointwise(FloatNear(1e-4F), expected.values));
}

TEST(Sound, AToneFallsInItsBandWithItsPower) {
  const double top = 2595 * std::log10(1 + 7600.0 / 700);
  for (const int band : {3, 17, 38}) {
    const double hertz = 700 * (std::pow(10, top * (band + 1) / 41 / 2595) - 1);
    std::vector<float> tone(4410);
    for (int i = 0; i < 4410; ++i)
      tone[i] = static_cast<float>(std::sin(2 * std::numbers::pi * hertz * i / 44'100));
    const Frames frames = frames_in(float_wav(tone, 44'100));
    const auto middle = std::span(frames.values).subspan(200, 40);
    EXPECT_EQ(std::ranges::max_element(middle) - middle.begin(), band);
    double power = 0;
    for (const double value : middle) power += std::exp(value);
    // A quarter on this side of the spectrum, over the 1.5 bins of a Hann window, padded to 512.
    EXPECT_NEAR(power, 0.25 * 1.5 * 512 / 400, 0.005);
  }
}

TEST(Sound, AnyRateAndChannelsGiveTheSameFeaturesOnEveryThread) {
  const Frames expected = frames_in(buzz_wav(16'000));
  const std::vector<std::string> files{buzz_wav(8000),      buzz_wav(22'050),
                                       buzz_wav(16'000, 6), buzz_wav(44'100, 2),
                                       buzz_wav(96'001),    buzz_wav(16'000, 1, 1, 0.3)};
  ThreadPool(4).for_each(std::ssize(files), [&](Index i) {
    const Frames frames = frames_in(files[i]);
    EXPECT_THAT(frames.values, Pointwise(FloatNear(0.05F), expected.values)) << i;
    EXPECT_EQ(frames_in(files[i]).values, frames.values);
    EXPECT_NEAR(frames.seconds, 0.5, 1e-4);
  });
}

TEST(Sound, LoudnessOnlyAddsAConstant) {
  const Frames expected = frames_in(buzz_wav(16'000));
  for (const float gain : {1e-4F, 32'768.F}) {
    Frames frames = frames_in(buzz_wav(16'000, 1, gain));
    for (float& value : frames.values) value -= 2 * std::log(gain);
    EXPECT_THAT(frames.values, Pointwise(FloatNear(1e-3F), expected.values));
  }
}

TEST(Sound, AnyLengthAndSettingsGiveFiniteFrames) {
  for_all([] {
    const Index rate = *rc::gen::inRange<Index>(1, 50'000);
    const Index window = *rc::gen::inRange<Index>(4, 600);
    const MelSettings settings = *rc::gen::element(MelSettings::for_rate(rate),
                                                   MelSettings{rate, window, window, window / 2});
    const std::vector<float> samples(*rc::gen::inRange(1, 2000), *rc::gen::element(0.F, 1e14F));
    const Frames frames = frames_in(float_wav(samples, rate), settings);
    const auto hops = static_cast<double>(std::ssize(samples) * settings.rate) /
                      static_cast<double>(rate * settings.hop);
    RC_ASSERT(std::abs(static_cast<double>(frames.count) - 0.5 - hops) < 0.6);
    RC_ASSERT(std::ssize(frames.values) == frames.count * settings.bands);
    RC_ASSERT(std::ranges::all_of(frames.values, [](float x) { return std::isfinite(x); }));
  });
}

TEST(Sound, SettingsFollowTheRate) {
  EXPECT_EQ(MelSettings::for_rate(48'000), MelSettings{});
  EXPECT_EQ(MelSettings::for_rate(8000), (MelSettings{8000, 200, 80, 40}));
  EXPECT_EQ(MelSettings::for_rate(100), (MelSettings{100, 40, 16, 8}));
  EXPECT_THAT(error_of([] { frames_in(buzz_wav(100), {.hop = 0}); }), HasSubstr("settings"));
  EXPECT_THAT(error_of([] { frames_in(buzz_wav(100)); }), HasSubstr("100 Hz, too far from"));
}

TEST(Sound, InspectingCountsWhatAHeaderCannotTell) {
  const Folder folder;
  std::string flac = audio_fixture("exact.flac");
  for (const std::string& bytes : {std::string(flac), flac.replace(22, 4, little_endian(0))}) {
    const RecordingInfo info = inspect_recording(folder.write("a.flac", bytes));
    EXPECT_EQ(std::tuple(info.is_matrix, info.rate, info.length), std::tuple(false, 8000, 2230));
  }
  const std::string absurd = folder.write("a.flac", flac.replace(22, 4, little_endian(-1)));
  EXPECT_THAT(error_of([&] { inspect_recording(absurd); }), HasSubstr("a.flac is cut off"));
}

TEST(Sound, AMatrixIsFramesByFeatures) {
  const Folder folder;
  const auto matrix = [&](const std::vector<Index>& shape, const std::vector<double>& values) {
    const std::string cells(reinterpret_cast<const char*>(values.data()), 8 * values.size());
    return folder.write("m.NPY", npy_header(shape) + cells);
  };
  const std::string path = matrix({3, 2}, {1, 2, 3, 4, 5, 6});
  const RecordingInfo info = inspect_recording(path);
  EXPECT_EQ(std::tuple(info.is_matrix, info.length, info.features), std::tuple(true, 3, 2));
  EXPECT_THAT(read_matrix_frames(path).values, ::testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(read_matrix_frames(matrix({2}, {1, 2})).features, 1);
  const auto error = [](const std::string& file) {
    return error_of([&] { read_matrix_frames(file); });
  };
  EXPECT_THAT(error(matrix({1, 2}, {0, NAN})), HasSubstr("m.NPY holds nan at [0, 1]"));
  EXPECT_THAT(error(matrix({1, 1}, {1e39})), HasSubstr("fit in a float32"));
  EXPECT_THAT(error(matrix({1, 2, 1}, {0, 0})), HasSubstr("has the shape 1x2x1"));
  EXPECT_THAT(error(matrix({0, 2}, {})), HasSubstr("is empty"));
  EXPECT_THAT(error(source_file("tests/fixtures/npy/words.npy")), HasSubstr("holds text"));
}

}  // namespace
}  // namespace shoal::test
