#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {

Array product(const Array& a, const Array& b) {
  const Index depth = a->cols();
  if (depth != b->rows()) {
    fail_usage("* needs as many columns on its left as rows on its right, not {} and {}{}",
               describe(a->size), describe(b->size),
               a->size == b->size ? "; % multiplies element by element" : "");
  }
  require_one_device("*", *a, *b);

  // Long sums go by halves, so that they do not stall in float32.
  constexpr Index kLongestSum = 1 << 16;
  if (depth > kLongestSum) {
    const auto part = [&](Index first, Index last) {
      return product(range(a, 1, first, last), range(b, 0, first, last));
    };
    const Index half = round_up(depth / 2, 256);
    Array result = part(0, half - 1);
    write(result, map(Op::add, result, part(half, depth - 1)));
    return result;
  }

  Array result = allocate(*a->backend, {a->rows(), b->cols()});
  if (result->count() == 0 || depth == 0) {
    write(result, fill::zeros);
  } else {
    const Array left = stored(a);
    const Array right = stored(b);
    a->backend->multiply(
        {a->rows(), b->cols(), depth, left->place(), right->place(), result->place()});
  }
  return result;
}

}  // namespace shoal::detail
