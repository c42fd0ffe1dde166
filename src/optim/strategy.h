#pragma once

#include <span>
#include <vector>

#include "optim/candidates.h"
#include "optim/methods.h"

namespace shoal {

/// What evolution strategies share. The candidates are the centre, then pairs on either side of it:
/// centre +- sigma x spread x direction.
class Strategy : public Population {
 public:
  std::span<const float> ask() final;
  bool tell(std::span<const double> losses) final;
  void adopt(std::span<const float> weights, double /*loss*/) final {
    centre = candidates_.point_of(weights);
  }
  void serialize(Archive& archive) override;

 protected:
  /// The values of a pair's two ranks.
  struct PairValue {
    float difference;
    float sum;
  };
  /// By dimension, over the pairs.
  struct Moments {
    std::vector<float> first;   ///< The sum of difference x direction.
    std::vector<float> second;  ///< The sum of sum x direction^2.
  };

  Strategy(const SearchSetup& setup, float usual_sigma);

  [[nodiscard]] Index dimensions() const { return candidates_.dimensions(); }
  [[nodiscard]] Index pairs() const { return pairs_; }
  [[nodiscard]] ThreadPool& pool() const { return pool_; }
  /// Standard normal numbers for each pair.
  [[nodiscard]] const Vectors& normals() const { return normals_; }
  [[nodiscard]] Moments moments(std::span<const PairValue> values, const Vectors& directions) const;

  /// Makes this generation's directions from normals().
  virtual const Vectors& directions() { return normals_; }
  /// Moves the centre and changes sigma or the spread. They are kept in their limits afterwards.
  virtual void adapt(std::span<const PairValue> values) = 0;

  std::vector<float> by_rank;  ///< The value of each of 2 x pairs() ranks, best first.
  std::vector<float> centre;
  std::vector<float> spread;  ///< By dimension, from 1.
  float sigma;

 private:
  void widen();

  ThreadPool& pool_;
  std::uint64_t seed_;
  Index pairs_;
  Index generation_ = 0;
  bool asked_ = false;
  bool settling_;  ///< Whether sigma has yet to shrink to what a trained start can bear.
  CandidateWeights candidates_;
  Vectors normals_;
  std::vector<float> last_valid_;  ///< The latest centre that had a valid candidate.
};

}  // namespace shoal
