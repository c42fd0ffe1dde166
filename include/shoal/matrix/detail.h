// What the inline code of Mat and Cube calls in the library. It is not for direct use.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "shoal/matrix/fill.h"

namespace shoal::detail {

struct Expression;
/// Stored elements, or a way to work them out. It keeps alive the memory that it reads.
using Array = std::shared_ptr<const Expression>;

// Programs hold the numbers of these enumerators, so new ones go at the end.
enum class Element { float32, float64 };
// clang-format off
enum class Op : std::uint8_t {
  load, add, subtract, multiply, divide, min, max, pow, less, less_equal, greater, greater_equal,
  equal, not_equal, negate, abs, sign, square, sqrt, floor, ceil, round, trunc, exp, exp2, expm1,
  log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf
};
// clang-format on
enum class Statistic { sum, prod, min, max, mean, index_min, index_max, var, population_var };

/// A cube is held as a matrix with its slices side by side.
struct Size {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t slices = 1;
  bool is_cube = false;

  bool operator==(const Size&) const = default;
};

struct Layout {
  Size size;
  std::int64_t count = 0;
  void* host = nullptr;  ///< Null unless the elements are stored on the CPU.
  std::int64_t row_step = 0;
  std::int64_t col_step = 0;
  bool is_packed = false;
};

SHOAL_API Layout layout_of(const Array& x) noexcept;
SHOAL_API std::string device_of(const Array& x);

// Memory.
SHOAL_API Array nothing(Element element, bool is_cube) noexcept;
SHOAL_API Array create(Element element, const Size& size, Fill fill, std::string_view device);
SHOAL_API Array borrow(Element element, const Size& size, void* memory, bool strict);
SHOAL_API Array copy(const Array& x);
SHOAL_API Array copy_to(const Array& x, std::string_view device);
SHOAL_API void write(const Array& view, const Array& value);
SHOAL_API void write(const Array& view, Fill fill);
/// These three return what `owner` becomes. `take` may keep the memory of `value`, another owner.
SHOAL_API Array assign(const Array& owner, const Array& value);
SHOAL_API Array take(const Array& owner, const Array& value);
SHOAL_API Array set_size(const Array& owner, const Size& size);

// Single elements, where Layout::host does not reach them.
SHOAL_API double element(const Array& x, std::int64_t row, std::int64_t col, std::int64_t slice);
SHOAL_API double as_scalar(const Array& x);
SHOAL_API void require_host(const Array& x);
[[noreturn]] SHOAL_API void refuse_index(const Array& x, std::int64_t index);
[[noreturn]] SHOAL_API void refuse_index(const Array& x, std::int64_t row, std::int64_t col,
                                         std::int64_t slice);

// These read their arguments only when the result is used.
SHOAL_API Array range(const Array& x, int dim, std::int64_t first, std::int64_t last);
SHOAL_API Array slice(const Array& x, std::int64_t index);
SHOAL_API Array diagonal(const Array& x, std::int64_t k);
SHOAL_API Array transpose(const Array& x);
SHOAL_API Array constant(const Array& like, double value);
/// `vector` as each column (dim 0) or row (dim 1) of a matrix of the size of `like`.
SHOAL_API Array spread(const Array& like, const Array& vector, int dim);
SHOAL_API Array map(Op op, const Array& x);
SHOAL_API Array map(Op op, const Array& a, const Array& b);
SHOAL_API Array clamp(const Array& x, double low, double high);
SHOAL_API Array reshape(const Array& x, const Size& size);
SHOAL_API Array repeat(const Array& x, std::int64_t down, std::int64_t across);

// These return new owners.
SHOAL_API Array resize(const Array& x, const Size& size);
SHOAL_API Array join(std::initializer_list<Array> parts, int dim);
SHOAL_API Array product(const Array& a, const Array& b);
SHOAL_API Array reduce(Statistic statistic, const Array& x, std::int64_t dim);

/// Takes sum, min, max, index_min and index_max.
SHOAL_API double reduce_all(Statistic statistic, const Array& x);
SHOAL_API Statistic variance_of_kind(std::int64_t norm_type);
SHOAL_API double dot(const Array& a, const Array& b);
SHOAL_API double norm(const Array& x, std::string_view kind);

/// To standard output if `out` is null.
SHOAL_API void print(const Array& x, std::ostream* out, std::string_view header);

}  // namespace shoal::detail
