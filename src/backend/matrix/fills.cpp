#include <atomic>
#include <numbers>

#include "backend/matrix/storage.h"
#include "base/fail.h"
#include "base/random.h"

namespace shoal {
namespace {

std::atomic<std::uint64_t> fill_seed{0};
std::atomic<Index> fills_drawn{0};

}  // namespace

void set_seed(std::uint64_t seed) {
  fill_seed = seed;
  fills_drawn = 0;
}

namespace detail {
namespace {

Array drawn_into(const Array& packed) {
  packed.backend->uniform(member_seed(fill_seed, fills_drawn++), packed.count(),
                          packed.place().data);
  return packed;
}

Array uniform_like(const Array& x) {
  return drawn_into(allocate(*x.backend, x.size));
}

/// By Box and Muller's method.
Array normal_like(const Array& x) {
  const auto times = [&](double by, const Array& y) {
    return map(Op::multiply, constant(x, by), y);
  };
  const Array radius = map(Op::sqrt, times(-2, map(Op::log, uniform_like(x))));
  return map(Op::multiply, radius, map(Op::cos, times(2 * std::numbers::pi, uniform_like(x))));
}

}  // namespace

void write(const Array& view, Fill fill) {
  if (fill.kind == Fill::Kind::eye && view.size.is_cube)
    fail_usage("fill::eye is for a matrix; call eye() on each slice of a cube");
  if (view.count() == 0) return;
  switch (fill.kind) {
    case Fill::Kind::none:
      return;
    case Fill::Kind::value:
      return write_apart(view, constant(view, fill.value));
    case Fill::Kind::eye:
      return write(view, map(Op::equal, ramp(view, 1, -1), constant(view, 0)));
    case Fill::Kind::randu:
      return write(view, view.is_packed() ? drawn_into(view) : uniform_like(view));
    case Fill::Kind::randn:
      return write(view, normal_like(view));
  }
}

}  // namespace detail
}  // namespace shoal
