#include <algorithm>
#include <array>
#include <cmath>

#include "optim/candidates.h"
#include "optim/methods.h"
#include "optim/noise.h"
#include "optim/ranks.h"

namespace shoal {
namespace {

struct Individual {
  std::vector<float> genes;
  float sigma = 0;  ///< The size of its mutations, which is inherited and mutates too.

  void serialize(Archive& archive) { archive(genes, sigma); }
};

/// The best of all so far breed, by tournament, blend crossover (BLX-0.5) and Gaussian mutation.
class Genetic final : public Population {
 public:
  explicit Genetic(const SearchSetup& setup)
      : pool_(setup.pool),
        seed_(setup.seed),
        size_(setup.optim.population),
        elite_(std::clamp<Index>(std::lround(setup.optim.solver.elite * static_cast<float>(size_)),
                                 1, size_ - 1)),
        drifts_(setup.space.losses_drift),
        candidates_(setup.space, size_),
        members_(drifts_ ? size_ : size_ + elite_, {std::vector<float>(candidates_.dimensions()),
                                                    first_sigma(setup.optim, setup.space, 0.3F)}),
        losses_(members_.size(), kInvalidLoss) {
    breed();
    std::ranges::fill(members_.front().genes, 0.0F);
    candidates_.place(0, members_.front().genes);
  }

  std::span<const float> ask() override { return candidates_.first(size_); }

  bool tell(std::span<const double> losses) override {
    if (std::ranges::any_of(losses, [](double loss) { return std::isfinite(loss); })) {
      std::ranges::copy(losses, losses_.begin());
      select();
    }
    breed();
    return true;
  }

  /// As a child of the next generation.
  void adopt(std::span<const float> weights, double /*loss*/) override {
    members_.front().genes = candidates_.point_of(weights);
    candidates_.place(0, members_.front().genes);
  }

  void serialize(Archive& archive) override {
    archive(generation_, members_, losses_);
    for (Index i = 0; archive.reads() && i < size_; ++i) candidates_.place(i, members_[i].genes);
  }

 private:
  [[nodiscard]] Index children() const { return std::ssize(members_) - elite_; }

  /// A child wins a tie, so that the population can cross a plateau. If none wins at all, the
  /// mutations were too large.
  void select() {
    std::vector<Individual> members;
    std::vector<double> losses;
    std::vector<Index> order = best_first(losses_);
    const bool barren = std::ranges::min(std::span(order).first(elite_)) >= children();
    std::ranges::reverse(order);
    for (const Index i : order) {
      members.push_back(std::move(members_[i]));
      losses.push_back(losses_[i]);
      if (barren) members.back().sigma /= 2;
    }
    members_ = std::move(members);
    losses_ = std::move(losses);
  }

  void breed() {
    for_items(pool_, size_, candidates_.dimensions(), [&](Index i) {
      if (i < children()) conceive(members_[i], Noise(seed_, generation_, i));
      candidates_.place(i, members_[i].genes);
    });
    ++generation_;
  }

  void conceive(Individual& child, Noise noise) const {
    std::array<float, 5> dice{};
    noise.uniform(dice);
    const auto winner = [&](float a, float b) -> const Individual& {
      return members_[children() + static_cast<Index>(static_cast<double>(std::max(a, b)) *
                                                      static_cast<double>(elite_))];
    };
    const Individual& mother = winner(dice[0], dice[1]);
    const Individual& father = winner(dice[2], dice[3]);
    // Selection favours small mutations more than they deserve, so the change leans upwards.
    const float change = std::exp(dice[4] - 0.4F);
    const float sigma =
        confine(std::sqrt(mother.sigma * father.sigma) * change, kLeastSigma, kMostSigma);
    child.sigma = sigma;

    constexpr Index kBlock = 256;
    std::array<float, kBlock> shares;
    noise.normal(child.genes);
    for (Index first = 0; first < std::ssize(child.genes); first += kBlock) {
      const Index count = std::min(kBlock, std::ssize(child.genes) - first);
      noise.uniform(std::span(shares).first(count));
      for (Index k = 0, i = first; k < count; ++k, ++i) {
        const float blend =
            mother.genes[i] + (2 * shares[k] - 0.5F) * (father.genes[i] - mother.genes[i]);
        child.genes[i] = confine(blend + sigma * child.genes[i], -kFarthest, kFarthest);
      }
    }
  }

  ThreadPool& pool_;
  std::uint64_t seed_;
  Index size_;
  Index elite_;
  bool drifts_;
  Index generation_ = 0;
  CandidateWeights candidates_;
  /// The children, then the elite with its best last. The first size_ are the candidates, which
  /// takes in the elite only when losses drift.
  std::vector<Individual> members_;
  std::vector<double> losses_;
};

}  // namespace

std::unique_ptr<Population> make_genetic(const SearchSetup& setup) {
  return std::make_unique<Genetic>(setup);
}

}  // namespace shoal
