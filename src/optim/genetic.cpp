#include <algorithm>
#include <array>

#include "optim/breeding.h"
#include "optim/methods.h"

namespace shoal {
namespace {

/// A genetic search with its genes in the host's memory.
class Genetic final : public Population {
 public:
  explicit Genetic(const SearchSetup& setup)
      : pool_(setup.pool),
        breeding_(setup),
        candidates_(setup.space, breeding_.size()),
        genes_(std::ssize(breeding_.members()), candidates_.dimensions()) {
    breed();
    std::ranges::fill(genes_of(0), 0.0F);
    candidates_.place(0, genes_of(0));
  }

  std::span<const float> ask() override { return candidates_.first(breeding_.size()); }

  bool tell(std::span<const double> losses) override {
    breeding_.select(losses);
    breed();
    return true;
  }

  /// As a child of the next generation.
  void adopt(std::span<const float> weights, double /*loss*/) override {
    std::ranges::copy(candidates_.point_of(weights), genes_of(0).begin());
    candidates_.place(0, genes_of(0));
  }

  void serialize(Archive& archive) override {
    breeding_.exchange(archive, genes_);
    for (Index i = 0; archive.reads() && i < breeding_.size(); ++i)
      candidates_.place(i, genes_of(i));
  }

 private:
  std::span<float> genes_of(Index member) { return genes_[breeding_.members()[member].row]; }

  void breed() {
    const Index generation = breeding_.next_generation();
    for_items(pool_, breeding_.size(), candidates_.dimensions(), [&](Index i) {
      if (i < breeding_.children()) conceive(i, Noise(breeding_.seed(), generation, i));
      candidates_.place(i, genes_of(i));
    });
  }

  void conceive(Index child, Noise noise) {
    const Breeding::Parents parents = breeding_.mate(child, noise);
    const std::span<const float> mother = genes_[parents.mother];
    const std::span<const float> father = genes_[parents.father];
    const float sigma = breeding_.members()[child].sigma;
    const std::span<float> genes = genes_of(child);

    std::array<float, Noise::kBlock> shares;
    noise.normal(genes);
    for (Index first = 0; first < std::ssize(genes); first += Noise::kBlock) {
      const Index count = std::min(Noise::kBlock, std::ssize(genes) - first);
      noise.uniform(std::span(shares).first(count));
      for (Index k = 0, i = first; k < count; ++k, ++i)
        genes[i] = Breeding::gene_of(mother[i], father[i], sigma, genes[i], shares[k]);
    }
  }

  ThreadPool& pool_;
  Breeding breeding_;
  CandidateWeights candidates_;
  Vectors genes_;
};

}  // namespace

std::unique_ptr<Population> make_genetic(const SearchSetup& setup) {
  return std::make_unique<Genetic>(setup);
}

}  // namespace shoal
