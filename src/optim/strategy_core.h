#pragma once

#include <span>
#include <vector>

#include "optim/methods.h"

namespace shoal {

/// What an evolution strategy decides from the losses, wherever its vectors are kept. The
/// candidates are the centre, then pairs on either side of it.
class StrategyCore {
 public:
  /// The limits of a dimension's spread.
  static constexpr float kLeastSpread = 1e-6F;
  static constexpr float kMostSpread = 1e3F;

  /// A coordinate of one side of a pair. `reach` is sigma, or for the other side minus sigma.
  template <class Number>
  static Number side_of(Number centre, Number reach, Number spread, Number direction) {
    return centre + reach * spread * direction;
  }

  virtual ~StrategyCore() = default;

 protected:
  /// The values of a pair's two ranks.
  struct PairValue {
    float difference;
    float sum;
  };

  StrategyCore(const SearchSetup& setup, float usual_sigma);

  [[nodiscard]] Index pairs() const { return pairs_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  /// Whether restore_centre() has a centre to go back to.
  [[nodiscard]] bool has_kept_centre() const { return has_kept_centre_; }

  /// Calls sample(), unless that has been done since the last learn(). Returns how many candidates
  /// there are.
  Index sample_once();
  /// Takes their losses.
  void learn(std::span<const double> losses);
  /// With the vectors in the host's memory. `kept_centre` is empty if there is none.
  void exchange(Archive& archive, std::vector<float>& centre, std::vector<float>& spread,
                std::vector<float>& kept_centre);

  /// Makes the candidates, from Noise(seed(), generation, pair).
  virtual void sample(Index generation) = 0;
  /// Moves the centre and changes sigma or the spread.
  virtual void adapt(std::span<const PairValue> values) = 0;
  virtual void keep_centre() = 0;
  virtual void restore_centre() = 0;
  virtual float widest_spread() = 0;

  std::vector<float> by_rank;  ///< The value of each of 2 x pairs() ranks, best first.
  float sigma;

 private:
  std::uint64_t seed_;
  Index pairs_;
  Index generation_ = 0;
  bool asked_ = false;
  bool settling_;  ///< Whether sigma has yet to shrink to what a trained start can bear.
  bool has_kept_centre_ = false;
};

}  // namespace shoal
