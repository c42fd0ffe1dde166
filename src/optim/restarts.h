#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "optim/population.h"
#include "optim/ranks.h"

namespace shoal {

/// Tells a search that has settled in one basin to begin again, and where.
class Restarts {
 public:
  Restarts(SearchSpace space, std::uint64_t seed) : space_(std::move(space)), seed_(seed) {}

  /// Takes a generation's least loss. True if a new search should take over, from space() and
  /// seed(): when the latter half of this one, of 100 generations or more, has gained next to
  /// nothing.
  bool is_due(double least);

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  void serialize(Archive& archive) {
    archive(space_.breadth, space_.start_is_trained, seed_, count_, run_.age, run_.gained_at,
            run_.first, run_.gained_to);
  }

 private:
  struct Run {
    Index age = 0;
    Index gained_at = 0;
    double first = kInvalidLoss;
    double gained_to = kInvalidLoss;
  };

  SearchSpace space_;
  std::uint64_t seed_;
  Index count_ = 0;
  Run run_;
};

/// Makes a method anew whenever Restarts says so. `Method` is Population, or DevicePopulation.
template <class Method>
class Restarting : public Method {
 public:
  using Factory = std::function<std::unique_ptr<Method>(const SearchSetup&)>;

  Restarting(const SearchSetup& setup, Factory make)
      : optim_(setup.optim),
        pool_(setup.pool),
        restarts_(setup.space, setup.seed),
        make_(std::move(make)) {}

  decltype(std::declval<Method&>().ask()) ask() override { return method().ask(); }

  bool tell(std::span<const double> losses) override {
    if (!method_->tell(losses)) return false;
    if (restarts_.is_due(std::ranges::min(losses, {}, comparable))) method_.reset();
    return true;
  }

  void adopt(std::span<const float> weights, double loss) override {
    if (method_) method_->adopt(weights, loss);
  }

  void serialize(Archive& archive) override {
    bool has_begun = method_ != nullptr;
    archive(restarts_, has_begun);
    if (has_begun) archive(method());
  }

 protected:
  Method& method() {
    if (!method_) method_ = make_({optim_, restarts_.space(), restarts_.seed(), pool_});
    return *method_;
  }

 private:
  OptimizerConfig optim_;
  ThreadPool& pool_;
  Restarts restarts_;
  Factory make_;
  std::unique_ptr<Method> method_;
};

}  // namespace shoal
