#include "optim/breeding.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "optim/methods.h"
#include "optim/ranks.h"

namespace shoal {

Breeding::Breeding(const SearchSetup& setup)
    : seed_(setup.seed),
      size_(setup.optim.population),
      elite_(std::clamp<Index>(std::llround(setup.optim.solver.elite * static_cast<float>(size_)),
                               1, size_ - 1)),
      members_(setup.space.losses_drift ? size_ : size_ + elite_),
      losses_(members_.size(), kInvalidLoss) {
  const float sigma = first_sigma(setup.optim, setup.space, 0.3F);
  for (Index i = 0; i < std::ssize(members_); ++i) members_[i] = {i, sigma};
}

/// A child wins a tie, so that the population can cross a plateau. If none wins at all, the
/// mutations were too large.
void Breeding::select(std::span<const double> losses) {
  if (std::ranges::none_of(losses, [](double loss) { return std::isfinite(loss); })) return;
  std::ranges::copy(losses, losses_.begin());
  std::vector<Member> members;
  std::vector<double> sorted;
  std::vector<Index> order = best_first(losses_);
  const bool barren = std::ranges::min(std::span(order).first(elite_)) >= children();
  std::ranges::reverse(order);
  for (const Index i : order) {
    members.push_back(members_[i]);
    sorted.push_back(losses_[i]);
    if (barren) members.back().sigma /= 2;
  }
  members_ = std::move(members);
  losses_ = std::move(sorted);
}

Breeding::Parents Breeding::mate(Index child, Noise& noise) {
  std::array<float, kDice> dice{};
  noise.uniform(dice);
  const auto winner = [&](float a, float b) -> const Member& {
    return members_[children() + static_cast<Index>(static_cast<double>(std::max(a, b)) *
                                                    static_cast<double>(elite_))];
  };
  const Member& mother = winner(dice[0], dice[1]);
  const Member& father = winner(dice[2], dice[3]);
  // Selection favours small mutations more than they deserve, so the change leans upwards.
  const float change = std::exp(dice[4] - 0.4F);
  members_[child].sigma =
      confine(std::sqrt(mother.sigma * father.sigma) * change, kLeastSigma, kMostSigma);
  return {mother.row, father.row};
}

void Breeding::exchange(Archive& archive, Vectors& genes) {
  std::uint64_t count = members_.size();
  archive(generation_, count);
  Archive::expect(count == members_.size());
  for (Member& member : members_) archive(genes[member.row], member.sigma);
  archive(losses_);
}

}  // namespace shoal
