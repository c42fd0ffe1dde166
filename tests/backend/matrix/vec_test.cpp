#include <cmath>
#include <functional>
#include <vector>

#include <gmock/gmock.h>

#include "shoal/matrix.h"
#include "support/gpus.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;

std::vector<double> values_of(const MatExpr<double>& x) {
  const mat host = x.to("cpu");
  return {host.begin(), host.end()};
}

auto is_refused_with(const std::string& text) {
  return testing::ThrowsMessage<UsageError>(testing::HasSubstr(text));
}

auto has_size(Index rows, Index cols) {
  const auto size = [](const MatExpr<double>& x) { return std::pair{x.n_rows, x.n_cols}; };
  return testing::ResultOf(size, std::pair{rows, cols});
}

static_assert(std::is_nothrow_move_constructible_v<vec>);
static_assert(std::is_same_v<decltype(mat() * vec()), vec>);
static_assert(std::is_same_v<decltype(rowvec() * mat()), rowvec>);
static_assert(std::is_same_v<decltype(vec() * rowvec()), mat>);
static_assert(std::is_same_v<decltype(solve(mat(), vec() + 1)), vec>);
static_assert(std::is_same_v<decltype(zeros(3)), vec>);
static_assert(std::is_same_v<decltype(zeros(3, 1)), mat>);
static_assert(!std::is_assignable_v<decltype(std::declval<const vec&>().head(1)), vec>);

TEST(Vec, IsMadeAsInArmadillo) {
  EXPECT_THAT(vec(), has_size(0, 1));
  EXPECT_THAT(rowvec(), has_size(1, 0));
  EXPECT_THAT(vec(0, 1), has_size(0, 1));
  EXPECT_THAT(vec(mat()), has_size(0, 1));
  EXPECT_THAT(vec(3), has_size(3, 1));
  EXPECT_THAT(ones<rowvec>(3), has_size(1, 3));
  EXPECT_THAT(values_of(vec(2)), ElementsAre(0, 0));
  EXPECT_THAT(values_of(vec{2}), ElementsAre(2));
  EXPECT_THAT(values_of(rowvec(2, fill::value(7))), ElementsAre(7, 7));
  EXPECT_THAT(values_of(linspace(1, 2, 5)), ElementsAre(1, 1.25, 1.5, 1.75, 2));
  EXPECT_THAT(values_of(linspace<rowvec>(1, 2, 1)), ElementsAre(2));

  std::vector<double> memory{1, 2, 3};
  vec copied = memory;
  vec also_copied(memory.data(), 3);
  rowvec borrowing(memory.data(), 3, false);
  copied(0) = also_copied(0) = 9;
  borrowing *= 2;
  EXPECT_THAT(memory, ElementsAre(2, 4, 6));

  copied = {4, 5};
  EXPECT_THAT(copied, has_size(2, 1));
  copied.resize(3);
  EXPECT_THAT(values_of(copied), ElementsAre(4, 5, 0));
  copied.ones(4);
  EXPECT_THAT(values_of(copied), ElementsAre(1, 1, 1, 1));
  copied.reset();
  EXPECT_THAT(copied, has_size(0, 1));
  borrowing.set_size(5);
  EXPECT_THAT(borrowing, has_size(1, 5));
}

TEST(Vec, KeepsItsShapeAlsoThroughAMat) {
  vec v{1, 2};
  mat& same = v;
  mat wide(2, 3, fill::ones);
  EXPECT_THAT([&] { v = v.t(); },
              is_refused_with("Col has one column, so it cannot be 1x2; transpose"));
  EXPECT_THAT([&] { static_cast<void>(rowvec(wide)); },
              is_refused_with("Row has one row, so it cannot be 2x3"));
  for (const std::function<void()>& action : std::vector<std::function<void()>>{
           [&] { same = wide; }, [&] { same = wide + 1; }, [&] { same = std::move(wide); },
           [&] { same.set_size(1, 2); }, [&] { same.reshape(1, 2); }, [&] { same.resize(2, 2); },
           [&] { same.zeros(2, 2); }, [&] { same.swap(wide); }, [&] { wide.swap(same); },
           [&] { const vec taken = std::move(wide); }, [&] { const vec made(2, 2); }})
    EXPECT_THAT(action, is_refused_with("Col has one column"));
  EXPECT_THAT(values_of(v), ElementsAre(1, 2));
  EXPECT_THAT(wide, has_size(2, 3));

  mat taken = std::move(same);
  EXPECT_THAT(v, has_size(0, 1));
  taken = wide;
  same = mat();
  EXPECT_THAT(v, has_size(0, 1));
}

TEST(Vec, HasPartsThatWriteThrough) {
  vec v{1, 2, 3, 4};
  v.tail(3) = v.head(3);
  v.subvec(0, 1) *= 10;
  EXPECT_THAT(values_of(v), ElementsAre(10, 10, 2, 3));
  EXPECT_THAT((v.t() + 1).tail(2), has_size(1, 2));
  EXPECT_THAT(values_of((v.t() + 1).tail(2)), ElementsAre(3, 4));
  EXPECT_THAT(v.tail(0), has_size(0, 1));
  EXPECT_THAT([&] { v.head(5); }, is_refused_with("4x1 has no head of 5 elements"));
  EXPECT_THAT([&] { v.subvec(2, 4); }, is_refused_with("no rows 2 to 4"));
}

void expect_single_numbers(const std::string& device) {
  const frowvec r = frowvec{2, -4, 8, 6}.to(device);
  const fvec v = r.t();
  EXPECT_EQ(sum(r), 12);
  EXPECT_EQ(sum(v % v - 1), 116);
  EXPECT_EQ(prod(r), -384);
  EXPECT_EQ(mean(2 * r), 6);
  EXPECT_EQ(min(v), -4);
  EXPECT_EQ(max(abs(r.head(2))), 4);
  EXPECT_EQ(index_min(r), 1);
  EXPECT_EQ(index_max(trans(v)), 2);
  EXPECT_EQ(var(r), 28);
  EXPECT_EQ(var(v, 1), 21);
  EXPECT_EQ(stddev(v), std::sqrt(28.0F));
  EXPECT_EQ(as_scalar(r * v), 120);
  EXPECT_EQ(dot(r, v), 120);
  EXPECT_EQ(sum(r, 0).n_cols, 4);
}

TEST(Vec, ReducesToOneNumber) {
  expect_single_numbers("cpu");
  EXPECT_EQ(sum(vec()), 0);
  EXPECT_EQ(prod(vec()), 1);
  EXPECT_THAT([] { return mean(vec()); }, is_refused_with("0x1 has no mean"));
}

using VecDevice = EveryGpu;
SHOAL_ON_EVERY_GPU(VecDevice);

TEST_P(VecDevice, ReducesToOneNumber) {
  expect_single_numbers(id());
}

}  // namespace
}  // namespace shoal::test
