#pragma once

#include <utility>
#include <vector>

#include "base/archive.h"
#include "data/series/window_encoder.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// Origins `stride` apart, as positions in a signal or steps of a series.
struct Origins {
  Index first = 0;
  Index count = 0;
  Index stride = 1;

  /// At most `most` of [from, to), evenly spaced and ending with the last.
  static Origins spread(Index from, Index to, Index most) {
    if (to <= from) return {};
    const Index stride = ceil_div(to - from, most);
    const Index count = ceil_div(to - from, stride);
    return {to - 1 - (count - 1) * stride, count, stride};
  }

  Index operator[](Index i) const { return first + i * stride; }
  [[nodiscard]] Origins part(Index from, Index most) const {
    return {(*this)[from], std::min(most, count - from), stride};
  }
};

/// A net's rows as windows on signals. Each is made when it is asked for. For Reach::series it also
/// holds the inputs of each signal's steps, from the first up to the last origin.
class Windows final : public RowSource {
 public:
  /// With `favour_recent`, a window is drawn in proportion to its place among its signal's.
  /// Rows that must keep their order are weighted so instead.
  ///
  /// If `all_series` is given, it holds each series that is added.
  Windows(WindowEncoder encoder, const Head& head, bool favour_recent = false,
          const std::vector<ScaledSeries>* all_series = nullptr);

  [[nodiscard]] const std::vector<ScaledSeries>* all_series() const { return all_series_; }
  /// What read() needs to make the same windows on a copy of all_series().
  [[nodiscard]] std::string bytes() const;
  static Windows read(Archive& archive, const std::vector<ScaledSeries>& all_series);

  /// Targets at or beyond the position `end` are masked. The signal must outlive this.
  void add(const ScaledSeries& scaled, Origins origins, Index end);

  [[nodiscard]] Index size() const override { return ends_.empty() ? 0 : ends_.back(); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override;
  [[nodiscard]] std::optional<RowRecipe> recipe() const override;
  [[nodiscard]] StepTable steps() const override {
    return {steps_.data(), encoder_.step_inputs(), step_count_};
  }
  [[nodiscard]] History history(Index row) const override;

  [[nodiscard]] const WindowEncoder& encoder() const { return encoder_; }
  [[nodiscard]] std::vector<bool> live_inputs() const;

 private:
  struct Segment {
    const ScaledSeries* scaled;
    Origins origins;
    Index end;
    float weight;  ///< Brings its row weights to a mean of 1.
    Index first_step;
  };

  /// A row's segment, and its place there.
  [[nodiscard]] std::pair<const Segment&, Index> locate(Index row) const;
  /// The same for the window that is drawn for it, whose steps it prefetches.
  [[nodiscard]] std::pair<const Segment*, Index> draw(Index row) const;
  void write(const Segment& segment, Index place, float* record) const;

  WindowEncoder encoder_;
  float gain_power_;  ///< A row weight of gain^power puts the loss back in the signal's units.
  bool favour_recent_;
  const std::vector<ScaledSeries>* all_series_;
  std::vector<Segment> segments_;
  std::vector<Index> ends_;
  std::vector<float> steps_;
  Index step_count_ = 0;
};

}  // namespace shoal
