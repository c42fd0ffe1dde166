#include "backend/matrix/gpu_source.h"

#include <array>

#include <fmt/format.h>

#include "kernels/mat_fold.h"
#include "kernels/mat_map.h"
#include "kernels/mat_product.h"
#include "kernels/mat_uniform.h"
#include "kernels/philox.h"

namespace shoal::detail {
namespace {

/// Each Op as an expression in `a` and `b`.
// clang-format off
constexpr std::array kOpTexts{
    "a", "a + b", "a - b", "a * b", "a / b", "b < a ? b : a", "a < b ? b : a", "pow(a, b)",
    "a < b", "a <= b", "a > b", "a >= b", "a == b", "a != b",
    "-a", "fabs(a)", "a > 0 ? 1 : a < 0 ? -1 : a", "a * a", "sqrt(a)", "floor(a)", "ceil(a)",
    "round(a)", "trunc(a)", "exp(a)", "exp2(a)", "expm1(a)", "log(a)", "log2(a)", "log10(a)",
    "log1p(a)", "sin(a)", "cos(a)", "tan(a)", "asin(a)", "acos(a)", "atan(a)", "sinh(a)", "cosh(a)",
    "tanh(a)", "erf(a)"};
// clang-format on
static_assert(kOpTexts.size() == static_cast<std::size_t>(Op::erf) + 1);

std::string type_source(Element element) {
  if (element == Element::float32) return "typedef float real;\n";
  return "typedef double real;\n#define IS_DOUBLE\n";
}

std::string product_source(Element element, int tile) {
  const int bytes = 2 * 8 * (tile + 4) * (element == Element::float32 ? 4 : 8);
  return fmt::format("#define TILE {}\n#define LOCAL_BYTES_mat_product {}\n{}", tile, bytes,
                     kernels::mat_product);
}

}  // namespace

std::string common_source(Element element) {
  std::string cases;
  for (std::size_t op = 1; op < kOpTexts.size(); ++op) {
    const bool takes_two = is_binary(static_cast<Op>(op));
    cases += fmt::format(" case {}: {}a = {}; break;", op,
                         takes_two ? "b = a; a = stack[--depth]; " : "", kOpTexts[op]);
  }
  return fmt::format("{}#define CASES{}\n{}{}{}{}", type_source(element), cases, kernels::mat_map,
                     kernels::mat_fold, fmt::format("{}{}", kernels::philox, kernels::mat_uniform),
                     product_source(element, 64));
}

std::string wide_product_source() {
  return type_source(Element::float32) + product_source(Element::float32, 128);
}

std::string print_steps(const ElementPass& pass) {
  // As in the interpreter, the top of the stack is `a`.
  std::string text;
  int depth = 0;
  int loaded = 0;
  for (const Op op : pass.steps) {
    if (op == Op::load) {
      const Strided& x = pass.operands[loaded];
      const char* kind = x.data != nullptr ? "STORED" : x.is_constant() ? "CONSTANT" : "RAMP";
      text += fmt::format(" stack[{}] = a; a = {}({});", depth++, kind, loaded++);
    } else {
      if (is_binary(op)) text += fmt::format(" b = a; a = stack[{}];", --depth);
      text += fmt::format(" a = {};", kOpTexts[static_cast<int>(op)]);
    }
  }
  return text;
}

std::string printed_source(Element element, const std::string& statements) {
  return fmt::format("{}#define STEPS{}\n{}", type_source(element), statements, kernels::mat_map);
}

}  // namespace shoal::detail
