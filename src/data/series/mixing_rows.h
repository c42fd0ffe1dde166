#pragma once

#include <vector>

#include "data/series/plain_forecasts.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// The rows of a mixing net, one for each origin and step ahead. A row has inputs about the
/// history, about the step, and any further ones; then the plain forecasts as its candidates.
/// Candidates and targets are distances from the row's centre, in its unit.
class MixingRows final : public RowSource {
 public:
  static constexpr Index kHistoryInputs = 110;
  static constexpr Index kStepInputs = 48;
  static constexpr Index kUsualInputs = kHistoryInputs + kStepInputs;
  /// The latest changes that are inputs, and the ages that bound the blocks whose means are.
  static constexpr Index kLatest = 14;
  static constexpr std::array<Index, 22> kBlockAges{1,  2,  3,  4,  5,  6,  7,  8,  9,  10,  11,
                                                    12, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192};
  /// A history that has not changed in so many steps has a unit of 0.
  static constexpr Index kConstantSteps = 8;
  /// For the history's usual change: the weight of a change against the next, the least result, and
  /// what is divided by the steps of a history that has none.
  static constexpr float kChangeDecay = 0.98F;
  static constexpr float kLeastChange = 1e-4F;
  static constexpr float kUnseenChange = 0.2F;
  /// Added to a smoother's error before its logarithm.
  static constexpr float kLeastError = 0.05F;
  /// Of a candidate from the centre, in units.
  static constexpr float kFarthest = 50;

  /// In the units of the history. The centre is the plain forecasts' median. The unit is their
  /// median distance from it, plus the history's usual change.
  struct Frame {
    double centre;
    double unit;
    bool is_flat;  ///< Whether the history has never changed. Then the centre is its median.
  };

  explicit MixingRows(Index further_inputs = 0) : further_(further_inputs) {}

  /// The rows that follow are forecasts from the end of this history.
  void begin_origin(std::span<const double> history, Index season);
  /// `ahead` is 0 for the step after the history. A row with no `truth` is not trained on.
  Frame add_row(Index ahead, std::span<const float> further = {}, double truth = NAN,
                double weight = 1);
  /// Takes the rows of `other`, which has as many inputs.
  void append(const MixingRows& other);
  void reserve(Index origins, Index rows);
  void clear();

  [[nodiscard]] Index size() const override { return std::ssize(origin_of_); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override;
  void prefetch(std::span<const Index> rows) const override;

  [[nodiscard]] std::span<const float> candidates(Index row) const {
    return {&steps_[row * step_fields() + kStepInputs + further_], PlainForecasts::kCount};
  }

 private:
  [[nodiscard]] Index step_fields() const {
    return kStepInputs + further_ + PlainForecasts::kCount + 2;
  }
  [[nodiscard]] Index origins() const { return std::ssize(histories_) / kHistoryInputs; }

  Index further_;
  // Records, each list with Records::kSlack more floats.
  std::vector<float> histories_ = std::vector<float>(Records::kSlack);
  std::vector<float> steps_ = std::vector<float>(Records::kSlack);
  std::vector<Index> origin_of_;

  // Of the latest origin:
  PlainForecasts plain_;
  float change_ = 0;
  bool is_constant_ = false;
  std::vector<float> levels_;
};

}  // namespace shoal
