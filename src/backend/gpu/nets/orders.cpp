#include "backend/gpu/nets/orders.h"

#include "backend/weights.h"
#include "base/random.h"
#include "kernels/orders.h"
#include "kernels/parts.h"
#include "kernels/philox.h"
#include "kernels/records.h"
#include "kernels/runs.h"

namespace shoal {

std::string order_source(const Formulas& formulas) {
  return fmt::format("#define DRAW_SHUFFLE {}u\n#define DRAW_SEARCH {}u\n#define UNSOUND {:e}f\n",
                     static_cast<int>(Draw::shuffle), static_cast<int>(Draw::search),
                     Weights::kUnsound) +
         kernels::orders + formulas.source() + rule_source() + kernels::philox + kernels::records;
}

std::string parts_source() {
  return order_source({}) + kernels::runs + kernels::parts;
}

}  // namespace shoal
