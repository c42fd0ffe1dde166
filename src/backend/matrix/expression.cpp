// Builds expressions. Nothing here touches an element, unless an expression outgrows one pass.

#include "backend/matrix/expression.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

/// By Op.
constexpr const char* kBinaryNames[]{"",    "+", "-",  "%", "/",  "min", "max",
                                     "pow", "<", "<=", ">", ">=", "==",  "!="};

}  // namespace

std::string describe(const Size& size) {
  if (size.is_cube) return fmt::format("{}x{}x{}", size.rows, size.cols, size.slices);
  return fmt::format("{}x{}", size.rows, size.cols);
}

void require_possible(const Size& size) {
  if (std::min({size.rows, size.cols, size.slices}) < 0)
    fail_usage("the size {} has a negative dimension", describe(size));
  // Any two sides of an empty cube are multiplied too.
  double most = 1;
  for (const Index side : {size.rows, size.cols, size.slices})
    most *= static_cast<double>(std::max<Index>(side, 1));
  if (most > 0x1p56) fail_usage("{} elements cannot fit in memory", describe(size));
}

void refuse_devices(std::string_view what, const Backend& a, const Backend& b) {
  fail_usage("{} needs operands on one device, not {} and {}; move an operand with .to(\"{}\")",
             what, a.device(), b.device(), a.device());
}

void refuse_range(Size size, int dim, Index first, Index last) {
  const char* noun = std::array{"row", "column", "slice"}[dim];
  if (first == last) fail_usage("there is no {} {} in {}", noun, first, describe(size));
  fail_usage("there are no {}s {} to {} in {}; a range includes both its ends", noun, first, last,
             describe(size));
}

void refuse_operands(Op op, Size a, const Backend* of_a, Size b, const Backend* of_b) {
  const char* name = kBinaryNames[static_cast<int>(op)];
  if (a == b) refuse_devices(name, *of_a, *of_b);
  fail_usage("{} needs operands of one size, not {} and {}", name, describe(a), describe(b));
}

void refuse_spread(int dim, Size whole, const Backend* of_whole, Size vector,
                   const Backend* of_vector) {
  const char* name = dim == 0 ? "each_col" : "each_row";
  const Size wanted = dim == 0 ? Size{whole.rows, 1} : Size{1, whole.cols};
  if (vector == wanted) refuse_devices(name, *of_whole, *of_vector);
  fail_usage("{} of {} needs a vector of {}, not {}", name, describe(whole), describe(wanted),
             describe(vector));
}

Array constant(const Array& like, double value) {
  return leaf(*like.backend, like.size, {nullptr, 0, 0, value});
}

Array ramp(const Array& like, Index row_step, Index col_step) {
  return leaf(*like.backend, like.size, {nullptr, row_step, col_step});
}

Array block(const Array& x, Index row, Index col, const Size& size) {
  return block(Input<>{x}, x.backend->width(), row, col, size);
}

Array range(const Array& x, int dim, Index first, Index last) {
  Size size = x.size;
  along(size, dim) = range_length(x.size, dim, first, last);
  return block(x, dim == 0 ? first : 0, dim == 0 ? 0 : dim == 1 ? first : first * size.cols, size);
}

Array end_of(const Array& x, Shape shape, Index count, bool is_tail) {
  if (count < 0 || count > x.count())
    fail_usage("{} has no {} of {} elements", describe(x.size), is_tail ? "tail" : "head", count);
  const Index first = is_tail && count > 0 ? x.count() - count : 0;
  return shape == Shape::column ? block(x, first, 0, {count, 1}) : block(x, 0, first, {1, count});
}

Array slice(const Array& x, Index index) {
  range_length(x.size, 2, index, index);
  return block(x, 0, index * x.size.cols, {x.size.rows, x.size.cols});
}

Array diagonal(const Array& x, Index k) {
  if (k != 0 && (k <= -x.rows() || k >= x.cols()))
    fail_usage("there is no diagonal {} in {}", k, describe(x.size));
  const Index row = std::max<Index>(-k, 0);
  const Index col = std::max<Index>(k, 0);
  return moved(Input<>{x}, {std::min(x.rows() - row, x.cols() - col), 1}, [&](const Strided& at) {
    Strided line = at.from(row, col, x.backend->width());
    line.row_step += std::exchange(line.col_step, 0);
    return line;
  });
}

Array transpose(const Array& x) {
  return transposed(Input<>{x});
}

Array spread(const Array& like, const Array& vector, int dim) {
  return repeated(Input<>{like}, Input<>{vector}, dim);
}

Array map(Op op, const Array& x) {
  if (!fits_one_pass(Input<>{x})) return map(op, copy(x));
  return fused(op, Input<>{x}, Input<>{x});
}

Array map(Op op, const Array& a, const Array& b) {
  if (a.size != b.size || a.backend != b.backend)
    refuse_operands(op, a.size, a.backend, b.size, b.backend);
  if (fits_one_pass(Input<>{b}, Input<>{a})) return fused(op, Input<>{a}, Input<>{a}, Input<>{b});
  const bool is_a_the_cause = a.n_steps >= b.n_steps && fits_one_pass(Input<>{b});
  return is_a_the_cause ? map(op, copy(a), b) : map(op, a, copy(b));
}

Array map(Op op, double a, const Array& b) {
  if (!fits_one_pass(Input<>{b}, ScalarInput{a})) return map(op, a, copy(b));
  return fused(op, Input<>{b}, ScalarInput{a}, Input<>{b});
}

Array map(Op op, const Array& a, double b) {
  if (!fits_one_pass(ScalarInput{b}, Input<>{a})) return map(op, copy(a), b);
  return fused(op, Input<>{a}, Input<>{a}, ScalarInput{b});
}

Array clamp(const Array& x, double low, double high) {
  if (!(low <= high)) fail_usage("clamp needs its lower limit first, not {} and {}", low, high);
  return map(Op::min, map(Op::max, x, low), high);
}

}  // namespace shoal::detail
