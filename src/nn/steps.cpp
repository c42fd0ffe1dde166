#include "nn/steps.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace shoal {

Batch Steps::batch(const TrainClock& now) const {
  const Index begin = now.step % per_epoch_ * batch_;
  return {now.step / per_epoch_, begin, std::min(batch_, rows_ - begin)};
}

std::uint32_t Steps::dropout_key(const TrainClock& now) const {
  return drops_ ? random_bits(now.seed, Draw::dropout, now.step)[0] : 0;
}

bool Steps::record(TrainClock& now, double loss) const {
  const Batch own = batch(now);
  const double share =
      static_cast<double>(own.rows) / static_cast<double>(optim_.epoch_rows(rows_));
  now.step_loss = loss;
  now.epoch_loss = (own.begin == 0 ? 0 : now.epoch_loss) + loss * share;
  return std::isfinite(loss);
}

UpdateStep Steps::pass(TrainClock& now) const {
  now.beta1_power *= optim_.beta1;
  now.beta2_power *= optim_.beta2;
  const Index steps = optim_.epochs * per_epoch_;
  const double l1 = std::lerp(double{optim_.first_l1}, double{optim_.last_l1},
                              static_cast<double>(now.step) / static_cast<double>(steps));
  const double rate = optim_.rate_at(now.step++, steps);
  return {.rate = static_cast<float>(rate),
          .first_correction = static_cast<float>(1 / (1 - now.beta1_power)),
          .second_correction = static_cast<float>(1 / (1 - now.beta2_power)),
          .l1_step = static_cast<float>(rate * l1)};
}

}  // namespace shoal
