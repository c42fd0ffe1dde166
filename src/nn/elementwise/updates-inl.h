// Update rules, each a branch-free step for one weight and its slots, over the number type that
// activations-inl.h describes. Their constants come from anything with the members of an
// OptimizerConfig, and are of type S: floats on the CPU, and symbols where nets with different ones
// share a kernel.

#if defined(SHOAL_FORMULA_UPDATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_FORMULA_UPDATES_INL_H
#undef SHOAL_FORMULA_UPDATES_INL_H
#else
#define SHOAL_FORMULA_UPDATES_INL_H
#endif

#include <cmath>

#include <hwy/highway.h>

#include "nn/optimizer_config.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE::formula {

using std::sqrt;

/// Momentum with decoupled weight decay. Its slot is the velocity.
template <class S>
class Sgd {
 public:
  static constexpr Index kSlots = slots_of(Optimizer::sgd);

  Sgd(const auto& optim, const UpdateScalars<S>& step)
      : momentum_(optim.momentum),
        scale_(step.gradient_scale),
        rate_(step.rate),
        keep_(1 - step.rate * optim.weight_decay) {}

  template <class T>
  void apply(T gradient, T& weight, T* slots) const {
    slots[0] = fma(slots[0], momentum_, gradient * scale_);
    weight = fma(slots[0], -rate_, weight * keep_);
  }

 private:
  S momentum_, scale_, rate_, keep_;
};

/// AdamW. Its slots are the running means of the gradient and of its square.
template <class S>
class Adam {
 public:
  static constexpr Index kSlots = slots_of(Optimizer::adam);

  // Both bias corrections and the clipping are folded into the constants.
  Adam(const auto& optim, const UpdateScalars<S>& step)
      : beta1_(optim.beta1),
        beta2_(optim.beta2),
        gain1_((1 - optim.beta1) * step.gradient_scale),
        gain2_((1 - optim.beta2) * step.gradient_scale * step.gradient_scale),
        rate_(step.rate * step.first_correction / sqrt(step.second_correction)),
        epsilon_(optim.epsilon / sqrt(step.second_correction)),
        keep_(1 - step.rate * optim.weight_decay) {}

  template <class T>
  void apply(T gradient, T& weight, T* slots) const {
    slots[0] = fma(slots[0], beta1_, gradient * gain1_);
    slots[1] = fma(slots[1], beta2_, gradient * gain2_ * gradient);
    weight = fma(slots[0] / (sqrt(slots[1]) + epsilon_), -rate_, weight * keep_);
  }

 private:
  S beta1_, beta2_, gain1_, gain2_, rate_, epsilon_, keep_;
};

/// iRprop+ (Igel and Huesken, 2003). Its slots are the step size and the direction of the last
/// move, which is 0 after a change of sign. That move was their product, so it needs no slot.
template <class S>
class Rprop {
 public:
  static constexpr Index kSlots = slots_of(Optimizer::rprop);

  Rprop(const auto& optim, const UpdateScalars<S>& step)
      : decay_(optim.weight_decay),
        grow_(optim.grow),
        shrink_(optim.shrink),
        least_(optim.min_step),
        most_(optim.max_step),
        take_back_(step.loss_rose) {}

  template <class T>
  void apply(T gradient, T& weight, T* slots) const {
    const T size = slots[0];
    const T last = slots[1];
    gradient = fma(weight, decay_, gradient);
    const T downhill = select(gradient < 0.0F, 1.0F, select(gradient > 0.0F, -1.0F, T(0.0F)));
    const auto flipped = downhill * last < 0.0F;
    const T grown = select(downhill * last > 0.0F, min(most_, size * grow_), size);
    slots[0] = select(flipped, max(least_, size * shrink_), grown);
    slots[1] = select(flipped, 0.0F, downhill);
    weight = weight + select(flipped, last * size * -take_back_, downhill * grown);
  }

 private:
  S decay_, grow_, shrink_, least_, most_, take_back_;
};

/// Calls visit with the rule for one step.
template <class S, class Visit>
void with_formula(Optimizer optimizer, const auto& optim, const UpdateScalars<S>& step,
                  const Visit& visit) {
  switch (optimizer) {
    case Optimizer::adam:
      return visit(Adam<S>(optim, step));
    case Optimizer::sgd:
      return visit(Sgd<S>(optim, step));
    case Optimizer::rprop:
      return visit(Rprop<S>(optim, step));
    default:
      fail("{} is not an update rule", kOptimizers[optimizer]);
  }
}

}  // namespace shoal::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
