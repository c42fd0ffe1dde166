#include "data/audio/sound.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/system.h"
#include "data/audio/resampler.h"
#include "io/audio/audio_file.h"
#include "io/npy/npy_file.h"

namespace shoal {
namespace {

/// A recording is read more than once, so "-" is a file like any other.
std::string recording_path(const std::string& path) {
  return path == "-" ? "./-" : path;
}

Frame open_matrix(const std::string& path) {
  ThreadPool pool(1);
  Meter meter;
  Frame table = read_npy(recording_path(path), MissingMarks(), pool, meter);
  if (table.columns.front().kind != Column::Kind::numbers)
    fail("{} holds text; save a recording's features as numbers, such as float32", table.source);
  if (table.array && table.array->size() > 1) {
    fail("{} has the shape {}x{}; save a recording as frames x features", table.source, table.rows,
         fmt::join(*table.array, "x"));
  }
  return table;
}

void check_rates(const AudioFile& file, const MelSettings& settings) {
  constexpr Index kMostTimesLower = 64;
  constexpr Index kMostTimesHigher = 4096;
  if (file.rate() * kMostTimesLower < settings.rate ||
      file.rate() > settings.rate * kMostTimesHigher) {
    fail("{} has a sample rate of {} Hz, too far from the model's {} Hz to be resampled",
         file.name(), file.rate(), settings.rate);
  }
}

/// Hours of silence take only kilobytes of FLAC, so a file's size is no bound.
void check_room(const AudioFile& file, Index samples, const MelSettings& settings) {
  const Index floats = 3 * samples + samples / settings.hop * settings.bands;  // A vector doubles.
  const auto bytes = static_cast<double>(floats * Index{sizeof(float)});
  if (bytes > usable_memory())
    fail("{} is too long to fit in memory; cut it into shorter recordings", file.name());
}

}  // namespace

MelSettings MelSettings::for_rate(Index lowest_rate) {
  // Below 1,600 Hz frames last longer instead, since fewer samples have hardly a spectrum.
  const Index rate = std::clamp<Index>(lowest_rate, 1, 16'000);
  const Index window = std::max<Index>((rate + 20) / 40, 40);
  return {rate, window, std::max<Index>((rate + 50) / 100, 16), std::min<Index>(window / 5, 40)};
}

bool MelSettings::is_valid() const {
  return rate >= 1 && rate <= 384'000 && window >= 4 && window <= 65'536 && hop >= 1 &&
         hop <= window && bands >= 1 && bands <= window / 2;
}

RecordingInfo inspect_recording(const std::string& path) {
  if (is_npy_file(recording_path(path))) {
    const Frame table = open_matrix(path);
    return {.is_matrix = true, .length = table.rows, .features = std::ssize(table.columns)};
  }
  AudioFile file(recording_path(path));
  RecordingInfo info{.rate = file.rate(), .length = file.length().value_or(0)};
  if (!file.length()) {
    for (auto piece = file.read(); !piece.empty(); piece = file.read())
      info.length += std::ssize(piece);
  }
  return info;
}

Frames read_sound_frames(const std::string& path, const MelSettings& settings) {
  if (!settings.is_valid()) fail("the model's settings for audio features are not valid");
  const FloatMode mode;
  AudioFile file(recording_path(path));
  check_rates(file, settings);
  Resampler resampler(file.rate(), settings.rate);
  std::vector<float> sound;
  Index samples = 0;
  Index next_check = 0;
  std::span<const float> piece;
  do {
    piece = file.read();
    samples += std::ssize(piece);
    resampler.add(piece, sound);
    if (std::ssize(sound) < next_check) continue;
    next_check = std::ssize(sound) + std::ssize(sound) / 8;
    check_room(file, next_check, settings);
  } while (!piece.empty());
  Frames frames = log_mel(sound, settings);
  frames.seconds = static_cast<double>(samples) / static_cast<double>(file.rate());
  return frames;
}

Frames read_matrix_frames(const std::string& path) {
  const Frame table = open_matrix(path);
  Frames frames{table.rows, std::ssize(table.columns), {}};
  frames.values.reserve(frames.count * frames.features);
  for (Index frame = 0; frame < frames.count; ++frame) {
    for (Index feature = 0; feature < frames.features; ++feature) {
      const double value = table.columns[feature].number(frame);
      if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
        fail("{} holds {} at [{}, {}]; features must be finite and fit in a float32", table.source,
             value, frame, feature);
      }
      frames.values.push_back(static_cast<float>(value));
    }
  }
  return frames;
}

}  // namespace shoal
