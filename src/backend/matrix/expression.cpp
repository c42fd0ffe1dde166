// Builds expressions. Nothing here touches an element, unless an expression outgrows one pass.

#include "backend/matrix/expression.h"

#include <algorithm>

#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

/// By Op.
constexpr const char* kBinaryNames[]{"",    "+", "-",  "%", "/",  "min", "max",
                                     "pow", "<", "<=", ">", ">=", "==",  "!="};

/// `x` at another size, with each operand put through `move`.
template <class Move>
Array moved(const Array& x, const Size& size, const Move& move) {
  auto result = std::make_shared<Expression>(*x);
  result->size = size;
  for (Operand& operand : result->operands) operand.place = move(operand.place);
  return result;
}

}  // namespace

ElementPass Expression::pass() const {
  ElementPass pass{rows(), cols(), std::span(steps).first(n_steps)};
  for (const Operand& operand : operands) pass.operands[pass.n_operands++] = operand.place;
  return pass;
}

Index& along(Size& size, Index dim) {
  return dim == 0 ? size.rows : dim == 1 ? size.cols : size.slices;
}

Index along(const Size& size, Index dim) {
  Size own = size;
  return along(own, dim);
}

std::string describe(const Size& size) {
  if (size.is_cube) return fmt::format("{}x{}x{}", size.rows, size.cols, size.slices);
  return fmt::format("{}x{}", size.rows, size.cols);
}

Index checked_count(const Size& size) {
  if (std::min({size.rows, size.cols, size.slices}) < 0)
    fail_usage("the size {} has a negative dimension", describe(size));
  // Any two sides of an empty cube are multiplied too.
  double most = 1;
  for (const Index side : {size.rows, size.cols, size.slices})
    most *= static_cast<double>(std::max<Index>(side, 1));
  if (most > 0x1p56) fail_usage("{} elements cannot fit in memory", describe(size));
  return size.rows * size.cols * size.slices;
}

void require_one_device(std::string_view what, const Expression& a, const Expression& b) {
  if (a.backend == b.backend) return;
  fail_usage("{} needs operands on one device, not {} and {}; move an operand with .to(\"{}\")",
             what, a.backend->device(), b.backend->device(), a.backend->device());
}

Array leaf(const Backend& backend, const Size& size, Operand operand, Ownership ownership) {
  auto result = std::make_shared<Expression>();
  result->backend = &backend;
  result->size = size;
  result->operands.push_back(std::move(operand));
  result->ownership = ownership;
  return result;
}

Array constant(const Array& like, double value) {
  return leaf(*like->backend, like->size, {{.value = value}});
}

Array ramp(const Array& like, Index row_step, Index col_step) {
  return leaf(*like->backend, like->size, {{nullptr, row_step, col_step}});
}

Array block(const Array& x, Index row, Index col, const Size& size) {
  return moved(x, size, [&](const Strided& at) { return at.from(row, col, x->backend->width()); });
}

Array range(const Array& x, int dim, Index first, Index last) {
  if (first < 0 || first > last || last >= along(x->size, dim)) {
    const char* noun = std::array{"row", "column", "slice"}[dim];
    if (first == last) fail_usage("there is no {} {} in {}", noun, first, describe(x->size));
    fail_usage("there are no {}s {} to {} in {}; a range includes both its ends", noun, first, last,
               describe(x->size));
  }
  Size size = x->size;
  along(size, dim) = last - first + 1;
  return block(x, dim == 0 ? first : 0, dim == 0 ? 0 : dim == 1 ? first : first * size.cols, size);
}

Array slice(const Array& x, Index index) {
  return block(range(x, 2, index, index), 0, 0, {x->size.rows, x->size.cols});
}

Array diagonal(const Array& x, Index k) {
  if (k != 0 && (k <= -x->rows() || k >= x->cols()))
    fail_usage("there is no diagonal {} in {}", k, describe(x->size));
  const Index row = std::max<Index>(-k, 0);
  const Index col = std::max<Index>(k, 0);
  return moved(x, {std::min(x->rows() - row, x->cols() - col), 1}, [&](const Strided& at) {
    Strided line = at.from(row, col, x->backend->width());
    line.row_step += std::exchange(line.col_step, 0);
    return line;
  });
}

Array transpose(const Array& x) {
  return moved(x, {x->cols(), x->rows()}, [](const Strided& at) { return at.transposed(); });
}

Array spread(const Array& like, const Array& vector, int dim) {
  const char* name = dim == 0 ? "each_col" : "each_row";
  const Size wanted = dim == 0 ? Size{like->rows(), 1} : Size{1, like->cols()};
  if (vector->size != wanted) {
    fail_usage("{} of {} needs a vector of {}, not {}", name, describe(like->size),
               describe(wanted), describe(vector->size));
  }
  require_one_device(name, *like, *vector);
  // Otherwise its arithmetic would be repeated too.
  return moved(stored(vector), like->size, [&](Strided at) {
    (dim == 0 ? at.col_step : at.row_step) = 0;
    return at;
  });
}

Array map(Op op, const Array& x) {
  auto result = std::make_shared<Expression>(x->n_steps < kMostSteps ? *x : *copy(x));
  result->steps[result->n_steps++] = op;
  return result;
}

Array map(Op op, const Array& a, const Array& b) {
  const char* name = kBinaryNames[static_cast<int>(op)];
  if (a->size != b->size) {
    fail_usage("{} needs operands of one size, not {} and {}", name, describe(a->size),
               describe(b->size));
  }
  require_one_device(name, *a, *b);
  if (op == Op::pow && b->n_steps == 1 && b->place().is_constant() && b->place().value == 2)
    return map(Op::square, a);
  const std::size_t operands = a->operands.size() + b->operands.size();
  if (operands > kMostOperands || a->n_steps + b->n_steps >= kMostSteps)
    return a->n_steps >= b->n_steps ? map(op, copy(a), b) : map(op, a, copy(b));

  auto result = std::make_shared<Expression>();
  result->backend = a->backend;
  result->size = a->size;
  result->operands.reserve(operands);
  result->n_steps = 0;
  for (const Expression* part : {a.get(), b.get()}) {
    result->operands.insert(result->operands.end(), part->operands.begin(), part->operands.end());
    std::copy_n(part->steps.begin(), part->n_steps, result->steps.begin() + result->n_steps);
    result->n_steps += part->n_steps;
  }
  result->steps[result->n_steps++] = op;
  return result;
}

Array clamp(const Array& x, double low, double high) {
  if (!(low <= high)) fail_usage("clamp needs its lower limit first, not {} and {}", low, high);
  return map(Op::min, map(Op::max, x, constant(x, low)), constant(x, high));
}

}  // namespace shoal::detail
