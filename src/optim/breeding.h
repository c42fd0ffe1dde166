#pragma once

#include <span>
#include <vector>

#include "optim/candidates.h"
#include "optim/noise.h"

namespace shoal {

/// Who survives and who mates in a genetic search, wherever the genes are kept. The best of all so
/// far breed, by tournament, blend crossover (BLX-0.5) and Gaussian mutation.
///
/// The members are the children, then the elite with its best last. The first size() are the
/// candidates, which takes in the elite only when losses drift.
class Breeding {
 public:
  /// The uniform numbers that mate() takes.
  static constexpr int kDice = 5;

  struct Member {
    Index row;    ///< Of its genes, among those of all members.
    float sigma;  ///< The size of its mutations, which is inherited and mutates too.
  };
  /// The rows of their genes.
  struct Parents {
    Index mother;
    Index father;
  };

  /// A child's gene. After mate(), its Noise gives the normal numbers of all genes, and then the
  /// uniform ones.
  template <class Number>
  static Number gene_of(Number mother, Number father, Number sigma, Number normal, Number uniform) {
    const Number blend = mother + (2.0F * uniform - 0.5F) * (father - mother);
    return confine(blend + sigma * normal, -kFarthest, kFarthest);
  }

  explicit Breeding(const SearchSetup& setup);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index children() const { return std::ssize(members_) - elite_; }
  [[nodiscard]] std::span<const Member> members() const { return members_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  /// Takes the candidates' losses, and chooses the elite.
  void select(std::span<const double> losses);
  /// Begins a generation. A child's Noise is that of seed(), the result and its number.
  Index next_generation() { return generation_++; }
  /// Chooses a child's parents and its sigma. Threads may do so for different children at once.
  Parents mate(Index child, Noise& noise);

  /// With a row of `genes` for each member.
  void exchange(Archive& archive, Vectors& genes);

 private:
  std::uint64_t seed_;
  Index size_;
  Index elite_;
  Index generation_ = 0;
  std::vector<Member> members_;
  std::vector<double> losses_;
};

}  // namespace shoal
