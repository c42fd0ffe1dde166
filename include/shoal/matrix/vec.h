// Col and Row: matrices that are known to have one column or one row.

#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "shoal/matrix/elementwise.h"
#include "shoal/matrix/mat.h"

namespace shoal {

template <class T>
class Col;
template <class T>
class Row;
template <class T, detail::Shape S>
class VecView;

namespace detail {

template <class T, Shape S>
using VectorOf = std::conditional_t<S == Shape::column, Col<T>, Row<T>>;

/// What a vector, and a view or expression of one, adds to `Base`, which is its kind of matrix.
template <class Base, Shape S>
class VectorMembers : public Base {
  using T = typename Base::elem_type;
  using Part = VecExpr<T, S>;
  using View = std::conditional_t<Base::kIsStored, VecView<T, S>, Part>;
  using Transposed = VecExpr<T, S == Shape::column ? Shape::row : Shape::column>;

 public:
  static constexpr Shape kShape = S;

  VectorMembers(const VectorMembers&) = default;
  SHOAL_INLINED ~VectorMembers() = default;

  [[nodiscard]] VectorOf<T, S> to(std::string_view device) const { return Base::to(device); }
  [[nodiscard]] VectorOf<T, S> eval() const { return Base::eval(); }
  [[nodiscard]] SHOAL_INLINED Transposed t() const {
    return SHOAL_MAKE(Transposed, transposed(Access::input(*this)));
  }
  [[nodiscard]] std::int64_t size() const { return this->n_elem; }

  /// The range includes its last index.
  [[nodiscard]] SHOAL_INLINED Part subvec(std::int64_t first, std::int64_t last) const {
    return SHOAL_MAKE(Part, between(first, last));
  }
  [[nodiscard]] Part head(std::int64_t count) const {
    return SHOAL_MAKE(Part, end_of(this->array(), S, count, false));
  }
  [[nodiscard]] Part tail(std::int64_t count) const {
    return SHOAL_MAKE(Part, end_of(this->array(), S, count, true));
  }
  SHOAL_INLINED View subvec(std::int64_t first, std::int64_t last) {
    return SHOAL_MAKE(View, between(first, last));
  }
  View head(std::int64_t count) { return SHOAL_MAKE(View, end_of(this->array(), S, count, false)); }
  View tail(std::int64_t count) { return SHOAL_MAKE(View, end_of(this->array(), S, count, true)); }

 protected:
  template <class... Args>
  SHOAL_INLINED explicit VectorMembers(std::in_place_t /*tag*/, Args&&... args)
      : Base(std::forward<Args>(args)...) {}

 private:
  [[nodiscard]] SHOAL_INLINED Array between(std::int64_t first, std::int64_t last) const {
    const auto whole = Access::input(*this);
    return S == Shape::column ? rows_of(whole, sizeof(T), first, last)
                              : cols_of(whole, sizeof(T), first, last);
  }
};

}  // namespace detail

/// A MatExpr of a Col or Row.
template <class T, detail::Shape S>
class VecExpr : public detail::VectorMembers<MatExpr<T>, S> {
 public:
  VecExpr(const VecExpr&) = default;
  SHOAL_INLINED ~VecExpr() = default;

 private:
  friend detail::Access;
  template <class Make>
  SHOAL_INLINED explicit VecExpr(detail::InPlace<Make> source)
      : detail::VectorMembers<MatExpr<T>, S>(std::in_place, source) {}
};

/// A MatView of a Col or Row.
template <class T, detail::Shape S>
class VecView : public detail::VectorMembers<MatView<T>, S> {
 public:
  VecView(const VecView&) = default;
  SHOAL_INLINED ~VecView() = default;

  SHOAL_INLINED VecView& operator=(const VecView& value) {
    MatView<T>::operator=(value);
    return *this;
  }
  SHOAL_INLINED VecView& operator=(const MatExpr<T>& value) {
    MatView<T>::operator=(value);
    return *this;
  }

 private:
  friend detail::Access;
  template <class Make>
  SHOAL_INLINED explicit VecView(detail::InPlace<Make> source)
      : detail::VectorMembers<MatView<T>, S>(std::in_place, source) {}
};

namespace detail {

/// All of Col and Row but their names.
template <class T, Shape S>
class Vector : public VectorMembers<Mat<T>, S> {
  using Members = VectorMembers<Mat<T>, S>;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  Vector() noexcept : Members(std::in_place) { this->keep_shape(S); }
  explicit Vector(std::int64_t count, Fill fill = fill::zeros, std::string_view device = "cpu")
      : Vector(rows_for(count), cols_for(count), fill, device) {}
  explicit Vector(std::int64_t rows, std::int64_t cols, Fill fill = fill::zeros,
                  std::string_view device = "cpu")
      : Members(std::in_place, rows, cols, fill, device) {
    this->keep_shape(S);
  }
  Vector(std::initializer_list<T> values) : Vector(values.begin(), std::ssize(values)) {}
  Vector(const std::vector<T>& values) : Vector(values.data(), std::ssize(values)) {}
  /// These two are as Mat's. They are templates so that a count of 0 is not taken for a pointer.
  template <std::same_as<T> U>
  Vector(const U* memory, std::int64_t count) : Vector(const_cast<T*>(memory), count, true) {}
  template <std::same_as<T> U>
  Vector(U* memory, std::int64_t count, bool copy, bool strict = false)
      : Members(std::in_place, memory, rows_for(count), cols_for(count), copy, strict) {
    this->keep_shape(S);
  }
  /// The name of a device would be taken for `copy`. Use to().
  Vector(T*, std::int64_t, const char*) = delete;

  SHOAL_INLINED Vector(const MatExpr<T>& value) : Members(std::in_place, value) {
    this->keep_shape(S);
  }
  Vector(Mat<T>&& other) : Members(std::in_place, checked(std::move(other))) {
    this->keep_shape(S);
  }
  Vector(const Vector& other) : Members(std::in_place, static_cast<const Mat<T>&>(other)) {
    this->keep_shape(S);
  }
  Vector(Vector&& other) noexcept : Members(std::in_place, static_cast<Mat<T>&&>(other)) {
    this->keep_shape(S);
  }

  SHOAL_INLINED ~Vector() = default;

  using Mat<T>::set_size, Mat<T>::resize, Mat<T>::zeros, Mat<T>::ones, Mat<T>::randu, Mat<T>::randn;
  void set_size(std::int64_t count) { set_size(rows_for(count), cols_for(count)); }
  void resize(std::int64_t count) { resize(rows_for(count), cols_for(count)); }
  void zeros(std::int64_t count) { zeros(rows_for(count), cols_for(count)); }
  void ones(std::int64_t count) { ones(rows_for(count), cols_for(count)); }
  void randu(std::int64_t count) { randu(rows_for(count), cols_for(count)); }
  void randn(std::int64_t count) { randn(rows_for(count), cols_for(count)); }

  template <class Make>
  SHOAL_INLINED explicit Vector(InPlace<Make> source) : Members(std::in_place, source) {
    this->keep_shape(S);
  }

 private:
  static std::int64_t rows_for(std::int64_t count) { return S == Shape::column ? count : 1; }
  static std::int64_t cols_for(std::int64_t count) { return S == Shape::column ? 1 : count; }
  /// So that a matrix of another shape keeps its elements.
  static Mat<T>&& checked(Mat<T>&& x) {
    fitted(Access::array(x).size, S);
    return std::move(x);
  }
};

}  // namespace detail

// A Mat with one column, and one with one row. Giving it another shape is a UsageError.
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-exception-escape, performance-noexcept-*)
#define SHOAL_VECTOR(Name, shape)                                 \
  template <class T>                                              \
  class Name : public detail::Vector<T, detail::Shape::shape> {   \
   public:                                                        \
    using detail::Vector<T, detail::Shape::shape>::Vector;        \
    Name() = default;                                             \
    template <class Make>                                         \
    SHOAL_INLINED explicit Name(detail::InPlace<Make> source)     \
        : detail::Vector<T, detail::Shape::shape>(source) {}      \
    Name(const Name&) = default;                                  \
    Name(Name&&) noexcept = default;                              \
    SHOAL_INLINED ~Name() = default;                              \
    Name& operator=(const Name& value) {                          \
      Mat<T>::operator=(value);                                   \
      return *this;                                               \
    }                                                             \
    SHOAL_INLINED Name& operator=(Name&& value) noexcept(false) { \
      Mat<T>::operator=(std::move(value));                        \
      return *this;                                               \
    }                                                             \
    SHOAL_INLINED Name(const MatExpr<T>& value)                   \
        : detail::Vector<T, detail::Shape::shape>(value) {}       \
    SHOAL_INLINED Name& operator=(const MatExpr<T>& value) {      \
      Mat<T>::operator=(value);                                   \
      return *this;                                               \
    }                                                             \
    SHOAL_INLINED Name& operator=(Mat<T>&& value) {               \
      Mat<T>::operator=(std::move(value));                        \
      return *this;                                               \
    }                                                             \
    Name& operator=(std::initializer_list<T> values) {            \
      *this = Name(values);                                       \
      return *this;                                               \
    }                                                             \
  };
// NOLINTEND(bugprone-macro-parentheses, bugprone-exception-escape, performance-noexcept-*)
SHOAL_VECTOR(Col, column)
SHOAL_VECTOR(Row, row)
#undef SHOAL_VECTOR

using vec = Col<double>;
using colvec = Col<double>;
using fvec = Col<float>;
using fcolvec = Col<float>;
using rowvec = Row<double>;
using frowvec = Row<float>;

namespace detail {

template <class A, class B>
concept GiveVector = Alike<A, B> &&(kShapeOf<B> == Shape::column || kShapeOf<A> == Shape::row);

}  // namespace detail

/// A product is a Col if its right side is one, and otherwise a Row if its left side is.
template <class A, class B>
requires detail::GiveVector<A, B> SHOAL_INLINED inline auto operator*(const A& a, const B& b) {
  using T = typename A::elem_type;
  using Result = std::conditional_t<B::kShape == detail::Shape::column, Col<T>, Row<T>>;
  return SHOAL_MAKE(Result, detail::product(detail::Access::array(a), detail::Access::array(b)));
}

template <detail::VectorShaped X>
[[nodiscard]] auto trans(const X& x) {
  return x.t();
}

// With one count, a vector on the CPU: `zeros(3)` is a vec.
#define SHOAL_GENERATOR(name)                      \
  template <class Made = vec, std::integral Count> \
  Made name(Count count) {                         \
    return Made(count, fill::name);                \
  }
SHOAL_GENERATOR(zeros)
SHOAL_GENERATOR(ones)
SHOAL_GENERATOR(randu)
SHOAL_GENERATOR(randn)
#undef SHOAL_GENERATOR

/// `count` evenly spaced numbers from `first` to `last`. A single one is `last`.
template <detail::VectorShaped Made = vec>
[[nodiscard]] Made linspace(double first, double last, std::int64_t count = 100) {
  Made result(count, fill::none);
  for (std::int64_t i = 0; i < count; ++i) {
    const double share =
        i + 1 < count ? static_cast<double>(i) / static_cast<double>(count - 1) : 1;
    result[i] = static_cast<typename Made::elem_type>(std::lerp(first, last, share));
  }
  return result;
}

}  // namespace shoal
