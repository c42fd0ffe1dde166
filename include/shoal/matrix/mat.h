#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "shoal/matrix/view.h"

namespace shoal {

/// A column-major matrix of float or double on one device. A copy has memory of its own.
///
/// Assigning gives it the size and the device of the value. Its views follow it for as long as
/// those two stay the same, and never dangle.
template <class T>
class Mat : public MatView<T> {
 public:
  Mat() noexcept : Mat(detail::InPlace{[] { return detail::nothing(detail::kElement<T>, {}); }}) {}
  explicit Mat(std::int64_t rows, std::int64_t cols, Fill fill = fill::zeros,
               std::string_view device = "cpu")
      : Mat(detail::InPlace{[&] {
          return detail::create(detail::kElement<T>, {rows, cols}, fill, device);
        }}) {}
  /// One row.
  Mat(std::initializer_list<T> values)
      : Mat(values.begin(), values.size() > 0 ? 1 : 0, static_cast<std::int64_t>(values.size())) {}
  /// Rows of one length.
  Mat(std::initializer_list<std::initializer_list<T>> rows)
      : Mat(static_cast<std::int64_t>(rows.size()),
            rows.size() > 0 ? static_cast<std::int64_t>(rows.begin()->size()) : 0) {
    std::int64_t row = 0;
    for (const auto& values : rows)
      this->row(row++) = Mat(values.begin(), 1, static_cast<std::int64_t>(values.size()));
  }
  /// Copies column-major memory of the host.
  Mat(const T* memory, std::int64_t rows, std::int64_t cols)
      : Mat(const_cast<T*>(memory), rows, cols, true) {}
  /// Without `copy` it reads and writes that memory itself, which must outlive it and its
  /// expressions. It lets go when given another number of elements or device; `strict` refuses to.
  Mat(T* memory, std::int64_t rows, std::int64_t cols, bool copy, bool strict = false)
      : Mat(detail::InPlace{[&] {
          return detail::borrow(detail::kElement<T>, {rows, cols}, memory, strict);
        }}) {
    if (copy) this->change([](detail::Array& own) { own = detail::copy(own); });
  }
  /// The name of a device would be taken for `copy`. Use to().
  Mat(T*, std::int64_t, std::int64_t, const char*) = delete;

  SHOAL_INLINED Mat(const MatExpr<T>& value)
      : Mat(detail::InPlace{[&]() SHOAL_INLINED {
          return detail::copy_input<T, true>(detail::Access::input(value));
        }}) {}
  Mat(const Mat& other)
      : Mat(detail::InPlace{
            [&] { return detail::copy_input<T, true>(detail::Access::input(other)); }}) {}
  Mat(Mat&& other) noexcept
      : Mat(detail::InPlace{[&] { return Mat::release(other, other.shape_); }}) {}

  SHOAL_INLINED ~Mat() = default;

  SHOAL_INLINED Mat& operator=(const MatExpr<T>& value) {
    Mat::assign_to(*this, value, shape_);
    return *this;
  }
  Mat& operator=(const Mat& other) {
    Mat::assign_to(*this, other, shape_);
    return *this;
  }
  /// Copies instead if the value fits its own memory, and that is on the CPU or in view.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor, bugprone-exception-escape)
  SHOAL_INLINED Mat& operator=(Mat&& other) noexcept(false) {
    Mat::move_to(*this, other, shape_, other.shape_);
    return *this;
  }
  /// Throws only if a Col or Row would lose its shape.
  void swap(Mat& other) {  // NOLINT(bugprone-exception-escape)
    const detail::Size mine = detail::fitted(other.array().size, shape_);
    const detail::Size theirs = detail::fitted(this->array().size, other.shape_);
    this->change([&](detail::Array& a) {
      other.change([&](detail::Array& b) {
        std::swap(a, b);
        a.size = mine;
        b.size = theirs;
      });
    });
  }

  SHOAL_READ_ONLY_PARTS(MatExpr<T>)
  SHOAL_PARTS(MatView<T>, )

  // Only on the CPU.
  T* memptr() { return this->memory(); }
  T* begin() { return memptr(); }
  T* end() { return memptr() + this->n_elem; }
  [[nodiscard]] const T* memptr() const { return this->memory(); }
  [[nodiscard]] const T* begin() const { return memptr(); }
  [[nodiscard]] const T* end() const { return memptr() + this->n_elem; }

  /// The elements stay if their number does, and are otherwise undefined.
  void set_size(std::int64_t rows, std::int64_t cols) {
    this->change([&](detail::Array& own) { detail::set_size(own, {rows, cols}, shape_); });
  }
  /// Keeps the elements in column-major order, and adds zeros.
  void reshape(std::int64_t rows, std::int64_t cols) {
    *this = detail::expression<Mat>(detail::reshape(this->array(), {rows, cols}));
  }
  /// Keeps the elements at their rows and columns, and adds zeros.
  void resize(std::int64_t rows, std::int64_t cols) {
    *this = SHOAL_MAKE(Mat, detail::resize(this->array(), {rows, cols}));
  }
  void reset() { set_size(0, 0); }

  void fill(T value) {
    *this = SHOAL_MAKE(MatExpr<T>, detail::filled(detail::Access::input(*this), value));
  }
  void zeros() { fill(0); }
  void ones() { fill(1); }
  using MatView<T>::eye, MatView<T>::randu, MatView<T>::randn;
  void zeros(std::int64_t rows, std::int64_t cols) { refill(rows, cols, fill::zeros); }
  void ones(std::int64_t rows, std::int64_t cols) { refill(rows, cols, fill::ones); }
  void eye(std::int64_t rows, std::int64_t cols) { refill(rows, cols, fill::eye); }
  void randu(std::int64_t rows, std::int64_t cols) { refill(rows, cols, fill::randu); }
  void randn(std::int64_t rows, std::int64_t cols) { refill(rows, cols, fill::randn); }

 protected:
  friend detail::Access;
  template <class Make>
  SHOAL_INLINED explicit Mat(detail::InPlace<Make> source) : MatView<T>(source) {}

  /// From now on it refuses any other shape, also through a Mat&.
  SHOAL_INLINED void keep_shape(detail::Shape shape) {
    if ((shape == detail::Shape::column ? this->n_cols : this->n_rows) != 1)
      this->change([&](detail::Array& own) SHOAL_INLINED {
        own.size = detail::fitted({own.size.rows, own.size.cols}, shape);
      });
    shape_ = shape;
  }

 private:
  void refill(std::int64_t rows, std::int64_t cols, Fill fill) {
    set_size(rows, cols);
    detail::write(this->array(), fill);
  }

  detail::Shape shape_ = detail::Shape::any;
};

#undef SHOAL_PARTS
#undef SHOAL_READ_ONLY_PARTS

using mat = Mat<double>;
using fmat = Mat<float>;

/// The matrix product, worked out at once. A transpose or a view is read where it lies.
template <class T>
SHOAL_INLINED inline Mat<T> operator*(const MatExpr<T>& a, const MatExpr<T>& b) {
  using detail::Access;
  return SHOAL_MAKE(Mat<T>, detail::product(Access::array(a), Access::array(b)));
}

// A Mat, Col, Row or Cube on the CPU: `randn<fmat>(3, 4)`.
#define SHOAL_GENERATOR(name)                          \
  template <class Made = mat, std::integral... Counts> \
  Made name(Counts... counts) {                        \
    return Made(counts..., fill::name);                \
  }
SHOAL_GENERATOR(zeros)
SHOAL_GENERATOR(ones)
SHOAL_GENERATOR(eye)
SHOAL_GENERATOR(randu)
SHOAL_GENERATOR(randn)
#undef SHOAL_GENERATOR

}  // namespace shoal
