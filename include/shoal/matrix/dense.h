#pragma once

#include <cstdint>
#include <iosfwd>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "shoal/matrix/small.h"

namespace shoal::detail {

template <class T>
inline constexpr Element kElement = std::is_same_v<T, float> ? Element::float32 : Element::float64;

/// Keeps the compiler from loading `x` with its neighbours as one vector, which would stall if they
/// were just stored one by one.
SHOAL_INLINED inline std::int64_t singly(std::int64_t x) {
#ifdef __GNUC__
  __asm__("" : "+r"(x));
#endif
  return x;
}

/// Calls `make` for the Array of a new matrix, which is thus built where it will stay.
template <class Make>
struct InPlace {
  const Make& make;
};
template <class Make>
InPlace(const Make&) -> InPlace<Make>;

/// The way between the public types and the arrays that they hold.
struct Access {
  template <class Typed>
  SHOAL_INLINED static const Array& array(const Typed& x) {
    return x.array_;
  }
  template <class Typed, class Make>
  SHOAL_INLINED static Typed make(const Make& make) {
    return Typed(InPlace<Make>{make});
  }
  template <class Typed>
  static Typed wrap(Array array) {
    return make<Typed>([&] { return std::move(array); });
  }
  /// An operand as build.h takes it. A Mat or Cube is left as it is, even if it is a temporary.
  template <class X>
  SHOAL_INLINED static auto input(X&& x) {
    using Type = std::remove_cvref_t<X>;
    if constexpr (std::is_arithmetic_v<Type>) {
      return ScalarInput{static_cast<double>(x)};
    } else {
      constexpr bool kIsOwner = std::is_base_of_v<typename Type::owner_type, Type>;
      constexpr Storage kStorage = kIsOwner          ? Storage::owner
                                   : Type::kIsStored ? Storage::stored
                                                     : Storage::any;
      return Input < kStorage, Type::kIsMatrix, std::is_same_v<X, Type> && !kIsOwner > {x.array_};
    }
  }
};

// A `Typed` that holds the Array which the rest of the arguments give.
#define SHOAL_MAKE(Typed, ...) \
  ::shoal::detail::Access::make<Typed>([&]() SHOAL_INLINED { return __VA_ARGS__; })

/// What every matrix, cube, view and expression has.
template <class T>
class Dense {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "the elements of a Mat or Cube are float or double");

  Array array_;  ///< First, since the sizes below are copied from it.

 public:
  using elem_type = T;
  using owner_type = void;
  static constexpr bool kIsStored = false;
  static constexpr bool kIsMatrix = false;
  static constexpr Shape kShape = Shape::any;

  const std::int64_t n_rows = singly(array_.size.rows);
  const std::int64_t n_cols = singly(array_.size.cols);
  const std::int64_t n_elem = singly(array_.n_elem);

  Dense& operator=(const Dense&) = delete;

  /// As --device takes it: "cpu", "cuda:0", "opencl:1".
  [[nodiscard]] std::string device() const { return device_of(array_); }
  [[nodiscard]] bool is_empty() const { return n_elem == 0; }

  /// The element at that place in column-major order. Only on the CPU.
  T operator()(std::int64_t index) const {
    if (!within(index, array_.n_elem)) refuse_index(array_, index);
    if (array_.is_flat && host() != nullptr) return host()[index];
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
  template <class Make>
  SHOAL_INLINED explicit Dense(InPlace<Make> source) : array_(source.make()) {}
  SHOAL_INLINED Dense(const Dense& other) noexcept : array_(other.array_) {}
  SHOAL_INLINED ~Dense() = default;

  [[nodiscard]] SHOAL_INLINED const Array& array() const { return array_; }
  /// Replaces one of the public sizes. References to the Array's own would keep every temporary out
  /// of registers.
  SHOAL_INLINED static void renew(const std::int64_t& member, std::int64_t value) {
    ::new (const_cast<std::int64_t*>(&member)) const std::int64_t(singly(value));
  }
  /// The only way for an owner to change its Array.
  template <class Change>
  SHOAL_INLINED void change(const Change& body) {
    body(array_);
    renew(n_rows, array_.size.rows);
    renew(n_cols, array_.size.cols);
    renew(n_elem, array_.n_elem);
  }
  /// Leaves an owner of that shape empty, and returns what it held.
  template <class Owner>
  static Array release(Owner& self, Shape shape) noexcept {
    Array held = std::move(self.array_);
    self.change([&](Array& own) { clear(own, kElement<T>, shape); });
    return held;
  }

  // The assignments of Mat and Cube.
  template <class Owner, class X>
  SHOAL_INLINED static void assign_to(Owner& self, const X& value, const Shape& shape) {
    if (write_small<T>(Access::input(self), Access::input(value))) return;
    self.change([&](Array& own)
                    SHOAL_INLINED { assign(own, Access::input(value).shown(), shape); });
  }
  template <class Owner>
  SHOAL_INLINED static void move_to(Owner& self, Owner& other, Shape shape, Shape others) {
    if (&self == &other) return;
    const bool is_copied = other.array_.ownership == Ownership::owned &&
                           write_small<T>(Access::input(self), Access::input(other));
    if (!is_copied) {
      Array value = other.array_;  // So that a temporary's address goes nowhere.
      self.change([&](Array& own) SHOAL_INLINED { take(own, value, shape); });
    }
    other.change([&](Array& own) SHOAL_INLINED { clear(own, kElement<T>, others); });
  }

  [[nodiscard]] T* memory() const {
    if (host() == nullptr) require_host(array_);
    return host();
  }
  [[nodiscard]] T read(std::int64_t row, std::int64_t col, std::int64_t slice) const {
    return host() != nullptr ? place(row, col, slice)
                             : static_cast<T>(element(array_, row, col, slice));
  }
  [[nodiscard]] T& place(std::int64_t row, std::int64_t col, std::int64_t slice) const {
    const Size& size = array_.size;
    if (!within(row, size.rows) || !within(col, size.cols) ||
        (slice != 0 && !within(slice, size.slices)) || host() == nullptr)
      refuse_index(array_, row, col, slice);
    const Strided& at = array_.operands[0].place;
    return host()[row * at.row_step + (col + slice * size.cols) * at.col_step];
  }
  [[nodiscard]] T& place(std::int64_t index) const {
    if (!within(index, array_.n_elem) || host() == nullptr) refuse_index(array_, index);
    return array_.is_flat ? host()[index] : place(index % n_rows, index / n_rows, 0);
  }

 private:
  friend Access;

  static bool within(std::int64_t index, std::int64_t count) {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(count);
  }
  [[nodiscard]] T* host() const { return static_cast<T*>(array_.host); }
};

/// A matrix or cube, or a view or expression of one.
template <class X>
concept Shaped = requires {
  typename std::remove_reference_t<X>::expr_type;
};

/// MatExpr or CubeExpr.
template <class X>
using ExprOf = typename std::remove_reference_t<X>::expr_type;

template <class A, class B>
concept Alike = Shaped<A> && std::is_same_v<ExprOf<A>, ExprOf<B>>;

/// That of a scalar is `any`.
template <class X>
inline constexpr Shape kShapeOf = Shape::any;
template <Shaped X>
inline constexpr Shape kShapeOf<X> = std::remove_reference_t<X>::kShape;

/// A Col or Row, or a view or expression of one.
template <class X>
concept VectorShaped = Shaped<X> && kShapeOf<X>
!= Shape::any;

template <Shaped X>
auto expression(Array array) {
  return Access::wrap<typename X::expr_type>(std::move(array));
}

template <Shaped X>
auto owner(Array array) {
  return Access::wrap<typename X::owner_type>(std::move(array));
}

}  // namespace shoal::detail
