#include <cmath>
#include <cstring>

#include <gmock/gmock.h>

#include "base/append.h"
#include "base/thread_pool.h"
#include "io/audio/audio_file.h"
#include "support/files.h"
#include "support/property.h"
#include "support/sounds.h"

namespace shoal::test {
namespace {

using ::testing::HasSubstr;

constexpr std::array kExactAudio{"exact.wav",  "exact.rf64", "exact.w64",
                                 "exact.flac", "exact.aiff", "exact.au",
                                 "exact.caf",  "exact.sph",  "exact_extensible.wav"};
constexpr std::array kLossyAudio{"lossy_8_bits.wav", "lossy_mu_law.wav", "lossy.ogg", "lossy.opus",
                                 "lossy.mp3"};

std::vector<float> samples_in(const std::string& bytes) {
  const Folder folder;
  AudioFile file(folder.write("żółw 1.WAV", bytes));
  std::vector<float> samples;
  for (auto piece = file.read(); !piece.empty(); piece = file.read()) append(samples, piece);
  return samples;
}

std::string audio_error(const std::string& bytes) {
  return error_of([&] { samples_in(bytes); });
}

/// Taken from the plain WAV without libsndfile.
std::vector<float> fixture_samples() {
  const std::string bytes = audio_fixture("exact.wav").substr(44);
  std::vector<std::int16_t> whole(bytes.size() / 2);
  std::memcpy(whole.data(), bytes.data(), bytes.size());
  std::vector<float> samples(whole.begin(), whole.end());
  for (float& sample : samples) sample /= 32768;
  return samples;
}

std::string overwritten(std::string bytes, std::size_t at, const std::string& part) {
  return bytes.replace(at, part.size(), part);
}

/// With the low 32 bits of its count of samples changed.
std::string flac_claiming(const std::string& big_endian) {
  return overwritten(audio_fixture("exact.flac"), 22, big_endian);
}

TEST(AudioFile, ReadsEveryFormatByItsContent) {
  const auto expected = fixture_samples();
  for (const char* name : kExactAudio) EXPECT_EQ(samples_in(audio_fixture(name)), expected) << name;
  for (const char* name : kLossyAudio) {
    EXPECT_THAT(samples_in(audio_fixture(name)),
                ::testing::Pointwise(::testing::FloatNear(0.25F), expected))
        << name;
  }
}

TEST(AudioFile, ReadsOrdinaryOddities) {
  const std::string wav = audio_fixture("exact.wav");
  const std::string flac = audio_fixture("exact.flac");
  const std::string unknown = flac_claiming(little_endian(0));
  const std::string tag = std::string("ID3\4\0\0\0\0\1\2", 10) + std::string(130, '\0');
  const std::string old_tag = "TAG" + std::string(125, ' ');
  const std::string notes = riff_chunk("note", std::string(3001, 'x'));
  const auto streamed = [&](Index size) {
    return overwritten(overwritten(wav, 4, little_endian(size)), 40, little_endian(size));
  };
  const auto expected = fixture_samples();
  const std::vector<std::string> files{
      streamed(0xFFFF'FFFF),
      streamed(0x7FFF'F000),
      streamed(0x8000'0000),
      overwritten(wav, 4, little_endian(1 << 20)),
      tag + wav,
      wav + tag,
      wav + old_tag,
      wav + std::string(5000, '\0'),
      wav + "\r\n",
      riff_chunk("RIFF", wav.substr(8, 28) + notes + wav.substr(36) + notes),
      unknown,
      tag + flac,
      flac + old_tag,
      overwritten(audio_fixture("exact.au"), 8, little_endian(-1))};
  int serial = 0;
  for (const std::string& bytes : files) {
    SCOPED_TRACE(serial++);
    EXPECT_EQ(samples_in(bytes), expected);
  }
}

TEST(AudioFile, ReadsAllOfAnMp3ThatDoesNotTellItsLength) {
  std::string mp3 = audio_fixture("lossy.mp3");
  mp3 = overwritten(mp3, mp3.find("Xing"), std::string(4, '\0'));
  const Index once = std::ssize(samples_in(mp3));
  EXPECT_GT(once, std::ssize(fixture_samples()));
  EXPECT_EQ(std::ssize(samples_in(mp3 + mp3 + mp3)), 3 * once);
}

TEST(AudioFile, RefusesAFileThatIsCutOffAnywhere) {
  std::vector<std::string> files{flac_claiming(little_endian(0))};
  for (const std::string name : kExactAudio) {
    // libsndfile takes the length of these two from the size of the file.
    if (name != "exact.w64" && name != "exact.sph") files.push_back(audio_fixture(name));
  }
  for (const char* name : kLossyAudio) files.push_back(audio_fixture(name));
  for (const std::string& bytes : files) {
    SCOPED_TRACE(bytes.substr(0, 4));
    EXPECT_THAT(audio_error(bytes.substr(0, bytes.size() - 50)),
                ::testing::AnyOf(HasSubstr("cut off"), HasSubstr("file is malformed")));
    for (std::size_t size = 1; size < bytes.size(); size += 1 + size / 4)
      EXPECT_THAT(audio_error(bytes.substr(0, size)), HasSubstr("żółw 1.WAV")) << size;
  }
}

TEST(AudioFile, NamesTheCauseOnEveryThread) {
  const std::string wav = audio_fixture("exact.wav");
  const std::string flac = audio_fixture("exact.flac");
  const std::string ogg = audio_fixture("lossy.ogg");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"<html>404 Not Found</html>", "is not audio"},
      {overwritten(wav, 40, little_endian(0)), "holds no samples according to its header"},
      {overwritten(wav, 22, little_endian(0, 2)), "Channel count is zero"},
      {float_wav({}, 8000), "holds no samples"},
      {float_wav({}, 8000) + riff_chunk("note", "some words"), "holds no samples"},
      {float_wav(std::vector{0.F, 0.F, 0.F, NAN}, 100, 2), "nan in place of a sample at 0.010 s"},
      {float_wav(std::vector{-INFINITY}, 100), "-inf in place of a sample"},
      {float_wav(std::vector{0.5F, -0.5F}, 100, 2), "channels that cancel"},
      {overwritten(wav, 24, little_endian(2'000'000'000)), "rate of 2000000000 Hz"},
      {overwritten(wav, 40, little_endian(1 << 30)), "2230 of the 536870912 samples"},
      {wav.substr(0, 44), "0 of the 2230 samples"},
      {flac_claiming(little_endian(-1)), "2230 of the 4294967295 samples"},
      {overwritten(flac, 1000, "damage"), "is damaged"},
      {overwritten(ogg, ogg.size() - 100, "damage"), "is cut off"},
      {wav, "no error"}};
  ThreadPool(4).for_each(20 * std::ssize(cases), [&](Index i) {
    const auto& [bytes, cause] = cases[i % cases.size()];
    EXPECT_THAT(audio_error(bytes), HasSubstr(cause));
  });
  const Folder folder;
  EXPECT_THAT(error_of([&] { AudioFile(folder.path("a.wav")).read(); }),
              HasSubstr("a.wav: No such file"));
  EXPECT_THAT(error_of([&] { AudioFile(folder.path()).read(); }), HasSubstr("is a folder"));
}

TEST(AudioFile, ADamagedFlacIsRefusedOrReadAsItWas) {
  const std::string flac = audio_fixture("exact.flac");
  const auto expected = fixture_samples();
  for_all([&] {
    std::string bytes = flac;
    // No checksum covers the count of samples, in the first 26 bytes.
    const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(26, flac.size()));
    bytes[at] = *rc::gen::arbitrary<char>();
    if (audio_error(bytes) == "no error") RC_ASSERT(samples_in(bytes) == expected);
  });
}

}  // namespace
}  // namespace shoal::test
