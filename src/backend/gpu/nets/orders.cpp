#include "backend/gpu/nets/orders.h"

#include "backend/train_session.h"
#include "base/random.h"
#include "kernels/epochs.h"
#include "kernels/make_rows.h"
#include "kernels/orders.h"
#include "kernels/parts.h"
#include "kernels/philox.h"
#include "kernels/records.h"
#include "kernels/row_recipes.h"
#include "kernels/runs.h"

namespace shoal {

std::string order_source(const Formulas& formulas) {
  return fmt::format("#define DRAW_SHUFFLE {}u\n#define DRAW_SEARCH {}u\n#define UNSOUND {:e}f\n",
                     static_cast<int>(Draw::shuffle), static_cast<int>(Draw::search),
                     Weights::kUnsound) +
         kernels::orders + formulas.source() + rule_source() + kernels::philox + kernels::records;
}

std::string parts_source() {
  std::string text =
      order_source({}) +
      fmt::format("#define DRAW_WEIGHTS {}u\n#define DRAW_DROPOUT {}u\n#define LEAST_PULL {:e}f\n",
                  static_cast<int>(Draw::weights), static_cast<int>(Draw::dropout),
                  EpochRule::kLeastPull);
  for (const Schedule schedule : {Schedule::linear, Schedule::constant})
    text +=
        fmt::format("#define SCHEDULE_{} {}\n", kSchedules[schedule], static_cast<int>(schedule));
  text = text + kernels::runs + kernels::parts + kernels::epochs + kernels::row_recipes;
  for (const auto& [kind, source] : row_kernels()) {
    std::string kernel = kernels::make_rows;
    constexpr std::string_view kName = "KIND";
    for (std::size_t at = 0; (at = kernel.find(kName, at)) != std::string::npos;)
      kernel.replace(at, kName.size(), kind);
    text += source() + kernel;
  }
  return text;
}

order::Rule rule_of(const Architecture& arch, const OptimizerConfig& optim) {
  return {optim.weight_decay,
          optim.momentum,
          optim.beta1,
          optim.beta2,
          optim.epsilon,
          optim.grow,
          optim.shrink,
          optim.min_step,
          optim.max_step,
          optim.clip,
          arch.layers.front().bias_offset()};
}

}  // namespace shoal
