#pragma once

#include <vector>

#include "series/anchor.h"
#include "series/signal.h"

namespace shoal {

/// What one net sees of a signal.
struct Form {
  Index lags = 1;        ///< Of the target; at least a season.
  Index input_lags = 1;  ///< Of each other input.
  Anchor anchor = Anchor::last_season;
  bool window_scaled = true;  ///< By each window's own sizes, or else by the series'.
  float window_gain = 1;      ///< Below 1, the window is learned from more slowly than its changes.

  /// The steps that a window needs. Before them it repeats the first season.
  [[nodiscard]] Index least_steps(Index season) const {
    return std::max(std::min(lags, season + 1), lags / 2);
  }
};

/// Turns the steps before an origin into a net's inputs: the window, its latest changes over a
/// season, its level, the other channels and the waves. The forecast is then anchor + gain x
/// output, or for counts gain x exp(output).
class Framer {
 public:
  Framer(const Schema& schema, const View& view, const Form& form);

  [[nodiscard]] Index inputs() const { return inputs_; }
  [[nodiscard]] Index horizon() const { return horizon_; }

  /// Writes inputs() inputs, then horizon() anchors, and returns the gain. `origin` is a position
  /// in the signal.
  float frame(const Signal& signal, Index origin, float* record) const;

  /// Marks the inputs that are other than zero somewhere in `signal`.
  void mark_live(const Signal& signal, std::vector<bool>& live) const;

 private:
  void write_channels(const Signal& signal, Index origin, float factor, float* out) const;
  [[nodiscard]] Index width(Timing timing) const;

  Form form_;
  Index season_;
  Index horizon_;
  bool counts_;
  Index changes_;
  Index waves_;
  std::vector<Timing> timings_;
  Index inputs_;
};

}  // namespace shoal
