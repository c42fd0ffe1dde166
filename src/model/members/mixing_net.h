#pragma once

#include "data/series/mixing_rows.h"
#include "model/core/member.h"
#include "nn/mixture.h"

namespace shoal {

/// Nets that weigh the plain forecasts of a series, and give quantiles and a mean around the
/// result.
class MixingNet final : public MemberKind<MixingNet, Member> {
 public:
  static constexpr std::string_view kName = "mixing-net";

  /// Where its weights come from: the library, those tuned on the user's series, or those alone.
  enum class Training { shipped, tuned, fresh };
  static constexpr Names<Training, 3> kTrainings{"training", {"shipped", "tuned", "fresh"}};
  static constexpr Index kBatch = 256;

  struct Task {
    const MixingRows& rows;
    Index steps;
    Index runs;
    std::uint64_t seed;
    std::string key;  ///< What tells this fit from all others of the job.
  };

  MixingNet() = default;
  /// For rows with so many further inputs. A shipped one ignores them, and needs no training.
  MixingNet(Training training, Index further_inputs);

  [[nodiscard]] Training training() const { return training_; }
  [[nodiscard]] Architecture arch() const;
  /// For so many steps of so many rows each.
  [[nodiscard]] static OptimizerConfig optimizer(float rate, Index batch, Index steps, Index rows);
  /// Random, but for those of the further inputs, and such that it starts near the plain mean.
  [[nodiscard]] InitialWeights random_weights(std::uint64_t seed) const;
  [[nodiscard]] MemberSummary summary() const;

  void visit(Fields& fields) override;
  /// After visit() has loaded it: throws unless it suits such rows.
  void check(Index further_inputs) const;

  /// One that has trained before goes on.
  void fit(TaskContext& context, const Task& task);
  /// The mean of its runs' answers, as answers x rows, in the terms of MixingExamples::distance().
  [[nodiscard]] std::vector<float> answers(Device& device, const MixingRows& rows) const;

 private:
  [[nodiscard]] std::vector<float> shipped_weights() const;

  Training training_ = Training::shipped;
  Index further_ = 0;
  std::vector<LayerSpec> hidden_;
};

}  // namespace shoal
