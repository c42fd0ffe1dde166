#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "data/series/mixing_examples.h"
#include "data/series/plain_forecasts.h"
#include "nn/ops/row_source.h"

namespace shoal {

/// The rows of a mixing net, one for each origin and step ahead. A row has inputs about the
/// history, about the step, and any further ones; then the plain forecasts as its candidates.
/// Candidates and targets are distances from the row's centre, in its unit. The centre is the plain
/// forecasts' median. The unit is their median distance from it, plus the history's usual change.
///
/// The host makes an origin's rows when one of them is first asked for.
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

  /// Rows to forecast have their centre and unit in place of a target and a weight, in the terms of
  /// MixingExamples::distance().
  enum class Purpose { training, forecasting };

  MixingRows() = default;
  MixingRows(MixingExamples examples, Purpose purpose);

  [[nodiscard]] const MixingExamples& examples() const { return examples_; }

  [[nodiscard]] Index size() const override { return std::ssize(examples_.rows); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override;
  [[nodiscard]] std::optional<RowRecipe> recipe() const override;
  void prefetch(std::span<const Index> rows) const override;

 private:
  [[nodiscard]] Index step_fields() const {
    return kStepInputs + further_ + PlainForecasts::kCount + 2;
  }
  enum class State : std::uint8_t { absent, being_made, made };
  /// The rows that the CPU has made. A GPU makes its own, so these are allocated at the first use.
  struct Made {
    std::once_flag is_allocated;
    std::unique_ptr<std::atomic<State>[]> states;  ///< By origin.
    // Records, each with Records::kSlack more floats, so that no read reaches another thread's.
    std::unique_ptr<float[]> histories;
    std::unique_ptr<float[]> steps;
  };

  void allocate() const;
  /// Unless another thread has, or does so meanwhile.
  void make(Index origin) const;

  MixingExamples examples_;
  Purpose purpose_ = Purpose::training;
  Index further_ = 0;
  std::unique_ptr<Made> made_ = std::make_unique<Made>();
};

}  // namespace shoal
