#pragma once

#include <vector>

#include "data/series/anchor.h"
#include "data/series/step_encoder.h"
#include "nn/architecture.h"

namespace shoal {

inline bool goes_along_steps(const LayerSpec& layer) {
  return layer.kind == LayerKind::recurrent || has_window(layer.kind);
}

/// What one net sees of a signal.
struct WindowSpec {
  Index lags = 1;        ///< Of the target; at least a season.
  Index input_lags = 1;  ///< Of each other input.
  Anchor anchor = Anchor::last_season;
  bool window_scaled = true;  ///< By each window's own sizes, or else by the series'.
  float window_gain = 1;      ///< Below 1, the window is learned from more slowly than its changes.
  /// Layers that go along steps take so many, or with Reach::series one at a time. The lags are
  /// then for the anchor and the linear skip. 0 for other layers.
  Index steps = 0;
  Reach reach = Reach::row;

  /// The steps that a window needs. Before them it repeats the first season.
  [[nodiscard]] Index least_steps(Index season) const {
    return std::max(std::min(lags, season + 1), lags / 2);
  }
};

/// Turns the steps before an origin into a net's inputs: the window, its latest changes over a
/// season, its level, the other channels and the waves. The forecast is then anchor + gain x
/// output, or for counts gain x exp(output).
///
/// For a form with steps, those inputs are the *side* ones, and follow any window of steps.
class WindowEncoder {
 public:
  WindowEncoder() = default;
  WindowEncoder(const Schema& schema, const SeriesTransform& transform, const WindowSpec& spec);

  [[nodiscard]] const WindowSpec& spec() const { return spec_; }
  /// Of a row.
  [[nodiscard]] Index inputs() const { return window_inputs() + flat_inputs_; }
  [[nodiscard]] Index side_inputs() const { return spec_.steps > 0 ? flat_inputs_ : 0; }
  [[nodiscard]] Index step_inputs() const { return step_encoder_.inputs(); }
  /// What the first layer takes.
  [[nodiscard]] Volume volume() const;
  [[nodiscard]] Index horizon() const { return horizon_; }
  [[nodiscard]] Index season() const { return season_; }
  [[nodiscard]] bool counts() const { return counts_; }
  [[nodiscard]] Index changes() const { return changes_; }
  [[nodiscard]] Index waves() const { return waves_; }
  [[nodiscard]] std::span<const Timing> timings() const { return timings_; }

  /// Writes inputs() inputs, then horizon() anchors, and returns the gain. `origin` is a position
  /// in the signal. window_recipe.cl does the same on a GPU.
  float frame(const ScaledSeries& scaled, Index origin, float* record) const;

  /// For Reach::series: writes the inputs of the last step before `origin`.
  void frame_step(const ScaledSeries& scaled, Index origin, float* record) const {
    step_encoder_.frame(scaled, origin - 1, gauge(scaled, origin), record);
  }

  /// Marks the inputs that can be other than zero for origins before `end`: those of any steps,
  /// then the others.
  void mark_live(const ScaledSeries& scaled, Index end, std::vector<bool>& live) const;

  void serialize(auto& archive) {
    archive.raw(spec_);
    archive(season_, horizon_, counts_, changes_, waves_, timings_, flat_inputs_, step_encoder_);
  }

 private:
  [[nodiscard]] Index window_inputs() const {
    return spec_.reach == Reach::row ? spec_.steps * step_inputs() : 0;
  }
  [[nodiscard]] float gain_at(const ScaledSeries& scaled, Index origin) const;
  [[nodiscard]] WindowScale gauge(const ScaledSeries& scaled, Index origin) const;
  void write_channels(const ScaledSeries& scaled, Index origin, float factor, float* out) const;
  [[nodiscard]] Index width(Timing timing) const;

  WindowSpec spec_;
  Index season_ = 0;
  Index horizon_ = 0;
  bool counts_ = false;
  Index changes_ = 0;
  Index waves_ = 0;
  std::vector<Timing> timings_;
  Index flat_inputs_ = 0;
  StepEncoder step_encoder_;
};

}  // namespace shoal
