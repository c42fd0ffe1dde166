#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "shoal/matrix/detail.h"

namespace shoal::detail {

template <class T>
inline constexpr Element kElement = std::is_same_v<T, float> ? Element::float32 : Element::float64;

/// The way between the public types and the arrays that they hold.
struct Access {
  template <class Typed>
  static const Array& array(const Typed& x) {
    return x.array_;
  }
  template <class Typed>
  static Typed wrap(Array array) {
    return Typed(std::move(array));
  }
};

/// What every matrix, cube, view and expression has.
template <class T>
class Dense {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "the elements of a Mat or Cube are float or double");

 public:
  using elem_type = T;

  const std::int64_t& n_rows = layout_.size.rows;
  const std::int64_t& n_cols = layout_.size.cols;
  const std::int64_t& n_elem = layout_.count;

  Dense& operator=(const Dense&) = delete;

  /// As --device takes it: "cpu", "cuda:0", "opencl:1".
  [[nodiscard]] std::string device() const { return device_of(array_); }
  [[nodiscard]] bool is_empty() const { return n_elem == 0; }

  /// The element at that place in column-major order. Only on the CPU.
  T operator()(std::int64_t index) const {
    if (!within(index, n_elem)) refuse_index(array_, index);
    if (layout_.is_packed && host() != nullptr) return host()[index];
    return read(index % n_rows, index / n_rows % n_cols, index / n_rows / n_cols);
  }
  T operator[](std::int64_t index) const { return (*this)(index); }

  // These wait for a GPU, and fetch one number from it. The first four pass over NaN.
  [[nodiscard]] T min() const { return static_cast<T>(reduce_all(Statistic::min, array_)); }
  [[nodiscard]] T max() const { return static_cast<T>(reduce_all(Statistic::max, array_)); }
  [[nodiscard]] std::int64_t index_min() const {
    return static_cast<std::int64_t>(reduce_all(Statistic::index_min, array_));
  }
  [[nodiscard]] std::int64_t index_max() const {
    return static_cast<std::int64_t>(reduce_all(Statistic::index_max, array_));
  }
  [[nodiscard]] bool has_nan() const {
    return reduce_all(Statistic::sum, map(Op::not_equal, array_, array_)) != 0;
  }
  [[nodiscard]] bool is_finite() const {
    return reduce_all(Statistic::sum, map(Op::subtract, array_, array_)) == 0;
  }

  // These fetch every element from a GPU. The first prints to standard output.
  void print(std::string_view header = {}) const { detail::print(array_, nullptr, header); }
  void print(std::ostream& out, std::string_view header = {}) const {
    detail::print(array_, &out, header);
  }
  friend std::ostream& operator<<(std::ostream& out, const Dense& x) {
    x.print(out);
    return out;
  }

 protected:
  explicit Dense(Array array) noexcept : array_(std::move(array)), layout_(layout_of(array_)) {}
  Dense(const Dense& other) noexcept : array_(other.array_), layout_(other.layout_) {}
  ~Dense() = default;

  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] const Size& extent() const { return layout_.size; }
  /// Returns what it held before.
  Array hold(Array array) noexcept {
    layout_ = layout_of(array);
    return std::exchange(array_, std::move(array));
  }
  Array release() noexcept { return hold(nothing(kElement<T>, extent().is_cube)); }

  [[nodiscard]] T* memory() const {
    if (host() == nullptr) require_host(array_);
    return host();
  }
  [[nodiscard]] T read(std::int64_t row, std::int64_t col, std::int64_t slice) const {
    return host() != nullptr ? place(row, col, slice)
                             : static_cast<T>(element(array_, row, col, slice));
  }
  [[nodiscard]] T& place(std::int64_t row, std::int64_t col, std::int64_t slice) const {
    const Size& size = layout_.size;
    if (!within(row, size.rows) || !within(col, size.cols) || !within(slice, size.slices) ||
        host() == nullptr)
      refuse_index(array_, row, col, slice);
    return host()[row * layout_.row_step + (col + slice * size.cols) * layout_.col_step];
  }
  [[nodiscard]] T& place(std::int64_t index) const {
    if (!within(index, layout_.count) || host() == nullptr) refuse_index(array_, index);
    return layout_.is_packed ? host()[index] : place(index % n_rows, index / n_rows, 0);
  }

 private:
  friend Access;

  static bool within(std::int64_t index, std::int64_t count) {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(count);
  }
  [[nodiscard]] T* host() const { return static_cast<T*>(layout_.host); }

  Array array_;
  Layout layout_;
};

/// A matrix or cube, or a view or expression of one.
template <class X>
concept Shaped = requires {
  typename X::expr_type;
};

template <class A, class B>
concept Alike = Shaped<A> && std::is_same_v<typename A::expr_type, typename B::expr_type>;

template <Shaped X>
auto expression(Array array) {
  return Access::wrap<typename X::expr_type>(std::move(array));
}

template <Shaped X>
auto owner(Array array) {
  return Access::wrap<typename X::owner_type>(std::move(array));
}

}  // namespace shoal::detail
