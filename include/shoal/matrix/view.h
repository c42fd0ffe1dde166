#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "shoal/matrix/dense.h"

namespace shoal {

template <class T>
class Mat;
template <class Whole>
class Each;

/// A matrix that can only be read: an expression, or part of a const Mat. Every MatView and Mat is
/// one.
///
/// It is worked out, in one pass, each time that it is assigned or reduced, from what its operands
/// hold then. It keeps their memory alive, unless that was borrowed.
template <class T>
class MatExpr : public detail::Dense<T> {
 public:
  using expr_type = MatExpr;
  using owner_type = Mat<T>;

  /// A copy on that device.
  [[nodiscard]] Mat<T> to(std::string_view device) const {
    return detail::owner<MatExpr>(detail::copy_to(this->array(), device));
  }
  [[nodiscard]] Mat<T> eval() const { return *this; }

  using detail::Dense<T>::operator();
  T operator()(std::int64_t row, std::int64_t col) const { return this->read(row, col, 0); }
  [[nodiscard]] T at(std::int64_t row, std::int64_t col) const { return (*this)(row, col); }

  [[nodiscard]] MatExpr t() const { return MatExpr(detail::transpose(this->array())); }

  // Ranges include their last index.
  [[nodiscard]] MatExpr row(std::int64_t index) const { return rows(index, index); }
  [[nodiscard]] MatExpr col(std::int64_t index) const { return cols(index, index); }
  [[nodiscard]] MatExpr rows(std::int64_t first, std::int64_t last) const {
    return MatExpr(detail::range(this->array(), 0, first, last));
  }
  [[nodiscard]] MatExpr cols(std::int64_t first, std::int64_t last) const {
    return MatExpr(detail::range(this->array(), 1, first, last));
  }
  [[nodiscard]] MatExpr submat(std::int64_t first_row, std::int64_t first_col,
                               std::int64_t last_row, std::int64_t last_col) const {
    return rows(first_row, last_row).cols(first_col, last_col);
  }
  /// As a column. A positive `k` is above the main diagonal.
  [[nodiscard]] MatExpr diag(std::int64_t k = 0) const {
    return MatExpr(detail::diagonal(this->array(), k));
  }

  [[nodiscard]] Each<MatExpr> each_col() const { return {*this, 0}; }
  [[nodiscard]] Each<MatExpr> each_row() const { return {*this, 1}; }

 protected:
  friend detail::Access;
  explicit MatExpr(detail::Array array) noexcept : detail::Dense<T>(std::move(array)) {}
};

/// Part of a Mat or Cube. Assigning to it writes that part, and the value may overlap it.
template <class T>
class MatView : public MatExpr<T> {
 public:
  MatView(const MatView&) = default;
  MatView(Mat<T>& whole) : MatView(static_cast<const MatView&>(whole)) {}
  /// It would make a const Mat writable.
  MatView(const Mat<T>&) = delete;

  MatView& operator=(const MatExpr<T>& value) {
    detail::write(this->array(), detail::Access::array(value));
    return *this;
  }
  MatView& operator=(const MatView& value) {
    detail::write(this->array(), value.array());
    return *this;
  }

  using MatExpr<T>::operator();
  using MatExpr<T>::operator[];
  using MatExpr<T>::at;
  T& operator()(std::int64_t row, std::int64_t col) { return this->place(row, col, 0); }
  T& operator()(std::int64_t index) { return this->place(index); }
  T& operator[](std::int64_t index) { return this->place(index); }
  T& at(std::int64_t row, std::int64_t col) { return (*this)(row, col); }

  using MatExpr<T>::row, MatExpr<T>::col, MatExpr<T>::rows, MatExpr<T>::cols, MatExpr<T>::submat,
      MatExpr<T>::diag;
  MatView row(std::int64_t index) { return rows(index, index); }
  MatView col(std::int64_t index) { return cols(index, index); }
  MatView rows(std::int64_t first, std::int64_t last) {
    return part(MatExpr<T>::rows(first, last));
  }
  MatView cols(std::int64_t first, std::int64_t last) {
    return part(MatExpr<T>::cols(first, last));
  }
  MatView submat(std::int64_t first_row, std::int64_t first_col, std::int64_t last_row,
                 std::int64_t last_col) {
    return rows(first_row, last_row).cols(first_col, last_col);
  }
  MatView diag(std::int64_t k = 0) { return part(MatExpr<T>::diag(k)); }

  using MatExpr<T>::each_col, MatExpr<T>::each_row;
  Each<MatView> each_col() { return {*this, 0}; }
  Each<MatView> each_row() { return {*this, 1}; }

  void fill(T value) { detail::write(this->array(), fill::value(value)); }
  void zeros() { fill(0); }
  void ones() { fill(1); }
  void eye() { detail::write(this->array(), fill::eye); }
  void randu() { detail::write(this->array(), fill::randu); }
  void randn() { detail::write(this->array(), fill::randn); }

 protected:
  friend detail::Access;
  explicit MatView(detail::Array array) noexcept : MatExpr<T>(std::move(array)) {}

 private:
  static MatView part(const MatExpr<T>& x) { return MatView(detail::Access::array(x)); }
};

/// Meets each column or row of a matrix with one vector: `x.each_col() += bias`.
template <class Whole>
class Each {
  using Vector = typename Whole::expr_type;

 public:
  Each(const Whole& whole, int dim) : whole_(whole), dim_(dim) {}
  Each(const Each&) = default;
  Each& operator=(const Each&) = delete;

  Each& operator=(const Vector& v) {
    whole_ = spread(v);
    return *this;
  }
  void operator+=(const Vector& v) { whole_ = *this + v; }
  void operator-=(const Vector& v) { whole_ = *this - v; }
  void operator%=(const Vector& v) { whole_ = *this % v; }
  void operator/=(const Vector& v) { whole_ = *this / v; }

  friend Vector operator+(const Each& x, const Vector& v) { return x.whole_ + x.spread(v); }
  friend Vector operator-(const Each& x, const Vector& v) { return x.whole_ - x.spread(v); }
  friend Vector operator%(const Each& x, const Vector& v) { return x.whole_ % x.spread(v); }
  friend Vector operator/(const Each& x, const Vector& v) { return x.whole_ / x.spread(v); }
  friend Vector operator+(const Vector& v, const Each& x) { return x.spread(v) + x.whole_; }
  friend Vector operator-(const Vector& v, const Each& x) { return x.spread(v) - x.whole_; }
  friend Vector operator%(const Vector& v, const Each& x) { return x.spread(v) % x.whole_; }
  friend Vector operator/(const Vector& v, const Each& x) { return x.spread(v) / x.whole_; }

 private:
  [[nodiscard]] Vector spread(const Vector& v) const {
    using detail::Access;
    return Access::wrap<Vector>(detail::spread(Access::array(whole_), Access::array(v), dim_));
  }

  Whole whole_;
  int dim_;
};

}  // namespace shoal
