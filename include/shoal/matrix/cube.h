#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "shoal/matrix/mat.h"

namespace shoal {

template <class T>
class Cube;

/// A cube that can only be read. It is to Cube what MatExpr is to Mat.
template <class T>
class CubeExpr : public detail::Dense<T> {
 public:
  using expr_type = CubeExpr;
  using owner_type = Cube<T>;

  const std::int64_t n_slices = this->array().size.slices;

  CubeExpr(const CubeExpr& other) noexcept : detail::Dense<T>(other) {}
  SHOAL_INLINED ~CubeExpr() = default;

  /// A copy on that device.
  [[nodiscard]] Cube<T> to(std::string_view device) const {
    return detail::owner<CubeExpr>(detail::copy_to(this->array(), device));
  }
  [[nodiscard]] Cube<T> eval() const { return *this; }

  using detail::Dense<T>::operator();
  T operator()(std::int64_t row, std::int64_t col, std::int64_t slice) const {
    return this->read(row, col, slice);
  }
  [[nodiscard]] T at(std::int64_t row, std::int64_t col, std::int64_t slice) const {
    return (*this)(row, col, slice);
  }

  [[nodiscard]] MatExpr<T> slice(std::int64_t index) const {
    return SHOAL_MAKE(MatExpr<T>, detail::slice(this->array(), index));
  }
  [[nodiscard]] CubeExpr slices(std::int64_t first, std::int64_t last) const {
    return SHOAL_MAKE(CubeExpr, detail::range(this->array(), 2, first, last));
  }

 protected:
  friend detail::Access;
  template <class Make>
  SHOAL_INLINED explicit CubeExpr(detail::InPlace<Make> source) : detail::Dense<T>(source) {}
};

/// Matrices of one size, one after another in memory. Its members behave as Mat's do.
template <class T>
class Cube : public CubeExpr<T> {
 public:
  static constexpr bool kIsStored = true;

  Cube() noexcept
      : Cube(detail::InPlace{[] {
          return detail::nothing(detail::kElement<T>, {0, 0, 0, true});
        }}) {}
  explicit Cube(std::int64_t rows, std::int64_t cols, std::int64_t slices, Fill fill = fill::zeros,
                std::string_view device = "cpu")
      : Cube(detail::InPlace{[&] {
          return detail::create(detail::kElement<T>, {rows, cols, slices, true}, fill, device);
        }}) {}
  Cube(const T* memory, std::int64_t rows, std::int64_t cols, std::int64_t slices)
      : Cube(const_cast<T*>(memory), rows, cols, slices, true) {}
  Cube(T* memory, std::int64_t rows, std::int64_t cols, std::int64_t slices, bool copy,
       bool strict = false)
      : Cube(detail::InPlace{[&] {
          return detail::borrow(detail::kElement<T>, {rows, cols, slices, true}, memory, strict);
        }}) {
    if (copy) this->change([](detail::Array& own) { own = detail::copy(own); });
  }
  Cube(T*, std::int64_t, std::int64_t, std::int64_t, const char*) = delete;

  Cube(const CubeExpr<T>& value)
      : Cube(detail::InPlace{[&] { return detail::copy(detail::Access::array(value)); }}) {}
  Cube(const Cube& other) : Cube(static_cast<const CubeExpr<T>&>(other)) {}
  Cube(Cube&& other) noexcept
      : Cube(detail::InPlace{[&] { return Cube::release(other, detail::Shape::any); }}) {}

  SHOAL_INLINED Cube& operator=(const CubeExpr<T>& value) {
    Cube::assign_to(*this, value, detail::Shape::any);
    return *this;
  }
  Cube& operator=(const Cube& other) {
    Cube::assign_to(*this, other, detail::Shape::any);
    return *this;
  }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor, bugprone-exception-escape)
  Cube& operator=(Cube&& other) noexcept(false) {
    Cube::move_to(*this, other, detail::Shape::any, detail::Shape::any);
    return *this;
  }
  void swap(Cube& other) noexcept {
    this->change(
        [&](detail::Array& a) { other.change([&](detail::Array& b) { std::swap(a, b); }); });
  }

  using CubeExpr<T>::operator();
  using CubeExpr<T>::operator[];
  using CubeExpr<T>::at, CubeExpr<T>::slice;
  T& operator()(std::int64_t row, std::int64_t col, std::int64_t slice) {
    return this->place(row, col, slice);
  }
  T& operator()(std::int64_t index) { return this->place(index); }
  T& operator[](std::int64_t index) { return this->place(index); }
  T& at(std::int64_t row, std::int64_t col, std::int64_t slice) { return (*this)(row, col, slice); }
  MatView<T> slice(std::int64_t index) {
    return SHOAL_MAKE(MatView<T>, detail::slice(this->array(), index));
  }

  T* memptr() { return this->memory(); }
  T* begin() { return memptr(); }
  T* end() { return memptr() + this->n_elem; }
  [[nodiscard]] const T* memptr() const { return this->memory(); }
  [[nodiscard]] const T* begin() const { return memptr(); }
  [[nodiscard]] const T* end() const { return memptr() + this->n_elem; }

  void set_size(std::int64_t rows, std::int64_t cols, std::int64_t slices) {
    this->change([&](detail::Array& own) { detail::set_size(own, {rows, cols, slices, true}); });
  }
  void reshape(std::int64_t rows, std::int64_t cols, std::int64_t slices) {
    *this = detail::expression<Cube>(detail::reshape(this->array(), {rows, cols, slices, true}));
  }
  void reset() { set_size(0, 0, 0); }

  void fill(T value) { detail::write(this->array(), fill::value(value)); }
  void zeros() { fill(0); }
  void ones() { fill(1); }
  void randu() { detail::write(this->array(), fill::randu); }
  void randn() { detail::write(this->array(), fill::randn); }

 private:
  friend detail::Access;
  friend detail::Dense<T>;

  template <class Change>
  SHOAL_INLINED void change(const Change& body) {
    detail::Dense<T>::change(body);
    Cube::renew(this->n_slices, this->array().size.slices);
  }

  template <class Make>
  explicit Cube(detail::InPlace<Make> source) : CubeExpr<T>(source) {}
};

using cube = Cube<double>;
using fcube = Cube<float>;

}  // namespace shoal
