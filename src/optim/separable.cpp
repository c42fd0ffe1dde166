#include "optim/separable.h"

#include "optim/strategy.h"

namespace shoal {
namespace {

template <class Method>
class Separable final : public Strategy {
 public:
  explicit Separable(const SearchSetup& setup)
      : Strategy(setup, Method::kUsualSigma), method_(setup.optim, sigma, dimensions()) {
    by_rank = Method::values_by_rank(pairs());
    slots_.assign(Method::kSlots, std::vector<float>(dimensions()));
  }

  void serialize(Archive& archive) override {
    Strategy::serialize(archive);
    archive(method_);
    for (std::vector<float>& slot : slots_) archive(slot);
  }

 private:
  void adapt(std::span<const PairValue> values) override {
    const Moments sums = moments(values, normals());
    const float step = method_.next_step(sigma);
    for (Index i = 0; i < dimensions(); ++i) {
      Dimension<float> own{centre[i], spread[i], {}, sums.first[i], sums.second[i]};
      for (int slot = 0; slot < Method::kSlots; ++slot) own.slots[slot] = slots_[slot][i];
      Method::adapt(sigma, step, own);
      centre[i] = own.centre;
      spread[i] = own.spread;
      for (int slot = 0; slot < Method::kSlots; ++slot) slots_[slot][i] = own.slots[slot];
    }
  }

  Method method_;
  std::vector<std::vector<float>> slots_;
};

}  // namespace

std::unique_ptr<Population> make_pgpe(const SearchSetup& setup) {
  return std::make_unique<Separable<Pgpe>>(setup);
}

std::unique_ptr<Population> make_snes(const SearchSetup& setup) {
  return std::make_unique<Separable<Snes>>(setup);
}

}  // namespace shoal
