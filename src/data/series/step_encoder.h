#pragma once

#include <vector>

#include "data/series/scaled_series.h"

namespace shoal {

/// The measures by which some steps are shown. All come from the window before one origin.
struct WindowScale {
  float center = 0;  ///< Of the window's values.
  float size = 1;    ///< Of their distances from that.
  float gain = 1;
};

/// How many steps ahead each step also shows a known channel.
std::vector<Index> known_leads(Index horizon);

/// Turns one step of a signal into the inputs of recurrent layers and convolutions: the target, its
/// changes, its level, whether it was missing, the other channels and the waves. Only the known
/// channels look beyond the step, and no further than the horizon.
class StepEncoder {
 public:
  StepEncoder() = default;
  StepEncoder(const Schema& schema, const SeriesTransform& transform);

  [[nodiscard]] Index inputs() const { return inputs_; }

  /// Writes inputs() values for a position in the signal; before its start they are 0.
  void frame(const ScaledSeries& scaled, Index step, const WindowScale& gauge, float* record) const;

  /// Marks the inputs that are other than zero somewhere before the position `end`.
  void mark_live(const ScaledSeries& scaled, Index end, std::vector<bool>& live) const;

  void serialize(auto& archive) { archive(season_, waves_, timings_, leads_, inputs_); }

 private:
  enum Own { kValue, kChange, kLevel, kGain, kHole, kSeasonChange };

  [[nodiscard]] Index own_inputs() const { return kSeasonChange + (season_ > 1 ? 1 : 0); }
  [[nodiscard]] Index width(Timing timing) const {
    return 1 + (timing == Timing::known ? std::ssize(leads_) : 0);
  }

  Index season_ = 0;
  Index waves_ = 0;
  std::vector<Timing> timings_;
  std::vector<Index> leads_;  ///< How far ahead of a step the known channels are read.
  Index inputs_ = 0;
};

}  // namespace shoal
