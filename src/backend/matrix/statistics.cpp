// Every reduction, from the four folds that a device has.

#include <algorithm>
#include <cmath>

#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

/// A float holds every whole number up to this.
constexpr Index kExactInFloat = 1 << 24;

/// `x` is a matrix, and not empty.
Array folded(Fold fold, const Array& x, ReduceTo to, double divisor = 1) {
  Array result = allocate(
      *x.backend, {to == ReduceTo::rows ? x.rows() : 1, to == ReduceTo::columns ? x.cols() : 1});
  x.backend->fold(fold, x, to, divisor, result.place().data);
  return result;
}

ReduceTo leave_of(Index dim) {
  return dim == 0 ? ReduceTo::columns : ReduceTo::rows;
}

/// The first index along `dim` at which `x` equals `wanted`, or at least its length.
Array first_equal(const Array& x, const Array& wanted, int dim) {
  const Array length = constant(x, static_cast<double>(along(x.size, dim)));
  const Array penalty = map(Op::multiply, map(Op::not_equal, x, wanted), length);
  return folded(Fold::min, map(Op::add, penalty, ramp(x, 1 - dim, dim)), leave_of(dim));
}

[[gnu::noinline]] Array index_of(Fold fold, const Array& x, int dim) {
  const Index length = along(x.size, dim);
  if (x.backend->element() == Element::float32 && length > kExactInFloat) {
    fail_usage("a float cannot hold an index up to {}; use a view's own index_min() or index_max()",
               length);
  }
  Array found = first_equal(x, spread(x, folded(fold, x, leave_of(dim)), dim == 0 ? 1 : 0), dim);
  // Where all are NaN it is 0.
  const Array inside = map(Op::less, found, constant(found, static_cast<double>(length)));
  write(found, map(Op::multiply, found, inside));
  return found;
}

[[gnu::noinline]] Array variance(const Array& x, int dim, Index divisor) {
  const Array means = folded(Fold::sum, x, leave_of(dim), static_cast<double>(along(x.size, dim)));
  const Array errors = map(Op::subtract, x, spread(x, means, dim == 0 ? 1 : 0));
  return folded(Fold::sum, map(Op::square, errors), leave_of(dim), static_cast<double>(divisor));
}

Array reduce_matrix(Statistic statistic, const Array& x, int dim) {
  const Index length = along(x.size, dim);
  switch (statistic) {
    case Statistic::sum:
      return folded(Fold::sum, x, leave_of(dim));
    case Statistic::prod:
      return folded(Fold::prod, x, leave_of(dim));
    case Statistic::min:
      return folded(Fold::min, x, leave_of(dim));
    case Statistic::max:
      return folded(Fold::max, x, leave_of(dim));
    case Statistic::mean:
      return folded(Fold::sum, x, leave_of(dim), static_cast<double>(length));
    case Statistic::index_min:
      return index_of(Fold::min, stored(x), dim);
    case Statistic::index_max:
      return index_of(Fold::max, stored(x), dim);
    case Statistic::var:
      return variance(stored(x), dim, std::max<Index>(length - 1, 1));
    case Statistic::population_var:
      break;
  }
  return variance(stored(x), dim, length);
}

Array as_column(const Array& x) {
  if (x.cols() == 1) return block(x, 0, 0, {x.rows(), 1});
  return x.rows() == 1 ? transpose(x) : reshape(x, {x.count(), 1});
}

double fold_all(Fold fold, const Array& x) {
  return x.backend->fold_all(fold, x, 1);
}

Index index_in_all(Fold fold, const Array& x) {
  const Array column = stored(as_column(x));
  const double best = fold_all(fold, column);
  for (Index first = 0; first < x.count(); first += kExactInFloat) {
    const Array part = block(column, first, 0, {std::min(kExactInFloat, x.count() - first), 1});
    const auto found = static_cast<Index>(as_scalar(first_equal(part, constant(part, best), 0)));
    if (found < part.rows()) return first + found;
  }
  return 0;
}

double euclidean(const Array& x) {
  const auto plain = [](const Array& y) {
    return std::sqrt(fold_all(Fold::sum, map(Op::square, y)));
  };
  const double length = plain(x);
  if (std::isnan(length) || has_safe_squares(length, x.backend->element())) return length;
  // The squares were out of range.
  const double largest = fold_all(Fold::max, map(Op::abs, x));
  if (largest == 0 || std::isinf(largest)) return largest;
  return largest * plain(map(Op::divide, x, constant(x, largest)));
}

/// Of a cube, or of nothing, or along a dim that is not there.
[[gnu::noinline]] Array reduce_other(Statistic statistic, const Array& x, Index dim) {
  const Size& whole = x.size;
  if (dim < 0 || dim > (whole.is_cube ? 2 : 1)) {
    fail_usage("{} has no dim {}; it has {}", describe(whole), dim,
               whole.is_cube ? "0, 1 and 2" : "0 and 1");
  }
  const bool has_identity = statistic == Statistic::sum || statistic == Statistic::prod;
  Size size = whole;
  along(size, dim) = along(whole, dim) > 0 || has_identity ? 1 : 0;
  if (x.count() == 0) {
    Array result = allocate(*x.backend, size);
    write(result, statistic == Statistic::prod ? fill::ones : fill::zeros);
    return result;
  }

  if (dim == 0)
    return relabel(reduce_matrix(statistic, block(x, 0, 0, {x.rows(), x.cols()}), 0), size);
  if (dim == 2) {
    const Array slices = reshape(x, {whole.rows * whole.cols, whole.slices});
    return relabel(reduce_matrix(statistic, slices, 1), size);
  }
  // In the transpose, each row of each slice is a run.
  const Array runs = reshape(transpose(x), {whole.cols, whole.slices * whole.rows});
  const Array totals = relabel(reduce_matrix(statistic, runs, 0), {whole.slices, whole.rows});
  return reshape(copy(transpose(totals)), size);
}

}  // namespace

Array reduce(Statistic statistic, const Array& x, Index dim) {
  if (x.size.is_cube || x.count() == 0 || (dim != 0 && dim != 1))
    return reduce_other(statistic, x, dim);
  return reduce_matrix(statistic, x, static_cast<int>(dim));
}

double reduce_all(Statistic statistic, const Array& x) {
  if (statistic == Statistic::sum) return x.count() > 0 ? fold_all(Fold::sum, x) : 0;
  if (x.count() == 0) fail_usage("{} has no least or greatest element", describe(x.size));
  const bool is_least = statistic == Statistic::min || statistic == Statistic::index_min;
  const Fold fold = is_least ? Fold::min : Fold::max;
  if (statistic == Statistic::min || statistic == Statistic::max) return fold_all(fold, x);
  return static_cast<double>(index_in_all(fold, x));
}

double reduce_vector(Statistic statistic, const Array& x) {
  const auto count = static_cast<double>(x.count());
  if (statistic == Statistic::prod) return x.count() > 0 ? fold_all(Fold::prod, x) : 1;
  const bool is_variance = statistic == Statistic::var || statistic == Statistic::population_var;
  if (statistic != Statistic::mean && !is_variance) return reduce_all(statistic, x);
  if (x.count() == 0)
    fail_usage("{} has no {}", describe(x.size), is_variance ? "variance" : "mean");
  const double mean = x.backend->fold_all(Fold::sum, x, count);
  if (!is_variance) return mean;
  const Array squares = map(Op::square, map(Op::subtract, x, mean));
  return x.backend->fold_all(Fold::sum, squares,
                             statistic == Statistic::var ? std::max(count - 1, 1.0) : count);
}

Statistic variance_of_kind(Index norm_type) {
  if (norm_type != 0 && norm_type != 1)
    fail_usage("norm_type must be 0 to divide by n - 1, or 1 to divide by n; not {}", norm_type);
  return norm_type == 0 ? Statistic::var : Statistic::population_var;
}

double dot(const Array& a, const Array& b) {
  if (a.count() != b.count()) {
    fail_usage("dot needs the same number of elements, not {} and {}", describe(a.size),
               describe(b.size));
  }
  require_one_device("dot", a, b);
  if (a.size != b.size) return dot(as_column(a), as_column(b));
  return reduce_all(Statistic::sum, map(Op::multiply, a, b));
}

double norm(const Array& x, std::string_view kind) {
  const bool is_vector = x.rows() <= 1 || x.cols() <= 1;
  if (kind != "fro" && kind != "inf" && kind != "1" && !(kind == "2" && is_vector)) {
    fail_usage(R"(there is no norm {} of {}; use "fro", "inf", 1, or for a vector 2)", kind,
               describe(x.size));
  }
  if (x.count() == 0) return 0;
  if (kind == "fro" || kind == "2") return euclidean(x);
  const Array sizes = map(Op::abs, x);
  // The greatest would pass over a NaN.
  const double total = fold_all(Fold::sum, sizes);
  if (std::isnan(total) || (is_vector && kind == "1")) return total;
  if (is_vector) return fold_all(Fold::max, sizes);
  return fold_all(Fold::max, folded(Fold::sum, sizes, leave_of(kind == "1" ? 0 : 1)));
}

double norm(const Array& x, int p) {
  return norm(x, std::to_string(p));
}

}  // namespace shoal::detail
