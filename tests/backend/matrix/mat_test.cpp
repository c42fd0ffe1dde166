// What Armadillo cannot be asked: lifetimes, errors, and what crosses to a device.

#include <atomic>
#include <cmath>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "backend/matrix/gpu_backend.h"
#include "backend/matrix/storage.h"
#include "shoal/matrix.h"
#include "support/gpus.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> elements(const MatExpr<float>& x) {
  const fmat host = x.to("cpu");
  return {host.begin(), host.end()};
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "it was not refused";
}
#define EXPECT_REFUSED(action, text) \
  EXPECT_THAT(refusal([&] { static_cast<void>(action); }), HasSubstr(text))

static_assert(!std::is_assignable_v<decltype(std::declval<const fmat&>().row(0)), fmat>);
static_assert(!std::is_constructible_v<MatView<float>, const fmat&>);
static_assert(std::is_nothrow_move_constructible_v<fmat>);

TEST(Mat, IsMadeInColumnMajorOrder) {
  fmat x{{1, 2, 3}, {4, 5, 6}};
  EXPECT_THAT(elements(x), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_EQ(x(1, 2), 6);
  EXPECT_EQ(x.row(1)(1), 5);
  EXPECT_EQ(x.t()(1), 2);
  EXPECT_EQ((x + x)(0, 1), 4);
  x.cols(1, 2).row(0)[1] = 9;
  EXPECT_EQ(x.at(0, 2), 9);
  EXPECT_THAT(elements(vectorise(x, 1)), ElementsAre(1, 2, 9, 4, 5, 6));
  EXPECT_EQ((fmat{7, 8}.n_cols), 2);
  EXPECT_THAT(elements(fmat(1, 2)), ElementsAre(0, 0));
  EXPECT_THAT(elements(fmat(2, 1, fill::value(2.5))), ElementsAre(2.5, 2.5));
  EXPECT_THAT(elements(eye<fmat>(2, 3)), ElementsAre(1, 0, 0, 1, 0, 0));
  EXPECT_THAT(elements(join_rows(fmat(), fmat{1}, fmat{2, 3})), ElementsAre(1, 2, 3));
  x.each_row() = fmat{2, 4, 8};
  x.each_col() /= fmat{1, 2}.t();
  EXPECT_THAT(elements(x), ElementsAre(2, 1, 4, 2, 8, 4));

  auto c = ones<fcube>(2, 3, 4);
  c(1, 2, 3) = 5;
  c *= 2;
  EXPECT_EQ(c.memptr()[23], 10);
  EXPECT_EQ((c + 1)(23), 11);
  EXPECT_EQ(c.slice(3)(1, 2), 10);
}

TEST(Mat, ExpressionsAndViewsOutliveTheirMatrices) {
  const auto make = [] {
    fmat a{1, 2};
    return a + fmat{10, 20} * 2;
  };
  const auto e = make();
  EXPECT_THAT(elements(e), ElementsAre(21, 42));

  fmat a{1, 2, 3};
  auto view = a.cols(1, 2);
  a = fmat{4, 5, 6};
  EXPECT_THAT(elements(view), ElementsAre(5, 6));
  a = fmat{7};
  view += 1;
  EXPECT_THAT(elements(view), ElementsAre(6, 7));
  EXPECT_THAT(elements(a), ElementsAre(7));
}

TEST(Mat, ExpressionsShareOneTypeAndSurviveBeingMoved) {
  fmat a{-1, 2};
  const auto activate = [&](bool is_relu) {
    if (is_relu) return a % (a > 0);
    return a.n_elem > 1 ? abs(a) : a.t() + 1;
  };
  EXPECT_THAT(elements(activate(true)), ElementsAre(0, 2));
  EXPECT_THAT(elements(activate(false)), ElementsAre(1, 2));

  auto e = a + 1;
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_THAT(elements(std::move(e) % std::move(e)), ElementsAre(0, 9));
  EXPECT_THAT(elements(std::move(a) + 1), ElementsAre(0, 3));
  EXPECT_THAT(elements(a), ElementsAre(-1, 2));
  // NOLINTEND(bugprone-use-after-move)
}

TEST(Mat, MayBeFreedByAnotherThreadOrAsItsThreadEnds) {
  std::vector<fmat> made;
  std::thread([&] {
    thread_local const fmat last(2, 2, fill::ones);
    for (int i = 0; i < 40; ++i) made.emplace_back(last * last + i);
  }).join();
  for (int i = 0; i < 40; ++i) EXPECT_EQ(accu(fmat(std::move(made[i]))), 4 * (2 + i));
}

TEST(Mat, CopiesAreSeparateAndMovesAreFree) {
  fmat a{1, 2};
  const float* memory = a.memptr();
  fmat b = a;
  b(0) = 5;
  EXPECT_EQ(a(0), 1);
  b.reset();
  b = std::move(a);
  EXPECT_EQ(b.memptr(), memory);
  fmat c = std::move(b);
  c.reshape(2, 1);
  EXPECT_EQ(c.memptr(), memory);
  EXPECT_EQ(c.n_rows, 2);
  fmat d(3, 3);
  std::swap(c, d);
  EXPECT_EQ(d.memptr(), memory);
  c.swap(d);
  EXPECT_EQ(c.n_elem, 2);
  EXPECT_EQ(d.n_elem, 9);
}

TEST(Mat, BorrowedMemoryIsWrittenThrough) {
  std::vector<float> memory{1, 2, 3, 4, 5, 6};
  fmat whole(memory.data(), 2, 3, false);
  whole = whole.t();
  EXPECT_THAT(memory, ElementsAre(1, 3, 5, 2, 4, 6));
  fmat later(memory.data() + 1, 5, 1, false, true);
  later = fmat(memory.data(), 5, 1, false) + 0;
  EXPECT_THAT(memory, ElementsAre(1, 1, 3, 5, 2, 4));
  EXPECT_REFUSED(later.set_size(2, 2), "strictly borrowed");

  fmat(memory.data(), 2, 3).zeros();
  whole.zeros(1, 1);
  EXPECT_THAT(memory, ElementsAre(1, 1, 3, 5, 2, 4));
}

TEST(Mat, AnyPartMayBeWrittenFromAnyOther) {
  for_all([](unsigned seed) {
    std::mt19937 random(seed);
    constexpr Index kSide = 5;
    const Index rows = 1 + random() % kSide;
    const Index cols = 1 + random() % kSide;
    const auto start = [&](Index length) { return Index(random() % (kSide - length + 1)); };
    for (int i = 0; i < 10; ++i) {
      fmat x = reshape(linspace<fvec>(1, kSide * kSide, kSide * kSide), kSide, kSide);
      const fmat before = x;
      fmat want = x;
      const Index to_row = start(rows), to_col = start(cols), row = start(rows), col = start(cols);
      const bool is_turned = i % 4 == 0;
      for (Index c = 0; c < cols; ++c) {
        for (Index r = 0; r < rows; ++r)
          want(to_row + r, to_col + c) -=
              is_turned ? before(col + c, row + r) : before(row + r, col + c);
      }
      const MatExpr<float> source = is_turned ? x.t() : x;
      x.submat(to_row, to_col, to_row + rows - 1, to_col + cols - 1) -=
          source.submat(row, col, row + rows - 1, col + cols - 1);
      RC_ASSERT(elements(x) == elements(want));
    }
  });
}

TEST(Mat, AnExpressionMayBeNestedToAnyDepth) {
  const fmat x{1, 2};
  // More operations follow the last operand than it has room for.
  EXPECT_THAT(elements(x - (x - (x - (x - (x - (x - (x - (x - (x - (x - (x - 3))))))))))),
              ElementsAre(-2, -1));
  const std::function<MatExpr<float>(int)> negated = [&](int times) -> MatExpr<float> {
    return times == 0 ? x + 1 : -negated(times - 1);
  };
  for (int times = 8; times < 13; ++times)
    EXPECT_EQ(accu(1 - negated(times)), times % 2 == 0 ? -3 : 7);
}

TEST(Mat, MistakesAreNamedAndChangeNothing) {
  fmat a(2, 3, fill::ones);
  fcube c(2, 3, 4);
  EXPECT_REFUSED(a += a.t(), "+ needs operands of one size, not 2x3 and 3x2");
  EXPECT_REFUSED(a *= a, "not 2x3 and 2x3; % multiplies");
  EXPECT_REFUSED(c - fcube(2, 4, 3), "2x3x4 and 2x4x3");
  EXPECT_REFUSED(a(2, 0), "no element (2, 0) in 2x3");
  EXPECT_REFUSED(a(-1), "no element -1");
  EXPECT_REFUSED((a + 1)(0, 3), "no element (0, 3)");
  EXPECT_REFUSED(fmat()(0), "no element 0 in 0x0");
  EXPECT_REFUSED(c(0, 3, 0), "no element (0, 3, 0) in 2x3x4");
  EXPECT_REFUSED(a.row(2), "no row 2 in 2x3");
  EXPECT_REFUSED(a.cols(2, 1), "no columns 2 to 1");
  EXPECT_REFUSED(a.diag(-2), "no diagonal -2");
  EXPECT_REFUSED(c.slice(4), "no slice 4");
  EXPECT_REFUSED(a.col(0) = a.row(0), "a view of 2x1 cannot take a value of 1x3");
  EXPECT_REFUSED(a.each_col() += a.row(0), "each_col of 2x3 needs a vector of 2x1, not 1x3");
  EXPECT_REFUSED(join_cols(a, a.t()), "same number of columns");
  EXPECT_REFUSED(sum(a, 2), "no dim 2");
  EXPECT_REFUSED(var(a, 2), "norm_type");
  EXPECT_REFUSED(fmat().max(), "no least or greatest");
  EXPECT_REFUSED(as_scalar(a), "one element");
  EXPECT_REFUSED(dot(a, a.row(0)), "same number of elements");
  EXPECT_REFUSED(norm(a), "no norm 2 of 2x3");
  EXPECT_REFUSED(clamp(a, 1, 0), "lower limit");
  EXPECT_REFUSED(repmat(a, -1, 1), "-1 by 1 copies");
  EXPECT_REFUSED(a.set_size(-1, -6), "negative");
  EXPECT_REFUSED(fmat(Index{1} << 40, Index{1} << 40), "cannot fit in memory");
  EXPECT_REFUSED(fmat(static_cast<const float*>(nullptr), 1, 1), "null");
  EXPECT_REFUSED((fmat{{1, 2}, {3, 4, 5}}), "1x2 cannot take a value of 1x3");
  EXPECT_REFUSED(fcube(1, 1, 1, fill::eye), "for a matrix");
  EXPECT_THROW(static_cast<void>(a.to("abacus:0")), Error);
  EXPECT_THAT(elements(a), ElementsAre(1, 1, 1, 1, 1, 1));
}

void expect_long_sums(const std::string& device) {
  constexpr Index kLength = 20'000'003;  // Ones stall at 16,777,216.
  const auto column = repmat(fmat(1, 1, fill::ones, device), kLength, 1);
  EXPECT_FLOAT_EQ(accu(column), static_cast<float>(kLength));
  EXPECT_FLOAT_EQ(as_scalar(mean(column.t(), 1)), 1);
}

TEST(Mat, LongSumsDoNotStall) {
  expect_long_sums("cpu");
  constexpr Index kDepth = 1 << 22;
  const auto tenths = repmat(fmat(2, 1, fill::value(0.1)), 1, kDepth);
  const auto units = repmat(fmat(1, 2, fill::ones), kDepth, 1);
  EXPECT_NEAR((tenths * units)(1, 1), 0.1 * kDepth, 1e-6 * kDepth);
}

TEST(Mat, NormsSurviveSquaresOutOfRange) {
  EXPECT_FLOAT_EQ(norm(fmat{3e30F, -4e30F}), 5e30F);
  EXPECT_FLOAT_EQ(norm(fmat{3e-30F, -4e-30F}), 5e-30F);
  EXPECT_EQ(norm(fmat(3, 1)), 0);
  for (const char* kind : {"fro", "inf", "1"}) {
    EXPECT_TRUE(std::isnan(norm(fmat{NAN, 1}, kind))) << kind;
    EXPECT_TRUE(std::isnan(norm(fmat{{NAN, 1}, {2, 3}}, kind))) << kind;
  }
}

TEST(Mat, RandomFillsFollowTheSeedAndTheirDistributions) {
  set_seed(7);
  const auto uniform = randu<fmat>(20'000, 1);
  const mat normal = randn(20'000, 1);
  EXPECT_GT(uniform.min(), 0);
  EXPECT_LT(uniform.max(), 1);
  EXPECT_NEAR(as_scalar(mean(uniform)), 0.5, 0.01);
  EXPECT_NEAR(as_scalar(var(uniform)), 1.0 / 12, 0.003);
  EXPECT_NEAR(as_scalar(mean(normal)), 0, 0.03);
  EXPECT_NEAR(as_scalar(stddev(normal)), 1, 0.02);
  EXPECT_NEAR(as_scalar(mean(abs(normal) > 1.96)), 0.05, 0.006);

  EXPECT_NE(randu<fmat>(1, 1)(0), uniform(0));
  set_seed(7);
  fmat x(2, 2);
  x.row(1).randu();
  EXPECT_THAT(elements(x), ElementsAre(0, uniform(0), 0, uniform(1)));
}

void expect_shared_reads(const std::string& device) {
  const fmat shared(33, 33, fill::ones, device);
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int k = 0; k < 4; ++k) {
    threads.emplace_back([&, k] {
      for (int i = 0; i < 10; ++i) {
        const fmat own = (shared + k) * shared.t();
        if (own.max() == 33.0F * static_cast<float>(k + 1)) ++right;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 40);
}

TEST(Mat, ManyThreadsMayReadOne) {
  expect_shared_reads("cpu");
}

/// Passes everything on to a device, and counts it.
class WatchedGpu final : public Gpu {
 public:
  explicit WatchedGpu(std::shared_ptr<Gpu> gpu) : facts(gpu->info()), gpu_(std::move(gpu)) {}

  [[nodiscard]] const GpuInfo& info() const override { return facts; }
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) override {
    ++allocations;
    return gpu_->allocate(bytes);
  }
  void upload(void* to, const void* from, Index bytes) override {
    bytes_moved += bytes;
    gpu_->upload(to, from, bytes);
  }
  void download(void* to, const void* from, Index bytes) override {
    bytes_moved += bytes;
    gpu_->download(to, from, bytes);
  }
  void copy(void* to, const void* from, Index bytes) override { gpu_->copy(to, from, bytes); }
  void zero(void* to, Index bytes) override { gpu_->zero(to, bytes); }
  void wait() override { gpu_->wait(); }
  [[nodiscard]] const Program& program(const std::string& source) override {
    ++programs;
    return gpu_->program(source);
  }

  GpuInfo facts;
  Index allocations = 0;
  Index bytes_moved = 0;
  Index programs = 0;

 private:
  std::shared_ptr<Gpu> gpu_;
};

fmat ones_on(const detail::Backend& backend, Index rows, Index cols) {
  auto x = detail::owner<fmat>(detail::allocate(backend, {rows, cols}));
  x.ones();
  return x;
}

using MatDevice = EveryGpu;
SHOAL_ON_EVERY_GPU(MatDevice);

TEST_P(MatDevice, NeverMixesOrTransfersUnasked) {
  fmat host{{1, 2}, {3, 4}};
  fmat there = host.to(id());
  EXPECT_EQ(there.device(), id());
  EXPECT_EQ(there.row(0).t().device(), id());
  EXPECT_REFUSED(host + there, "needs operands on one device, not cpu and " + id());
  EXPECT_REFUSED(host * there, "one device");
  EXPECT_REFUSED(there.col(0) = host.col(0), "one device");
  EXPECT_REFUSED(there.each_col() += host.col(0), "one device");
  EXPECT_REFUSED(join_rows(host, there), "one device");
  EXPECT_REFUSED(there(0, 0), ".to(\"cpu\")");
  EXPECT_REFUSED(std::as_const(there)(0), ".to(\"cpu\")");
  EXPECT_REFUSED(there.memptr(), ".to(\"cpu\")");
  EXPECT_EQ(testing::PrintToString(MatExpr<float>(there)),
            testing::PrintToString(MatExpr<float>(host)));
  for (const std::string& other : gpu_ids())
    EXPECT_THAT(elements(there.to(other)), ElementsAre(1, 3, 2, 4));
  host = there;
  EXPECT_EQ(host.device(), id());
}

TEST(MatMemory, StaysWhereItIsWhenGivenAValueOfItsSize) {
  fmat x(8, 8, fill::ones);
  const float* memory = x.memptr();
  x = x * x;
  EXPECT_EQ(x.memptr(), memory);
  EXPECT_EQ(memory[5], 8);
}

TEST(MatRow, IsNeverReducedAlongAGuessedDim) {
  fmat x{1, 2, 6};
  EXPECT_THROW(std::ignore = mean(x.row(0)), UsageError);
  EXPECT_THROW(std::ignore = stddev(x + 1), UsageError);
  EXPECT_EQ(as_scalar(mean(x.row(0), 1)), 3);
  EXPECT_EQ(sum(x).n_cols, 3);
  MatView<float> whole = x;
  whole.col(0).fill(7);
  EXPECT_EQ(x(0, 0), 7);
}

TEST_P(MatDevice, FusesAndKeepsWorkOnTheDevice) {
  const auto watched = std::make_shared<WatchedGpu>(gpu());
  const auto backend = detail::make_gpu_backend(watched, detail::Element::float32);
  fmat x = ones_on(*backend, 5, 5);
  x = tanh(square(x) - 1) + 2 * x;
  EXPECT_EQ(watched->allocations, 1);
  x.each_row() -= mean(x * x.t());
  EXPECT_EQ(watched->bytes_moved, 0);
  EXPECT_EQ(accu(x), 25 * -18);
  EXPECT_EQ(watched->bytes_moved, 4);
  EXPECT_EQ(watched->programs, 1);
}

TEST_P(MatDevice, BuildsOneProgramForAnExpressionAtAnySize) {
  const auto watched = std::make_shared<WatchedGpu>(gpu());
  const auto backend = detail::make_gpu_backend(watched, detail::Element::float32, {0, 0});
  for (const Index rows : {2, 5}) {
    auto x = detail::owner<fmat>(detail::allocate(*backend, {rows, 3}));
    x.fill(static_cast<float>(rows));
    x.row(1).fill(-1);
    EXPECT_THAT(elements(x), testing::AllOf(testing::Contains(-1).Times(3),
                                            testing::Contains(rows).Times(3 * rows - 3)));
  }
  EXPECT_EQ(watched->programs, 1);
}

TEST_P(MatDevice, NeedsOnlyFloat) {
  const auto watched = std::make_shared<WatchedGpu>(gpu());
  watched->facts.has_double = false;
  EXPECT_THAT([&] { detail::make_gpu_backend(watched, detail::Element::float64); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("no double precision")));
  const auto backend = detail::make_gpu_backend(watched, detail::Element::float32);
  EXPECT_EQ(accu(ones_on(*backend, 2, 3)), 6);
}

TEST_P(MatDevice, SumsLongAndServesManyThreads) {
  expect_long_sums(id());
  expect_shared_reads(id());
}

template <class T>
void expect_the_cpus_random_fills(const std::string& device) {
  set_seed(3);
  const Mat<T> uniform(7, 1, fill::randu);
  const Mat<T> normal(3, 1, fill::randn);
  set_seed(3);
  EXPECT_EQ(norm(Mat<T>(7, 1, fill::randu, device).to("cpu") - uniform), 0);
  EXPECT_LT(norm(Mat<T>(3, 1, fill::randn, device).to("cpu") - normal), 1e-5);
}

TEST_P(MatDevice, SmallRandomFillsAreTheCpus) {
  expect_the_cpus_random_fills<float>(id());
  if (gpu()->info().has_double) expect_the_cpus_random_fills<double>(id());
}

}  // namespace
}  // namespace shoal::test
