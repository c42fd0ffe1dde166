// Holds the code that the headers put into a program to the library's bits. This file is compiled
// with optimisation, and with leave to fuse multiplications and additions, as a program may be.

#include <cmath>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "base/index.h"
#include "shoal/matrix.h"

namespace shoal::test {
namespace {

template <class T>
struct SmallOperands {
  Mat<T> a, b, c;

  SmallOperands(Index n, bool has_odd_values) : a(n, n), b(n, n), c(n, n) {
    using Limits = std::numeric_limits<T>;
    const T odd[]{0, -T{0}, 1, Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min()};
    std::mt19937 random(n);
    for (Mat<T>* x : {&a, &b, &c}) {
      for (T& value : *x) {
        value = has_odd_values && random() % 2 == 0 ? odd[random() % 6]
                                                    : static_cast<T>(random() % 2001) / 300 - 3;
      }
    }
  }
};

/// The compiler cannot see what this returns, so the library evaluates it.
template <class T>
const MatExpr<T>& unknown(const MatExpr<T>& x) {
  const MatExpr<T>* volatile address = &x;
  return *address;
}

template <class T>
void expect_same_bits(const Mat<T>& got, const Mat<T>& want, const char* text) {
  ASSERT_EQ(got.n_elem, want.n_elem) << text;
  for (Index i = 0; i < got.n_elem; ++i) {
    const bool is_same = got(i) == want(i) && std::signbit(got(i)) == std::signbit(want(i));
    ASSERT_TRUE(is_same || (std::isnan(got(i)) && std::isnan(want(i))))
        << text << ", element " << i << " of " << got.n_elem << ": " << got(i) << " for "
        << want(i);
  }
}

/// `direct` and `hidden` are one statement, of which the second goes through the library.
template <class T>
[[gnu::noinline]] void expect_same_writes(const char* text,
                                          void (*direct)(Mat<T>&, Mat<T>&, Mat<T>&, Index),
                                          void (*hidden)(Mat<T>&, Mat<T>&, Mat<T>&, Index)) {
  for (const Index n : {2, 3, 4, 5, 7, 9, 17}) {
    for (const bool has_odd_values : {false, true}) {
      SmallOperands<T> x(n, has_odd_values), y(n, has_odd_values);
      direct(x.a, x.b, x.c, n - 1);
      hidden(y.a, y.b, y.c, n - 1);
      expect_same_bits(x.c, y.c, text);
    }
  }
}

#define SHOAL_STATEMENT(T, ...)                                         \
  []([[maybe_unused]] Mat<T>& a, [[maybe_unused]] Mat<T>& b, Mat<T>& c, \
     [[maybe_unused]] Index last) { __VA_ARGS__; }
#define SHOAL_SAME_WRITE(T, target, ...)                                        \
  expect_same_writes<T>(#__VA_ARGS__, SHOAL_STATEMENT(T, target = __VA_ARGS__), \
                        SHOAL_STATEMENT(T, target = unknown<T>(__VA_ARGS__)))
#define SHOAL_SAME_SUM(T, ...)                                                      \
  expect_same_writes<T>(#__VA_ARGS__, SHOAL_STATEMENT(T, c(0) = accu(__VA_ARGS__)), \
                        SHOAL_STATEMENT(T, c(0) = accu(unknown<T>(__VA_ARGS__))))

TEST(SmallMat, ArithmeticGivesTheLibrarysBits) {
  SHOAL_SAME_WRITE(float, c, a % b + 0.1 * c - square(a) / 3);
  SHOAL_SAME_WRITE(double, c, min(abs(a), -b) - max(b, a % c));
  SHOAL_SAME_WRITE(float, c, (a < b) + 2 * (a <= c) - (b > 0) % (c >= 1));
  SHOAL_SAME_SUM(double, a % b);
  SHOAL_SAME_SUM(float, a.t() - b);
}

TEST(SmallMat, OverlappingViewsGiveTheLibrarysBits) {
  SHOAL_SAME_WRITE(float, c, c.t() + a);
  SHOAL_SAME_WRITE(float, c, c.each_col() - c.col(0));
  SHOAL_SAME_WRITE(double, c.row(1), c.row(1) - 2 * c.row(0));
  SHOAL_SAME_WRITE(float, c.rows(1, last), c.rows(0, last - 1));
  SHOAL_SAME_WRITE(float, c.cols(1, last), -c.cols(0, last - 1));
}
#undef SHOAL_SAME_SUM
#undef SHOAL_SAME_WRITE
#undef SHOAL_STATEMENT

#ifndef __clang__
TEST(SmallMat, TheCompilerFollowsAnExpression) {
  const SmallOperands<float> x(3, false);
  const auto e = x.a % x.b + 2 * x.a.t();
  const bool is_known = detail::has_known_formula(detail::Access::input(e));
  EXPECT_TRUE(is_known);
}
#endif

}  // namespace
}  // namespace shoal::test
