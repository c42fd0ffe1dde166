#pragma once

#include <concepts>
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

// Members that give a `Part` of a matrix. A range includes its last index. A class repeats them
// where its type says more about its Array.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHOAL_PARTS(Part, qualifier)                                                               \
  SHOAL_INLINED Part row(std::int64_t index) qualifier {                                           \
    return rows(index, index);                                                                     \
  }                                                                                                \
  SHOAL_INLINED Part col(std::int64_t index) qualifier {                                           \
    return cols(index, index);                                                                     \
  }                                                                                                \
  SHOAL_INLINED Part rows(std::int64_t first, std::int64_t last) qualifier {                       \
    return SHOAL_MAKE(Part,                                                                        \
                      detail::rows_of(detail::Access::input(*this), sizeof(T), first, last));      \
  }                                                                                                \
  SHOAL_INLINED Part cols(std::int64_t first, std::int64_t last) qualifier {                       \
    return SHOAL_MAKE(Part,                                                                        \
                      detail::cols_of(detail::Access::input(*this), sizeof(T), first, last));      \
  }                                                                                                \
  SHOAL_INLINED Part submat(std::int64_t first_row, std::int64_t first_col, std::int64_t last_row, \
                            std::int64_t last_col) qualifier {                                     \
    return SHOAL_MAKE(Part, detail::submat_of(detail::Access::input(*this), sizeof(T), first_row,  \
                                              first_col, last_row, last_col));                     \
  }
#define SHOAL_READ_ONLY_PARTS(Part)                                            \
  SHOAL_PARTS(Part, const)                                                     \
  [[nodiscard]] SHOAL_INLINED Part t() const {                                 \
    return SHOAL_MAKE(Part, detail::transposed(detail::Access::input(*this))); \
  }
// NOLINTEND(bugprone-macro-parentheses)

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

  static constexpr bool kIsMatrix = true;

  SHOAL_INLINED MatExpr(const MatExpr&) = default;
  SHOAL_INLINED ~MatExpr() = default;

  /// A copy on that device.
  [[nodiscard]] Mat<T> to(std::string_view device) const {
    return detail::owner<MatExpr>(detail::copy_to(this->array(), device));
  }
  [[nodiscard]] Mat<T> eval() const { return *this; }

  using detail::Dense<T>::operator();
  T operator()(std::int64_t row, std::int64_t col) const { return this->read(row, col, 0); }
  [[nodiscard]] T at(std::int64_t row, std::int64_t col) const { return (*this)(row, col); }

  SHOAL_READ_ONLY_PARTS(MatExpr)
  /// As a column. A positive `k` is above the main diagonal.
  [[nodiscard]] MatExpr diag(std::int64_t k = 0) const {
    return SHOAL_MAKE(MatExpr, detail::diagonal(this->array(), k));
  }

  [[nodiscard]] SHOAL_INLINED Each<MatExpr> each_col() const { return {*this, 0}; }
  [[nodiscard]] SHOAL_INLINED Each<MatExpr> each_row() const { return {*this, 1}; }

 protected:
  friend detail::Access;
  template <class Make>
  SHOAL_INLINED explicit MatExpr(detail::InPlace<Make> source) : detail::Dense<T>(source) {}
};

/// Part of a Mat or Cube. Assigning to it writes that part, and the value may overlap it.
template <class T>
class MatView : public MatExpr<T> {
 public:
  static constexpr bool kIsStored = true;

  SHOAL_INLINED MatView(const MatView& other) noexcept
      : MatView(detail::InPlace{
            [&]() SHOAL_INLINED { return detail::shared(detail::Access::input(other)); }}) {}
  SHOAL_INLINED ~MatView() = default;
  MatView(Mat<T>& whole) : MatView(static_cast<const MatView&>(whole)) {}
  /// It would make a const Mat writable.
  MatView(const Mat<T>&) = delete;

  SHOAL_INLINED MatView& operator=(const MatExpr<T>& value) {
    detail::write_input<T>(detail::Access::input(*this), detail::Access::input(value));
    return *this;
  }
  SHOAL_INLINED MatView& operator=(const MatView& value) {
    detail::write_input<T>(detail::Access::input(*this), detail::Access::input(value));
    return *this;
  }

  using MatExpr<T>::operator();
  using MatExpr<T>::operator[];
  using MatExpr<T>::at;
  T& operator()(std::int64_t row, std::int64_t col) { return this->place(row, col, 0); }
  T& operator()(std::int64_t index) { return this->place(index); }
  T& operator[](std::int64_t index) { return this->place(index); }
  T& at(std::int64_t row, std::int64_t col) { return (*this)(row, col); }

  SHOAL_READ_ONLY_PARTS(MatExpr<T>)
  SHOAL_PARTS(MatView, )
  using MatExpr<T>::diag;
  MatView diag(std::int64_t k = 0) {
    return SHOAL_MAKE(MatView, detail::diagonal(this->array(), k));
  }

  using MatExpr<T>::each_col, MatExpr<T>::each_row;
  SHOAL_INLINED Each<MatView> each_col() { return {*this, 0}; }
  SHOAL_INLINED Each<MatView> each_row() { return {*this, 1}; }

  SHOAL_INLINED void fill(T value) {
    *this = SHOAL_MAKE(MatExpr<T>, detail::filled(detail::Access::input(*this), value));
  }
  SHOAL_INLINED void zeros() { fill(0); }
  SHOAL_INLINED void ones() { fill(1); }
  void eye() { detail::write(this->array(), fill::eye); }
  void randu() { detail::write(this->array(), fill::randu); }
  void randn() { detail::write(this->array(), fill::randn); }

 protected:
  friend detail::Access;
  template <class Make>
  SHOAL_INLINED explicit MatView(detail::InPlace<Make> source) : MatExpr<T>(source) {}
};

/// Meets each column or row of a matrix with one vector: `x.each_col() += bias`.
template <class Whole>
class Each {
  using Vector = typename Whole::expr_type;

 public:
  SHOAL_INLINED Each(const Whole& whole, int dim) : whole_(whole), dim_(dim) {}
  Each(const Each&) = default;
  Each& operator=(const Each&) = delete;
  SHOAL_INLINED ~Each() = default;

  template <std::derived_from<Vector> V>
  SHOAL_INLINED Each& operator=(const V& v) {
    whole_ = spread(v);
    return *this;
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHOAL_EACH(sign, assignment)                                     \
  template <std::derived_from<Vector> V>                                 \
  SHOAL_INLINED friend Vector operator sign(const Each& x, const V& v) { \
    return x.whole_ sign x.spread(v);                                    \
  }                                                                      \
  template <std::derived_from<Vector> V>                                 \
  SHOAL_INLINED friend Vector operator sign(const V& v, const Each& x) { \
    return x.spread(v) sign x.whole_;                                    \
  }                                                                      \
  template <std::derived_from<Vector> V>                                 \
  SHOAL_INLINED void operator assignment(const V& v) {                   \
    whole_ = *this sign v;                                               \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  SHOAL_EACH(+, +=)
  SHOAL_EACH(-, -=)
  SHOAL_EACH(%, %=)
  SHOAL_EACH(/, /=)
#undef SHOAL_EACH

 private:
  template <class V>
  [[nodiscard]] SHOAL_INLINED Vector spread(const V& v) const {
    using detail::Access;
    return SHOAL_MAKE(Vector, detail::repeated(Access::input(whole_), Access::input(v), dim_));
  }

  Whole whole_;
  int dim_;
};

}  // namespace shoal
