// What the inline code of Mat and Cube calls in the library. It is not for direct use.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>

#include "shoal/matrix/array.h"
#include "shoal/matrix/fill.h"

namespace shoal::detail {

// Programs hold the numbers of these enumerators, so new ones go at the end.
enum class Statistic { sum, prod, min, max, mean, index_min, index_max, var, population_var };
/// What a type promises about its size.
enum class Shape : std::uint8_t { any, column, row };

SHOAL_API const Backend& cpu_backend(Element element) noexcept;
SHOAL_API std::string device_of(const Array& x);

// Memory.
SHOAL_API Array create(Element element, const Size& size, Fill fill, std::string_view device);
SHOAL_API Array borrow(Element element, const Size& size, void* memory, bool strict);
/// For packed elements. It is null if there are none, and has one use, which is the caller's.
struct Allocation {
  void* data;
  Memory* memory;
};
SHOAL_API Allocation allocate_elements(const Backend& backend, std::int64_t count);
SHOAL_API Array copy(const Array& x);
/// `x` if it is stored, else a copy.
SHOAL_API Array stored(const Array& x);
SHOAL_API Array copy_to(const Array& x, std::string_view device);
SHOAL_API void write(const Array& view, const Array& value);
SHOAL_API void write(const Array& view, Fill fill);
/// `size` if it has that shape. For a vector, 0 x 0 becomes the empty vector and the rest throw.
SHOAL_API Size fitted(const Size& size, Shape shape);
/// These change an owner that must keep `shape`. `take` may move from `value`, another owner.
SHOAL_API void assign(Array& owner, const Array& value, Shape shape = Shape::any);
SHOAL_API void take(Array& owner, Array& value, Shape shape = Shape::any);
SHOAL_API void set_size(Array& owner, const Size& size, Shape shape = Shape::any);

// Single elements, where Array::host does not reach them.
SHOAL_API double element(const Array& x, std::int64_t row, std::int64_t col, std::int64_t slice);
SHOAL_API double as_scalar(const Array& x);
SHOAL_API void require_host(const Array& x);
[[noreturn, gnu::cold]] SHOAL_API void refuse_index(const Array& x, std::int64_t index);
[[noreturn, gnu::cold]] SHOAL_API void refuse_index(const Array& x, std::int64_t row,
                                                    std::int64_t col, std::int64_t slice);

// The errors of build.h.
[[noreturn, gnu::cold]] SHOAL_API void refuse_range(Size size, int dim, std::int64_t first,
                                                    std::int64_t last);
[[noreturn, gnu::cold]] SHOAL_API void refuse_operands(Op op, Size a, const Backend* of_a, Size b,
                                                       const Backend* of_b);
[[noreturn, gnu::cold]] SHOAL_API void refuse_spread(int dim, Size whole, const Backend* of_whole,
                                                     Size vector, const Backend* of_vector);

// These read their arguments only when the result is used.
SHOAL_API Array range(const Array& x, int dim, std::int64_t first, std::int64_t last);
SHOAL_API Array slice(const Array& x, std::int64_t index);
SHOAL_API Array diagonal(const Array& x, std::int64_t k);
/// The first or the last `count` elements of a vector of that shape.
SHOAL_API Array end_of(const Array& x, Shape shape, std::int64_t count, bool is_tail);
/// These work out an operand first if the whole would outgrow one pass.
SHOAL_API Array map(Op op, const Array& x);
SHOAL_API Array map(Op op, const Array& a, const Array& b);
SHOAL_API Array map(Op op, double a, const Array& b);
SHOAL_API Array map(Op op, const Array& a, double b);
SHOAL_API Array clamp(const Array& x, double low, double high);
SHOAL_API Array reshape(const Array& x, const Size& size);
SHOAL_API Array repeat(const Array& x, std::int64_t down, std::int64_t across);

// These return new owners.
SHOAL_API Array resize(const Array& x, const Size& size);
SHOAL_API Array join(std::initializer_list<Array> parts, int dim);
SHOAL_API Array reduce(Statistic statistic, const Array& x, std::int64_t dim);
SHOAL_API Array solve(const Array& a, const Array& b);

/// The elements of the matrix product.
SHOAL_API Allocation multiply(const Array& a, const Array& b);

/// A shorter sum on the CPU is added up one element after another.
inline constexpr std::int64_t kShortestSplitSum = 24;
SHOAL_API double sum_of(const float* values, std::int64_t count);
SHOAL_API double sum_of(const double* values, std::int64_t count);
/// Takes sum, min, max, index_min and index_max.
SHOAL_API double reduce_all(Statistic statistic, const Array& x);
/// Takes any statistic, of a column or a row.
SHOAL_API double reduce_vector(Statistic statistic, const Array& x);
SHOAL_API Statistic variance_of_kind(std::int64_t norm_type);
SHOAL_API double dot(const Array& a, const Array& b);
/// Whether a Euclidean length came from squares that neither overflowed nor vanished.
constexpr bool has_safe_squares(double length, Element element) {
  return length > (element == Element::float32 ? 1e-12 : 1e-140) && length < 1e300;
}
SHOAL_API double norm(const Array& x, std::string_view kind);
SHOAL_API double norm(const Array& x, int p);

/// To standard output if `out` is null.
SHOAL_API void print(const Array& x, std::ostream* out, std::string_view header);

}  // namespace shoal::detail
