#include <cmath>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "base/index.h"
#include "shoal/matrix.h"
#include "support/gpus.h"
#include "support/property.h"

namespace shoal::test {
namespace {

auto is_unsolvable_with(const std::string& text) {
  return testing::ThrowsMessage<SolveError>(testing::HasSubstr(text));
}

/// Of small whole numbers, on which products are exact.
template <class T>
Mat<T> whole_numbers(Index rows, Index cols, std::mt19937& random) {
  Mat<T> x(rows, cols);
  for (T& value : x) value = static_cast<T>(random() % 7) - 3;
  return x;
}

/// Of full rank, with its large elements off the diagonal, so that it needs pivoting.
template <class T>
Mat<T> invertible(Index n, std::mt19937& random) {
  Mat<T> x = whole_numbers<T>(n, n, random);
  x.diag().zeros();
  for (Index i = 0; i < n; ++i) x(i, (i + 1) % n) = static_cast<T>(4 * n);
  return x;
}

/// Each system is built from its answer.
template <class T>
void find_planted_answers() {
  for_all([](unsigned seed) {
    std::mt19937 random(seed);
    const Index n = 1 + random() % 12;
    const Index extra = 1 + random() % 5;
    const Index sides = 1 + random() % 3;
    const Mat<T> square = invertible<T>(n, random);
    const Mat<T> x = whole_numbers<T>(n, sides, random);
    const auto is_near = [](const Mat<T>& got, const Mat<T>& want) {
      const double slack = sizeof(T) == 4 ? 1e-6 : 1e-11;
      return norm(got - want, "fro") <= slack * (1 + norm(want, "fro"));
    };
    RC_ASSERT(is_near(solve(square, square * x), x));

    // The residual [-mix' z; z] is orthogonal to the columns of [square; mix square].
    const Mat<T> mix = whole_numbers<T>(extra, n, random);
    const Mat<T> tall = join_cols(square, mix * square);
    const Mat<T> z = whole_numbers<T>(extra, sides, random);
    RC_ASSERT(is_near(solve(tall, tall * x + join_cols(-mix.t() * z, z)), x));

    // The answer of least norm is the one in the span of the rows.
    const Mat<T> wide = join_rows(square, whole_numbers<T>(n, extra, random));
    const Mat<T> shortest = wide.t() * x;
    RC_ASSERT(is_near(solve(wide, wide * shortest), shortest));
  });
}

TEST(Solve, FindsPlantedAnswersOfSquareTallAndWideSystems) {
  find_planted_answers<float>();
  find_planted_answers<double>();
}

TEST(Solve, TakesAMatrixThatIsFactorisedInBlocks) {
  std::mt19937 random(1);
  const mat a = invertible<double>(40, random);
  const mat x = whole_numbers<double>(40, 9, random);
  EXPECT_LT(abs(solve(a.t(), a.t() * x) - x).max(), 1e-12);
}

TEST(Solve, TakesWilkinsonsMatrixWhosePivotsDouble) {
  for (const Index n : {8, 20, 60, 130}) {
    mat a(n, n, fill::eye);
    for (Index row = 1; row < n; ++row) a.submat(row, 0, row, row - 1).fill(-1);
    a.col(n - 1).fill(1);
    const vec x = sqrt(linspace(1, 99, n));
    EXPECT_LT(norm(vec(solve(a, vec(a * x)) - x), "inf"), 1e-10) << n;
  }
}

TEST(Solve, DoesNotMindTheUnitsOfRowsAndColumns) {
  const vec x = solve(mat{{1e-150, 2}, {3e-300, 4e-150}}, vec{5, 11e-150});
  EXPECT_NEAR(x(0) / 1e150, 1, 1e-14);
  EXPECT_NEAR(x(1), 2, 1e-14);
  // A line through times in seconds.
  const vec line = solve(mat{{1, 1.7e9}, {1, 1.7e9 + 1e3}, {1, 1.7e9 + 2e3}}, vec{1, 3, 5});
  EXPECT_NEAR(line(1), 2e-3, 1e-11);
  EXPECT_EQ(solve(mat{1e-310}, vec{2e-310})(0), 2);
}

TEST(Solve, RefusesDependentColumnsAndRowsDespiteRounding) {
  for_all([](unsigned seed) {
    std::mt19937 random(seed);
    const Index n = 2 + random() % 9;
    fmat a = invertible<float>(n, random) / 7;
    a.col(n - 1) = 0.3 * a.col(0) - 0.1 * a.col(n - 2);
    const fmat tall = join_cols(a, a / 3);
    fmat x{1};
    RC_ASSERT(!solve(x, a, ones<fvec>(n)));
    RC_ASSERT(!solve(x, tall, ones<fvec>(2 * n)));
    RC_ASSERT(!solve(x, tall.t(), ones<fvec>(n)));
    RC_ASSERT(as_scalar(x) == 1);
  });
}

TEST(Solve, NamesWhatIsWrong) {
  const mat tall{{1, 0}, {2, 0}, {3, 0}};
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_THAT(([] {
                return solve(mat{{.1, .2, .3}, {.4, .5, .6}, {.7, .8, .9}}, ones(3));
              }),
              is_unsolvable_with("3x3 matrix singular"));
  EXPECT_THAT([] { return solve(zeros(2, 2), ones(2)); }, is_unsolvable_with("singular"));
  EXPECT_THAT([&] { return solve(tall, ones(3)); }, is_unsolvable_with("column 1 of the 3x2"));
  EXPECT_THAT([&] { return solve(tall.t(), ones(2)); }, is_unsolvable_with("row 1 of the 2x3"));
  EXPECT_THAT([&] { return solve(1 / tall, ones(3)); },
              is_unsolvable_with("element (0, 1) of the matrix is inf"));
  EXPECT_THAT(([&] {
                return solve(eye(2, 2), vec{1, nan});
              }),
              is_unsolvable_with("element (1, 0) of the right-hand side is nan"));
  EXPECT_THAT([] { return solve(fmat{1e-30F}, fmat{1e30F}); },
              is_unsolvable_with("too large for float"));
  vec x;
  EXPECT_THAT([&] { return solve(x, tall, ones(2)); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("not 2x1 for 3x2")));
}

TEST(Solve, TakesEmptySystemsAndItsOwnResult) {
  EXPECT_EQ(solve(mat(0, 3), mat(0, 2)).n_elem, 6);
  EXPECT_EQ(solve(mat(3, 0), mat(3, 2)).n_cols, 2);
  EXPECT_EQ(solve(eye(2, 2), mat(2, 0)).n_rows, 2);
  vec x{2, 8};
  EXPECT_TRUE(solve(x, mat{{0, 2}, {4, 0}}, x));
  EXPECT_THAT(x, testing::ElementsAre(2, 1));
}

using SolveDevice = EveryGpu;
SHOAL_ON_EVERY_GPU(SolveDevice);

TEST_P(SolveDevice, AnswersOnTheDeviceOfItsOperands) {
  const fmat a = fmat{{0, 2}, {4, 0}}.to(id());
  const fvec b{8, 2};
  const fvec x = solve(a.t(), b.to(id()));
  EXPECT_EQ(x.device(), id());
  EXPECT_THAT(x.to("cpu"), testing::ElementsAre(1, 2));
  EXPECT_THROW(std::ignore = solve(a, b), UsageError);
}

}  // namespace
}  // namespace shoal::test
