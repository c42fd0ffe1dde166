// Prints the formulas of the population methods as kernel source.

#include "backend/gpu/nets/orders.h"
#include "backend/gpu/symbol.h"
#include "backend/weights.h"
#include "base/random.h"
#include "kernels/numbers.h"
#include "kernels/philox.h"
#include "kernels/search.h"
#include "kernels/search_orders.h"
#include "optim/breeding.h"
#include "optim/separable.h"
#include "optim/strategy_core.h"

namespace shoal {
namespace {

std::string function_of(std::string_view head, const Symbol& result) {
  Statements statements;
  const std::string name = statements.value_of(result);
  return fmt::format("FUNCTION float {} {{\n{}    return {};\n}}\n", head, statements.text(), name);
}

/// The method's slots follow the spread, `pitch` floats apart.
template <class Method>
std::string adaptation_of(std::string_view name) {
  const auto slot_name = [](int slot) { return fmt::format("spread[{} * pitch]", slot + 1); };
  Dimension<Symbol> own{Symbol::named("*centre"),
                        Symbol::named("*spread"),
                        {},
                        Symbol::named("first"),
                        Symbol::named("second")};
  for (int slot = 0; slot < Method::kSlots; ++slot)
    own.slots[slot] = Symbol::named(slot_name(slot));
  Method::adapt(Symbol::named("sigma"), Symbol::named("step"), own);

  Statements statements;
  std::string writes;
  const auto write = [&](std::string_view place, const Symbol& value) {
    writes += fmt::format("    {} = {};\n", place, statements.value_of(value));
  };
  write("*centre", confine(own.centre, -kFarthest, kFarthest));
  write("*spread", confine(own.spread, StrategyCore::kLeastSpread, StrategyCore::kMostSpread));
  for (int slot = 0; slot < Method::kSlots; ++slot) write(slot_name(slot), own.slots[slot]);
  return fmt::format(
      "FUNCTION void {}(float sigma, float step, float first, float second, GLOBAL float* centre, "
      "GLOBAL float* spread, i64 pitch) {{\n{}{}}}\n",
      name, statements.text(), writes);
}

}  // namespace

std::string search_source() {
  const auto named = Symbol::named;
  return fmt::format(
             "#define DRAW_SEARCH {}u\n#define NOISE_BLOCK {}\n#define NOISE_LANES {}\n"
             "#define NORMAL_BITS {}\n#define WIDEST {:e}f\n",
             static_cast<int>(Draw::search), Noise::kBlock, Noise::kLanes, Noise::kNormalBits,
             Weights::kUnsound / 2) +
         kernels::search_orders + kernels::numbers + kernels::philox +
         function_of("gene_of(float mother, float father, float sigma, float normal, float share)",
                     Breeding::gene_of(named("mother"), named("father"), named("sigma"),
                                       named("normal"), named("share"))) +
         function_of("side_of(float centre, float reach, float spread, float direction)",
                     StrategyCore::side_of(named("centre"), named("reach"), named("spread"),
                                           named("direction"))) +
         adaptation_of<Pgpe>("adapt_pgpe") + adaptation_of<Snes>("adapt_snes") + kernels::search;
}

}  // namespace shoal
