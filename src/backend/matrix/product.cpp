#include <utility>

#include "backend/matrix/storage.h"
#include "backend/matrix/tiny_kernels.h"
#include "base/fail.h"

namespace shoal::detail {

namespace {

/// Long sums go by halves, so that they do not stall in float32.
constexpr Index kLongestSum = 1 << 16;

/// For operands that the kernels cannot take as they are.
[[gnu::noinline]] Array product_in_steps(const Array& a, const Array& b) {
  const Index depth = a.cols();
  if (depth != b.rows()) {
    fail_usage("* needs as many columns on its left as rows on its right, not {} and {}{}",
               describe(a.size), describe(b.size),
               a.size == b.size ? "; % multiplies element by element" : "");
  }
  require_one_device("*", a, b);

  if (a.count() == 0 || b.count() == 0) {
    Array result = allocate(*a.backend, {a.rows(), b.cols()});
    write(result, fill::zeros);
    return result;
  }
  if (depth <= kLongestSum) return product(stored(a), stored(b));

  const auto part = [&](Index first, Index last) {
    return product(range(a, 1, first, last), range(b, 0, first, last));
  };
  const Index half = round_up(depth / 2, 256);
  Array result = part(0, half - 1);
  write(result, map(Op::add, result, part(half, depth - 1)));
  return result;
}

/// Takes the memory of a new owner.
Allocation elements_of(Array&& owner) {
  const Allocation made{owner.place().data, owner.operands[0].memory};
  owner.forget();
  return made;
}

[[gnu::noinline]] Allocation multiply_on_backend(const Array& a, const Array& b) {
  const bool is_ready = a.size.cols == b.size.rows && a.backend == b.backend && a.count() > 0 &&
                        b.count() > 0 && a.size.cols <= kLongestSum && a.is_stored() &&
                        b.is_stored();
  if (!is_ready) return elements_of(product_in_steps(a, b));
  Array result = allocate(*a.backend, {a.size.rows, b.size.cols});
  a.backend->multiply({a.size.rows,
                       b.size.cols,
                       a.size.cols,
                       a.place(),
                       b.place(),
                       {result.place().data, 1, a.size.rows}});
  return elements_of(std::move(result));
}

}  // namespace

Allocation multiply(const Array& a, const Array& b) {
  const Index rows = a.size.rows;
  const Index depth = a.size.cols;
  const Index cols = b.size.cols;
  if (a.host == nullptr || b.host == nullptr || depth != b.size.rows ||
      !are_tiny(rows, depth, cols))
    return multiply_on_backend(a, b);
  const Allocation made = a.backend->allocate(rows * cols);
  if (a.backend->element() == Element::float32) {
    multiply_tiny(rows, depth, cols, a.place(), b.place(), static_cast<float*>(made.data));
  } else {
    multiply_tiny(rows, depth, cols, a.place(), b.place(), static_cast<double*>(made.data));
  }
  return made;
}

}  // namespace shoal::detail
