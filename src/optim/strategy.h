#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "optim/candidates.h"
#include "optim/strategy_core.h"

namespace shoal {

/// An evolution strategy with its vectors in the host's memory.
class Strategy : public Population, protected StrategyCore {
 public:
  std::span<const float> ask() final { return candidates_.first(sample_once()); }
  bool tell(std::span<const double> losses) final;
  void adopt(std::span<const float> weights, double /*loss*/) final {
    centre = candidates_.point_of(weights);
  }
  void serialize(Archive& archive) override { exchange(archive, centre, spread, kept_centre_); }

 protected:
  /// By dimension, over the pairs.
  struct Moments {
    std::vector<float> first;   ///< The sum of difference x direction.
    std::vector<float> second;  ///< The sum of sum x direction^2.
  };

  Strategy(const SearchSetup& setup, float usual_sigma);

  [[nodiscard]] Index dimensions() const { return candidates_.dimensions(); }
  [[nodiscard]] ThreadPool& pool() const { return pool_; }
  /// Standard normal numbers for each pair.
  [[nodiscard]] const Vectors& normals() const { return normals_; }
  [[nodiscard]] Moments moments(std::span<const PairValue> values, const Vectors& directions) const;

  /// Makes this generation's directions from normals().
  virtual const Vectors& directions() { return normals_; }

  // They are kept in their limits after adapt().
  std::vector<float> centre;
  std::vector<float> spread;  ///< By dimension, from 1.

 private:
  void sample(Index generation) final;
  void keep_centre() final { kept_centre_ = centre; }
  void restore_centre() final { centre = kept_centre_; }
  float widest_spread() final { return std::ranges::max(spread); }

  ThreadPool& pool_;
  CandidateWeights candidates_;
  Vectors normals_;
  std::vector<float> kept_centre_;  ///< The latest centre that had a valid candidate.
};

}  // namespace shoal
