// Update rules, each a branch-free step for one weight and its slots, over the number type that
// activations-inl.h describes.

#if defined(SHOAL_FORMULA_UPDATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_UPDATES_INL_H
#undef SHOAL_FORMULA_UPDATES_INL_H
#else
#define SHOAL_FORMULA_UPDATES_INL_H
#endif

#include <cmath>

#include <hwy/highway.h>

#include "plan/recipe.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

/// Momentum with decoupled weight decay. Its slot is the velocity.
class Sgd {
 public:
  static constexpr Index kSlots = slots_of(Optimizer::sgd);

  Sgd(const Recipe& recipe, const UpdateStep& step)
      : momentum_(recipe.momentum),
        scale_(step.gradient_scale),
        rate_(step.rate),
        keep_(1 - step.rate * recipe.weight_decay) {}

  template <class T>
  void apply(T gradient, T& weight, T* slots) const {
    slots[0] = fma(slots[0], momentum_, gradient * scale_);
    weight = fma(slots[0], -rate_, weight * keep_);
  }

 private:
  float momentum_, scale_, rate_, keep_;
};

/// AdamW. Its slots are the running means of the gradient and of its square.
class Adam {
 public:
  static constexpr Index kSlots = slots_of(Optimizer::adam);

  // Both bias corrections and the clipping are folded into the constants.
  Adam(const Recipe& recipe, const UpdateStep& step)
      : beta1_(recipe.beta1),
        beta2_(recipe.beta2),
        gain1_((1 - recipe.beta1) * step.gradient_scale),
        gain2_((1 - recipe.beta2) * step.gradient_scale * step.gradient_scale),
        rate_(step.rate * step.first_correction / std::sqrt(step.second_correction)),
        epsilon_(recipe.epsilon / std::sqrt(step.second_correction)),
        keep_(1 - step.rate * recipe.weight_decay) {}

  template <class T>
  void apply(T gradient, T& weight, T* slots) const {
    slots[0] = fma(slots[0], beta1_, gradient * gain1_);
    slots[1] = fma(slots[1], beta2_, gradient * gain2_ * gradient);
    weight = fma(slots[0] / (sqrt(slots[1]) + epsilon_), -rate_, weight * keep_);
  }

 private:
  float beta1_, beta2_, gain1_, gain2_, rate_, epsilon_, keep_;
};

/// iRprop+ (Igel and Huesken, 2003). Its slots are the step size and the direction of the last
/// move, which is 0 after a change of sign. That move was their product, so it needs no slot.
class Rprop {
 public:
  static constexpr Index kSlots = slots_of(Optimizer::rprop);

  Rprop(const Recipe& recipe, const UpdateStep& step)
      : recipe_(recipe), take_back_(step.loss_rose ? 1 : 0) {}

  template <class T>
  void apply(T gradient, T& weight, T* slots) const {
    const T size = slots[0];
    const T last = slots[1];
    gradient = fma(weight, recipe_.weight_decay, gradient);
    const T downhill = select(gradient < 0.0F, 1.0F, select(gradient > 0.0F, -1.0F, T(0.0F)));
    const auto flipped = downhill * last < 0.0F;
    const T grown =
        select(downhill * last > 0.0F, min(recipe_.max_step, size * recipe_.grow), size);
    slots[0] = select(flipped, max(recipe_.min_step, size * recipe_.shrink), grown);
    slots[1] = select(flipped, 0.0F, downhill);
    weight = weight + select(flipped, last * size * -take_back_, downhill * grown);
  }

 private:
  Recipe recipe_;
  float take_back_;
};

/// Calls visit with the rule of `recipe` for one step.
template <class Visit>
void with_formula(const Recipe& recipe, const UpdateStep& step, const Visit& visit) {
  switch (recipe.optimizer) {
    case Optimizer::adam:
      return visit(Adam(recipe, step));
    case Optimizer::sgd:
      return visit(Sgd(recipe, step));
    case Optimizer::rprop:
      return visit(Rprop(recipe, step));
    default:
      fail("{} is no update rule", kOptimizers[recipe.optimizer]);
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
