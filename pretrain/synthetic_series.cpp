#include "synthetic_series.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace shoal {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// To a mean of 0 over its first `count` values. Returns their deviation.
double centre(std::vector<double>& values, Index count) {
  const auto real = static_cast<double>(count);
  const double mean = std::accumulate(values.begin(), values.begin() + count, 0.0) / real;
  for (double& value : values) value -= mean;
  return std::sqrt(std::inner_product(values.begin(), values.begin() + count, values.begin(), 0.0) /
                   real);
}

/// Each draw is a statement of its own, so that every compiler makes them in the same order.
class Generator {
 public:
  Generator(Sampler& sampler, Index steps, Index season, Index origin)
      : draw_(sampler), steps_(steps), season_(season), origin_(origin), values_(steps) {}

  std::vector<double> run() {
    add_level_and_noise();
    add_events();
    if (season_ > 1) add_season();
    set_size();
    add_zeros_and_counts();
    add_orders();
    spoil_last_value();
    return std::move(values_);
  }

 private:
  /// Adds size x a process that keeps the share `memory` of its value `lag` steps before. Its
  /// shocks have heavier tails with a larger `tails`.
  void add_autoregression(std::vector<double>& to, double size, double memory, double tails = 0,
                          Index lag = 1) {
    std::vector<double> own(steps_);
    for (Index step = 0; step < steps_ && size > 0; ++step) {
      const double spread = tails > 0 ? std::exp(tails * draw_.normal()) : 1;
      own[step] = spread * draw_.normal() + (step >= lag ? memory * own[step - lag] : 0);
      to[step] += size * own[step];
    }
  }

  double maybe(double share, double low, double high) {
    return draw_.chance(share) ? draw_.scale_between(low, high) : 0;
  }

  /// Some steps that begin shortly before the origin, and with the chance `lasting` never end.
  std::span<double> recent_stretch(double farthest, double lasting, double longest) {
    const Index first =
        std::max<Index>(0, origin_ - static_cast<Index>(draw_.scale_between(1, farthest)));
    const Index count =
        draw_.chance(lasting) ? steps_ : 1 + static_cast<Index>(draw_.scale_between(1, longest));
    return std::span(values_).subspan(first, std::min(count, steps_ - first));
  }

  void add_level_and_noise() {
    const double slowness =
        std::sqrt(season_ == 1 ? draw_.scale_between(0.1, 1)
                               : draw_.scale_between(0.5, 2) /
                                     static_cast<double>(std::min<Index>(season_, 30)));
    double walk = maybe(0.85, 0.03, 1);
    double noise = maybe(walk > 0 ? 0.75 : 1, 0.1, 1);
    const double larger = std::max(walk, noise);
    walk /= larger;
    noise /= larger;

    std::vector<double> slopes(steps_, maybe(0.75, 0.15, 2));
    if (draw_.chance(0.22)) std::ranges::fill(slopes, -0.6 * slopes.front());
    const double memory = 1 - draw_.scale_between(0.03, 0.7) * slowness;
    add_autoregression(slopes, maybe(0.55, 0.15, 1.5) * std::sqrt(1 - memory * memory), memory);
    const Index bend = draw_.chance(0.15) ? draw_.whole(0, steps_) : steps_;
    const double later = draw_.between(-1, 1.5);
    double trend = 0;
    for (Index step = 0; step < steps_; ++step)
      values_[step] = trend +=
          slowness * (walk + 0.15 * noise) * slopes[step] * (step > bend ? later : 1);

    const double reversion = maybe(0.4, 0.02, 0.5);
    add_autoregression(values_, walk, 1 - reversion, draw_.between(0, 0.6));
    const double noise_memory = draw_.chance(0.4) ? draw_.between(-0.3, 0.8) : 0;
    add_autoregression(values_, noise, noise_memory, draw_.between(0, 0.6));
    // Some series are nothing but noise.
    if (!draw_.chance(0.08)) return;
    std::ranges::fill(values_, 0);
    add_autoregression(values_, 1, noise_memory, draw_.between(0, 0.3));
  }

  /// A slow wave, level shifts, spikes and a recent jump.
  void add_events() {
    if (const double size = maybe(0.1, 0.5, 4); size > 0) {
      const double speed = kTurn / draw_.scale_between(5, 100);
      double angle = draw_.between(0, kTurn);
      for (double& value : values_) value += size * std::sin(angle += speed + 0.1 * draw_.normal());
    }
    if (const double size = maybe(0.25, 2, 12); size > 0) {
      const double rate = draw_.scale_between(0.005, 0.05);
      double shift = 0;
      for (double& value : values_)
        value += shift += draw_.chance(rate) ? size * draw_.normal() : 0;
    }
    if (const double size = maybe(0.2, 2, 12); size > 0) {
      const double rate = draw_.scale_between(0.01, 0.15);
      const double lean = draw_.between(0, 2);
      for (double& value : values_)
        value += draw_.chance(rate) ? size * (lean + draw_.normal()) : 0;
    }
    if (const double size = maybe(0.08, 3, 40); size > 0) {
      const double jump = draw_.chance(0.5) ? size : -size;
      for (double& value : recent_stretch(60, 0.75, 30)) value += jump;
    }
  }

  void add_season() {
    shape_.resize(season_);
    const double smoothness = draw_.between(0, 2.5);
    for (Index tone = 1; 2 * tone <= season_; ++tone) {
      const double size = std::sqrt(-std::log(draw_.uniform())) / std::pow(tone, smoothness);
      const double phase = draw_.between(0, kTurn);
      for (Index place = 0; place < season_; ++place)
        shape_[place] += size * std::cos(phase + kTurn * static_cast<double>(tone * place) /
                                                     static_cast<double>(season_));
    }
    const double deviation = centre(shape_, season_) + 1e-9;
    const double peak = draw_.chance(0.25) ? draw_.between(-3, 6) : 0;
    const double peak_share = std::max(1 / static_cast<double>(season_), 0.04);
    for (double& value : shape_) value = value / deviation + (draw_.chance(peak_share) ? peak : 0);

    const double size = maybe(0.72, 0.3, 12);
    if (size == 0) return;
    const double drift = maybe(0.4, 0.02, 0.2) / std::sqrt(season_);
    double strength = size;
    for (Index step = 0; step < steps_; ++step) {
      if (drift > 0) strength += size * drift * draw_.normal();
      values_[step] += strength * shape_[step % season_];
    }
    const double memory = draw_.between(0.8, 1);
    add_autoregression(values_, maybe(0.5, 0.08, 0.6), memory, 0, season_);
  }

  /// Makes it multiplicative, additive and not negative, signed, or an S-curve.
  void set_size() {
    const double deviation = centre(values_, origin_) + 1e-3;
    const double most = draw_.between(0.6, 1.5) / deviation;
    const double rate = std::min(draw_.scale_between(0.01, 0.35), most);
    const double kind = draw_.uniform();
    if (kind < 0.49) {
      for (double& value : values_) value = std::exp(std::clamp(rate * value, -8.0, 8.0));
    } else if (kind < 0.91) {
      const double slope = rate * draw_.between(0.3, 1);
      for (double& value : values_) value = std::max(1 + slope * value, 0.0);
    } else if (kind < 0.98) {
      const double offset = draw_.chance(0.5) ? deviation * draw_.between(-3, 3) : 0;
      for (double& value : values_) value += offset;
    } else {
      const auto span = static_cast<double>(origin_);
      double time = -span * draw_.between(0.3, 1.1);
      const double width = span * draw_.between(0.03, 0.2);
      for (double& value : values_)
        value = 1 / (1 + std::exp(std::clamp(-time++ / width - 0.1 * rate * value, -30.0, 30.0)));
    }
  }

  void add_zeros_and_counts() {
    if (season_ > 4 && draw_.chance(0.08)) {
      const double open_from = draw_.between(-1.2, 0.3);
      for (Index step = 0; step < steps_; ++step) {
        if (shape_[step % season_] < open_from) values_[step] = 0;
      }
    }
    if (const double size = maybe(0.17, 0.1, 40); size > 0) {
      const double spread = draw_.chance(0.5) ? draw_.uniform() : 0;
      for (double& value : values_)
        value = draw_.poisson(std::abs(value) * size * std::exp(spread * draw_.normal()));
    }
    if (draw_.chance(0.04)) std::ranges::fill(recent_stretch(100, 0.5, 60), 0);
    if (draw_.chance(0.025)) {
      const double share = draw_.between(0.3, 2);
      double total = 0;
      for (double& value : values_) value = total += draw_.chance(share) ? std::abs(value) : 0;
    }
  }

  /// Rare large orders, on top of the series or in its place.
  void add_orders() {
    if (!draw_.chance(0.07)) return;
    const double share = draw_.scale_between(0.015, 0.4);
    const double spread = draw_.chance(0.8) ? draw_.between(0, 1) : 0;
    const double size = std::abs(values_.front()) * draw_.scale_between(3, 100) + 1;
    const double kept = draw_.chance(0.3) ? 1 : 0;
    for (double& value : values_)
      value = kept * value + (draw_.chance(share) ? size * std::exp(spread * draw_.normal()) : 0);
  }

  /// The latest value is the one most often wrong: a period that is not over, or not yet reported.
  void spoil_last_value() {
    if (origin_ < 8 || !draw_.chance(0.04)) return;
    const double kind = draw_.uniform();
    values_[origin_ - 1] *= kind < 0.3   ? 0
                            : kind < 0.7 ? draw_.between(0.05, 0.6)
                                         : draw_.scale_between(2, 10);
  }

  Sampler& draw_;
  Index steps_;
  Index season_;
  Index origin_;
  std::vector<double> values_;
  std::vector<double> shape_;  ///< Of the season.
};

}  // namespace

double Sampler::scale_between(double low, double high) {
  return low * std::pow(high / low, uniform());
}

Index Sampler::whole(Index low, Index high) {
  return low + static_cast<Index>(uniform() * static_cast<double>(high + 1 - low));
}

double Sampler::poisson(double mean) {
  if (mean > 30) return std::max(0.0, std::round(mean + std::sqrt(mean) * normal()));
  double term = std::exp(-mean);
  double rest = uniform() - term;
  int count = 0;
  while (rest > 0 && term > 0) rest -= term *= mean / ++count;
  return count;
}

std::vector<double> synthetic_series(Sampler& sampler, Index steps, Index season, Index origin) {
  return Generator(sampler, steps, season, origin).run();
}

}  // namespace shoal
