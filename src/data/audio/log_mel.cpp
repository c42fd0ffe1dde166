#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include <kiss_fftr.h>

#include "data/audio/sound.h"

namespace shoal {
namespace {

/// Where the last band ends, as a share of the rate. Above it resamplers and recorders differ.
constexpr double kTopOfBands = 0.475;
// These are shares of the loud frames' mean power in a band, so they move with the loudness.
constexpr double kLoudPower = 1e-2;
constexpr double kPowerFloor = 1e-4;
constexpr double kSilentPower = 1e-20;

/// One triangle over the bins of a spectrum.
struct MelBand {
  Index first = 0;
  std::vector<float> weights;
};

std::vector<MelBand> mel_bands(const MelSettings& settings, Index points) {
  constexpr double kKnee = 700;  // Mels go as log(1 + Hz / kKnee).
  const auto rate = static_cast<double>(settings.rate);
  const double step =
      std::log1p(kTopOfBands * rate / kKnee) / static_cast<double>(settings.bands + 1);
  const auto corner = [&](Index i) {  // In bins.
    return kKnee * std::expm1(step * static_cast<double>(i)) / rate * static_cast<double>(points);
  };
  std::vector<MelBand> bands(settings.bands);
  for (Index i = 0; i < settings.bands; ++i) {
    const double low = corner(i);
    const double peak = corner(i + 1);
    const double high = corner(i + 2);
    bands[i].first = static_cast<Index>(low) + 1;
    for (Index bin = bands[i].first; bin <= static_cast<Index>(high); ++bin) {
      const auto at = static_cast<double>(bin);
      bands[i].weights.push_back(
          static_cast<float>(std::min((at - low) / (peak - low), (high - at) / (high - peak))));
    }
  }
  return bands;
}

/// A periodic Hann window that sums to 1.
std::vector<float> hann_window(Index samples) {
  const auto size = static_cast<double>(samples);
  std::vector<float> window(samples);
  for (Index i = 0; i < samples; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / size;
    window[i] = static_cast<float>((1 - std::cos(angle)) / size);
  }
  return window;
}

/// The power in each band, for one frame after another.
class MelAnalyser {
 public:
  explicit MelAnalyser(const MelSettings& settings)
      : window_(hann_window(settings.window)),
        frame_(std::bit_ceil(window_.size())),
        bands_(mel_bands(settings, std::ssize(frame_))),
        spectrum_(frame_.size() / 2 + 1),
        power_(spectrum_.size()) {
    const auto points = static_cast<int>(frame_.size());
    std::size_t bytes = 0;
    kiss_fftr_alloc(points, 0, nullptr, &bytes);
    plan_memory_.resize(bytes);
    arch_ = kiss_fftr_alloc(points, 0, plan_memory_.data(), &bytes);
  }

  void analyse(std::span<const float> sound, Index centre, float* out) {
    cut_frame(sound, centre - std::ssize(window_) / 2);
    kiss_fftr(arch_, frame_.data(), spectrum_.data());
    std::ranges::transform(spectrum_, power_.begin(),
                           [](kiss_fft_cpx bin) { return bin.r * bin.r + bin.i * bin.i; });
    for (const MelBand& band : bands_) {
      *out++ = std::inner_product(band.weights.begin(), band.weights.end(),
                                  power_.begin() + band.first, 0.0F);
    }
  }

 private:
  /// What lies outside the sound counts as the mean of the rest, so that an offset makes no click.
  void cut_frame(std::span<const float> sound, Index start) {
    const Index first = std::max<Index>(-start, 0);
    const Index count = std::min<Index>(std::ssize(window_), std::ssize(sound) - start) - first;
    if (count < std::ssize(window_)) std::ranges::fill(frame_, 0.0F);
    if (count == 0) return;
    const float* samples = sound.data() + (start + first);
    const auto mean =
        static_cast<float>(std::transform_reduce(samples, samples + count, 0.0, std::plus(),
                                                 [](float sample) { return double{sample}; }) /
                           static_cast<double>(count));
    for (Index i = 0; i < count; ++i) frame_[first + i] = (samples[i] - mean) * window_[first + i];
  }

  std::vector<float> window_;
  std::vector<float> frame_;  ///< With zeros up to a power of two.
  std::vector<MelBand> bands_;
  std::vector<kiss_fft_cpx> spectrum_;
  std::vector<float> power_;
  std::vector<std::byte> plan_memory_;
  kiss_fftr_cfg arch_ = nullptr;
};

/// Of frames that still hold powers. Leaves out the quiet ones until the rest are all loud, so that
/// the length of the pauses hardly matters, and returns the rest's mean power in a band.
double mark_loud_frames(Frames& frames) {
  std::vector<double> powers(frames.count);
  for (auto first = frames.values.begin(); double& power : powers) {
    power =
        std::accumulate(first, first + frames.features, 0.0) / static_cast<double>(frames.features);
    first += frames.features;
  }
  std::vector<double> loud = powers;
  double mean = 0;
  do {
    mean = std::accumulate(loud.begin(), loud.end(), 0.0) / static_cast<double>(loud.size());
  } while (std::erase_if(loud, [&](double power) { return power < kLoudPower * mean; }) > 0);
  for (const double power : powers) frames.is_loud.push_back(power >= kLoudPower * mean);
  return mean;
}

}  // namespace

Frames log_mel(std::span<const float> sound, const MelSettings& settings) {
  Frames frames{1 + std::ssize(sound) / settings.hop, settings.bands, {}};
  std::vector<float>& values = frames.values;
  values.resize(frames.count * frames.features);
  MelAnalyser analyser(settings);
  for (Index i = 0; i < frames.count; ++i)
    analyser.analyse(sound, i * settings.hop, &values[i * frames.features]);
  const auto floor =
      static_cast<float>(std::max(kPowerFloor * mark_loud_frames(frames), kSilentPower));
  for (float& value : values) value = std::log(value + floor);
  return frames;
}

}  // namespace shoal
