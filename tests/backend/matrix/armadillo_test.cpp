// Holds Mat and Cube to Armadillo's answers, which are always worked out in double.

// Armadillo then needs no library.
#define ARMA_DONT_USE_WRAPPER
#define ARMA_DONT_USE_BLAS
#define ARMA_DONT_USE_LAPACK
#define ARMA_DONT_USE_HDF5
#define ARMA_DONT_USE_ARPACK
#define ARMA_DONT_USE_SUPERLU
#include "shoal/armadillo.h"

#include <cmath>
#include <limits>
#include <random>
#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backend/matrix/gpu_backend.h"
#include "backend/matrix/storage.h"
#include "support/every_target.h"
#include "support/gpus.h"

namespace shoal::test {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Either side of each vector, tile and block.
constexpr std::array<Index, 22> kSides{0,  1,  1,  2,  3,  5,  6,  7,  8,  9,   13,
                                       15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129};

template <class T>
class Trial {
 public:
  /// One value on both sides.
  struct Twin {  // NOLINT(bugprone-exception-escape): moving a Mat may copy it.
    arma::mat want;
    MatExpr<T> got;
    std::string text;
  };

  explicit Trial(const detail::Backend& backend) : backend_(backend) {}
  explicit Trial(const std::string& device)
      : Trial(detail::find_backend(device, detail::kElement<T>)) {}

  Index below(Index limit) { return static_cast<Index>(random_() % limit); }
  Index side() { return kSides[below(kSides.size())]; }

  /// Small whole numbers, on which sums and products are exact in any order.
  arma::mat whole(Index rows, Index cols) {
    arma::mat x(rows, cols);
    for (double& value : x) value = static_cast<double>(below(9) - 4);
    return x;
  }

  [[nodiscard]] Mat<T> put(const arma::mat& x) const {
    Mat<T> host(Index(x.n_rows), Index(x.n_cols));
    std::copy(x.begin(), x.end(), host.begin());
    return detail::owner<Mat<T>>(detail::transfer(detail::Access::array(host), backend_));
  }

  /// Within so many units of rounding, of the answer or of `floor` if that is larger.
  static void expect_values(const T* got, const double* want, Index count, double ulps,
                            double floor) {
    for (Index i = 0; i < count; ++i) {
      const auto rounded = static_cast<T>(want[i]);
      const double slack =
          ulps * std::numeric_limits<T>::epsilon() * std::max(std::abs(want[i]), floor);
      if (got[i] == rounded || (std::isnan(got[i]) && std::isnan(rounded))) continue;
      if (std::isfinite(rounded) && std::abs(got[i] - want[i]) <= slack) continue;
      FAIL() << fmt::format("element {} is {}, not {}", i, got[i], want[i]);
    }
  }

  static void expect(const MatExpr<T>& got, const arma::mat& want, const std::string& what,
                     double ulps = 0, double floor = 1) {
    SCOPED_TRACE(fmt::format("{}, {}x{} of {} bytes", what, want.n_rows, want.n_cols, sizeof(T)));
    ASSERT_EQ(got.n_rows, want.n_rows);
    ASSERT_EQ(got.n_cols, want.n_cols);
    expect_values(got.to("cpu").memptr(), want.memptr(), got.n_elem, ulps, floor);
  }

  static void expect(const CubeExpr<T>& got, const arma::cube& want, const std::string& what) {
    SCOPED_TRACE(what);
    ASSERT_THAT((std::array{got.n_rows, got.n_cols, got.n_slices}),
                testing::ElementsAre(want.n_rows, want.n_cols, want.n_slices));
    expect_values(got.to("cpu").memptr(), want.memptr(), got.n_elem, 4, 1);
  }

  /// A random expression of that size, with exact arithmetic.
  Twin grow(Index rows, Index cols, int depth) {
    if (depth == 0) {
      const arma::mat x = whole(rows, cols);
      return {x, put(x), "x"};
    }
    Twin made = below(2) == 0 ? grow_map(rows, cols, depth - 1) : grow_shape(rows, cols, depth - 1);
    const auto is_large = [](double value) { return std::abs(value) > 100; };
    if (std::none_of(made.want.begin(), made.want.end(), is_large)) return made;
    return {arma::clamp(made.want, -99.0, 98.0), clamp(made.got, -99, 98),
            "clamp(" + made.text + ")"};
  }

  void expressions(int count) {
    for (int i = 0; i < count; ++i) {
      const Index rows = side();
      const Twin x = grow(rows, std::min(side(), 2000 / (rows + 1)), 1 + i % 5);
      expect(x.got, x.want, x.text);
    }
  }

  void long_expression(Index rows, Index cols) {
    const arma::mat x = whole(rows, cols);
    const Twin sum = chain(x, put(x), 14);
    expect(sum.got, sum.want, "more operands and steps than one pass takes");
  }

  void functions() {
    arma::mat x{0,    1,     -1,     0.5,   -0.5,  2.5,   -1.5, 1e-20, -3e-6, 19,  -19,
                87.5, 88.5,  89,     -87,   -103,  -200,  200,  705,   709.5, 711, -700,
                -2e3, 3.8e4, -4.1e4, 3.1e9, -3e38, 1e-37, kInf, -kInf, kNan};
    x.resize(1, 131);
    for (Index i = 31; i < 131; ++i)
      x[i] = static_cast<double>(below(20001) - 10000) / (i % 2 == 0 ? 1e3 : 1e4);
    for (double& value : x) value = static_cast<T>(value);
    const Mat<T> own = put(x);
    // A GPU may flush subnormals; and near their roots, sines are right only in absolute terms.
    const double tiny = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
#define SHOAL_CHECK(f, floor) expect(f(own), arma::f(x), #f, 16, floor)
    // clang-format off
    SHOAL_CHECK(abs, 0); SHOAL_CHECK(sign, 0); SHOAL_CHECK(square, tiny); SHOAL_CHECK(sqrt, 0);
    SHOAL_CHECK(floor, 0); SHOAL_CHECK(ceil, 0); SHOAL_CHECK(round, 0); SHOAL_CHECK(trunc, 0);
    SHOAL_CHECK(exp, tiny); SHOAL_CHECK(exp2, tiny); SHOAL_CHECK(expm1, 0); SHOAL_CHECK(log, 0);
    SHOAL_CHECK(log2, 0); SHOAL_CHECK(log10, 0); SHOAL_CHECK(log1p, 0); SHOAL_CHECK(sin, 1);
    SHOAL_CHECK(cos, 1); SHOAL_CHECK(tan, 1); SHOAL_CHECK(asin, 0); SHOAL_CHECK(acos, 0);
    SHOAL_CHECK(atan, 0); SHOAL_CHECK(sinh, 0); SHOAL_CHECK(cosh, 0); SHOAL_CHECK(tanh, 0);
    SHOAL_CHECK(erf, 0);
    // clang-format on
#undef SHOAL_CHECK
    for (const double power : {2.0, 3.0, -0.5})
      expect(pow(own, power), arma::pow(x, power), "pow", 16, tiny);
    expect(3 / own, 3 / x, "a scalar over it", 4, tiny);
    expect(own / 3, x / 3, "over a scalar", 4, tiny);
    expect(own / (own + 1), x / (x + 1), "a quotient", 4, tiny);
    expect(clamp(own, -1, 2), arma::clamp(x, -1.0, 2.0), "clamp");
    expect(own != own, arma::conv_to<arma::mat>::from(x != arma::mat(x)),
           "NaN differs from itself");
    expect(max(own, 1), arma::max(x, 1), "max passes over NaN");
    EXPECT_EQ(own.index_min(), x.index_min());
    EXPECT_TRUE(own.has_nan());
    EXPECT_FALSE(own.cols(0, 28).has_nan());
    EXPECT_FALSE(own.cols(0, 28).is_finite());
    EXPECT_TRUE(own.cols(0, 27).is_finite());
  }

  /// Each side lies straight or transposed, by the bits of `turns`, inside a larger matrix.
  void product(Index rows, Index depth, Index cols, int turns) {
    const arma::mat a = whole(rows, depth);
    const arma::mat b = whole(depth, cols);
    expect(inset(a, (turns & 1) != 0) * inset(b, (turns & 2) != 0), a * b,
           fmt::format("a product {} deep, turns {}", depth, turns));
  }

  void products(int count) {
    for (int i = 0; i < count; ++i) product(side(), side(), side(), i % 4);
    for (Index i = 0; i < 16; ++i) product(1 + i / 4, 1 + i % 4, 1 + below(4), below(4));
    for (int turns = 0; turns < 4; ++turns) {
      product(259, 19, 7, turns);
      product(17, 255 + turns, 13, turns);
      product(1, 1031, 3, turns);
      product(1031, 3, 1, turns);
    }
  }

  void reductions(Index rows, Index cols, bool turned) {
    const arma::mat x = whole(rows, cols);
    const MatExpr<T> own = inset(x, turned);
    // In double, the rounding of Armadillo's own long sums shows.
    constexpr double kSquaresUlps = sizeof(T) == 4 ? 16 : 2000;
    const auto numbers = [](const arma::umat& places) {
      return arma::conv_to<arma::mat>::from(places);
    };
    for (const int dim : {0, 1}) {
      SCOPED_TRACE(fmt::format("dim {} of {}x{}", dim, rows, cols));
      expect(sum(own, dim), arma::sum(x, dim), "sum");
      expect(mean(own, dim), arma::mean(x, dim), "mean", 4);
      expect(min(own, dim), arma::min(x, dim), "min");
      expect(max(own, dim), arma::max(x, dim), "max");
      expect(index_min(own, dim), numbers(arma::index_min(x, dim)), "index_min");
      expect(index_max(own, dim), numbers(arma::index_max(x, dim)), "index_max");
      expect(var(own, 0, dim), arma::var(x, 0, dim), "var", kSquaresUlps);
      expect(stddev(own, 1, dim), arma::stddev(x, 1, dim), "stddev", kSquaresUlps);
      const arma::mat signs = arma::sign(arma::mat(x + 0.5));
      expect(prod(sign(own + 0.5), dim), arma::prod(signs, dim), "prod");
    }
    EXPECT_EQ(accu(own), arma::accu(x));
    EXPECT_EQ(trace(own), arma::trace(x));
    EXPECT_EQ(dot(own, vectorise(own)), arma::accu(arma::mat(x % x)));
    EXPECT_FLOAT_EQ(norm(own, "fro"), std::sqrt(arma::accu(arma::mat(x % x))));
    EXPECT_EQ(norm(own, 1), arma::norm(x, 1));
    EXPECT_EQ(norm(own, "inf"), arma::norm(x, "inf"));
    if (x.is_empty()) return;
    EXPECT_EQ(own.min(), x.min());
    EXPECT_EQ(own.max(), x.max());
    EXPECT_EQ(own.index_min(), x.index_min());
    EXPECT_EQ(own.index_max(), x.index_max());
  }

  void reductions(int count) {
    for (int i = 0; i < count; ++i) reductions(side(), side(), i % 2 == 0);
    for (const Index length : {0, 1025, 8193}) {
      reductions(length, 3, false);
      reductions(2, length, false);
    }
  }

  /// Each write reads the matrix that it changes, whose last row and column are `n`.
  void overlapping_writes(Index n) {
    arma::mat x = whole(n + 1, n + 1);
    Mat<T> own = put(x);
    // Armadillo is given a copy to read, so that its answer does not rest on its own care.
    const auto check = [&](const char* what, const auto& write) {
      write(x, arma::mat(x));
      write(own, own);
      expect(own, x, what);
    };
#define SHOAL_CHECK(...) \
  check(#__VA_ARGS__, [&](auto& a, [[maybe_unused]] const auto& b) { __VA_ARGS__; })
    SHOAL_CHECK(a = b.t());
    SHOAL_CHECK(a += b.t());
    SHOAL_CHECK(a.cols(1, n) = b.cols(0, n - 1));
    SHOAL_CHECK(a.rows(0, n - 1) -= b.rows(1, n));
    SHOAL_CHECK(a.submat(1, 1, n, n) = b.submat(0, 0, n - 1, n - 1));
    SHOAL_CHECK(a.row(n) = b.col(0).t());
    SHOAL_CHECK(a.each_col() -= b.col(0));
    SHOAL_CHECK(a.each_row() += b.row(1));
    SHOAL_CHECK(a.each_col() %= b.col(1));
    SHOAL_CHECK(a.diag(-1) += 2);
    SHOAL_CHECK(a.col(1).fill(3));
    SHOAL_CHECK(a.cols(0, 1).eye());
    SHOAL_CHECK(a = clamp(b, -9.0, 9.0));
    SHOAL_CHECK(a *= b);
    SHOAL_CHECK(a = b.rows(1, n));
    SHOAL_CHECK(a = b.t());
    SHOAL_CHECK(a.resize(n + 3, n - 1));
    SHOAL_CHECK(a.reshape(n - 1, n + 3));
    SHOAL_CHECK(a.reshape(n + 2, n + 1));
#undef SHOAL_CHECK
  }

  void cubes(Index rows, Index cols, Index slices) {
    SCOPED_TRACE(fmt::format("{}x{}x{}", rows, cols, slices));
    const arma::mat flat = whole(rows * cols, slices);
    arma::cube x(flat.memptr(), rows, cols, slices);
    Cube<T> own = reshape(put(flat), rows, cols, slices);
    expect(2 * own % own - abs(own), 2 * x % x - arma::abs(x), "arithmetic");
    for (const int dim : {0, 1, 2}) {
      expect(sum(own, dim), arma::sum(x, dim), "sum");
      expect(mean(own, dim), arma::mean(x, dim), "mean");
      expect(max(own, dim), arma::max(x, dim), "max");
    }
    if (x.is_empty()) return;
    const Index last = slices - 1;
    x.slice(last).row(0) += x.slice(0).row(rows - 1);
    own.slice(last).row(0) += own.slice(0).row(rows - 1);
    expect(join_slices(own, own.slices(last, last)),
           arma::join_slices(x, arma::cube(x.slices(last, last))), "join");
    expect(vectorise(own), arma::vectorise(x), "vectorise");
    EXPECT_EQ(own.index_max(), x.index_max());
  }

  void everything(int count) {
    expressions(5 * count);
    long_expression(17, 67);
    functions();
    products(count);
    reductions(count / 2);
    for (const Index n : {2, 36}) overlapping_writes(n);
    for (const auto [rows, cols, slices] :
         {std::array{3, 5, 7}, {1, 17, 1}, {33, 1, 2}, {2, 0, 3}, {2, 3, 0}})
      cubes(rows, cols, slices);
  }

 private:
  [[nodiscard]] MatExpr<T> inset(const arma::mat& x, bool turned) const {
    if (turned) return inset(x.t(), false).t();
    if (x.is_empty()) return put(x);
    arma::mat frame(x.n_rows + 3, x.n_cols + 2);
    frame.fill(kNan);
    frame.submat(1, 1, x.n_rows, x.n_cols) = x;
    return put(frame).submat(1, 1, Index(x.n_rows), Index(x.n_cols));
  }

  static Twin chain(const arma::mat& x, const Mat<T>& own, int links) {
    if (links == 0) return {x, own, ""};
    const Twin rest = chain(x, own, links - 1);
    return {x - arma::mat(arma::abs(rest.want)), own - abs(-(-rest.got)), ""};
  }

  // Each production is one text, which both libraries compile.
#define SHOAL_TWIN(...)                                                   \
  twin(#__VA_ARGS__, a, b, [&](const auto& x, const auto& y, auto keep) { \
    static_cast<void>(y);                                                 \
    return keep(__VA_ARGS__);                                             \
  })

  template <class Form>
  static Twin twin(const char* text, const Twin& a, const Twin& b, const Form& form) {
    const auto in_arma = []<class X>(const X& x) -> arma::mat {
      if constexpr (std::is_same_v<typename X::elem_type, double>) {
        return x;
      } else {
        return arma::conv_to<arma::mat>::from(arma::umat(x));
      }
    };
    return {form(a.want, b.want, in_arma),
            form(a.got, b.got, [](const MatExpr<T>& x) { return x; }),
            fmt::format("[{} of {}, {}]", text, a.text, b.text)};
  }

  Twin grow_map(Index rows, Index cols, int depth) {
    const Twin a = grow(rows, cols, depth);
    const Index pick = below(22);
    const Twin b =
        pick < 6 ? a : grow(pick < 20 ? rows : 1, pick < 18 || pick >= 20 ? cols : 1, depth);
    // clang-format off
    switch (pick) {
      case 0: return SHOAL_TWIN(-x);
      case 1: return SHOAL_TWIN(square(x));
      case 2: return SHOAL_TWIN(3 - x);
      case 3: return SHOAL_TWIN(x - 1);
      case 4: return SHOAL_TWIN(2 * x);
      case 5: return SHOAL_TWIN(x > 1);
      case 6: return SHOAL_TWIN(x < y);
      case 7: return SHOAL_TWIN(x <= y);
      case 8: return SHOAL_TWIN(x >= y);
      case 9: return SHOAL_TWIN(x == y);
      case 10: return SHOAL_TWIN(min(x, y));
      case 11: return SHOAL_TWIN(max(x, y));
      case 12: case 13: return SHOAL_TWIN(x + y);
      case 14: case 15: return SHOAL_TWIN(x - y);
      case 16: case 17: return SHOAL_TWIN(x % y);
      case 18: return SHOAL_TWIN(x.each_col() + y);
      case 19: return SHOAL_TWIN(y - x.each_col());
      case 20: return SHOAL_TWIN(x.each_row() % y);
      default: return SHOAL_TWIN(x.each_row() - y);
    }
    // clang-format on
  }

  Twin grow_shape(Index rows, Index cols, int depth) {
    const Index some = below(5);
    const Index top = below(rows + 1);
    const Index left = below(cols + 1);
    const Index down = rows % 3 == 0 ? 3 : below(2) == 0 ? std::max<Index>(rows, 1) : 1;
    const Index across = cols % 5 == 0 ? 5 : below(2) == 0 ? std::max<Index>(cols, 1) : 1;
    const bool is_empty = rows * cols == 0;
    Index pick = below(8);
    if (pick == 1 && is_empty) pick = 0;
    if (pick == 7 && rows != 1 && cols != 1) pick = 0;
    const std::array<std::array<Index, 4>, 8> sizes{
        {{cols, rows},
         {rows + some + 1, cols + 2},
         {rows, some, some, cols},
         {top, cols, rows - top, cols},
         {rows, left, rows, cols - left},
         {rows / down, cols / across},
         {cols + some % 2, rows},
         {rows == 1 ? some : rows, rows == 1 ? cols : some}}};
    const Twin a = grow(sizes[pick][0], sizes[pick][1], depth);
    const Twin b = grow(sizes[pick][2], sizes[pick][3], pick >= 2 && pick <= 4 ? depth : 0);
    // clang-format off
    switch (pick) {
      case 0: return SHOAL_TWIN(x.t());
      case 1: return SHOAL_TWIN(x.submat(some, 1, some + rows - 1, cols));
      case 2: return SHOAL_TWIN(x * y);
      case 3: return SHOAL_TWIN(join_cols(x, y));
      case 4: return SHOAL_TWIN(join_rows(x, y));
      case 5: return SHOAL_TWIN(repmat(x, down, across));
      case 6: return SHOAL_TWIN(reshape(x, rows, cols));
      default: return SHOAL_TWIN(sum(x, rows == 1 ? 0 : 1));
    }
    // clang-format on
  }
#undef SHOAL_TWIN

  const detail::Backend& backend_;
  std::mt19937_64 random_{sizeof(T)};
};

using MatOnCpu = EveryTarget;
SHOAL_ON_EVERY_TARGET(MatOnCpu);

TEST_P(MatOnCpu, AgreesWithArmadillo) {
  Trial<float>("cpu").everything(40);
  Trial<double>("cpu").everything(40);
}

TEST(Mat, ProductsThatAreSharedOutAgreeWithArmadillo) {
  // Armadillo's own product would take long, so each is checked on a vector.
  Trial<double> trial("cpu");
  for (const auto [rows, cols] : {std::array{523, 331}, {331, 523}}) {
    const arma::mat a = trial.whole(rows, 401);
    const arma::mat b = trial.whole(401, cols);
    const arma::mat v = trial.whole(cols, 1) + 5;
    trial.expect(trial.put(a) * trial.put(b) * trial.put(v), a * arma::mat(b * v), "a b v");
  }
  trial.product(2, 65537, 3, 1);
}

using MatOnGpu = EveryGpu;
SHOAL_ON_EVERY_GPU(MatOnGpu);

TEST_P(MatOnGpu, AgreesWithArmadillo) {
  Trial<float>(id()).everything(24);
  if (gpu()->info().has_double) Trial<double>(id()).everything(12);
}

template <class T>
void try_each_common_kernel(const std::string& device) {
  Trial<T> trial(device);
  trial.long_expression(3, 2);
  const arma::mat x = trial.whole(3, 261);
  const Mat<T> own = trial.put(x);
  trial.expect(own.cols(0, 66).t() - 1, arma::mat(x.cols(0, 66)).t() - 1, "a transpose");
  trial.expect(sum(own, 0), arma::sum(x, 0), "sums down");
  trial.expect(max(own, 1), arma::max(x, 1), "maxima across");
  trial.product(65, 9, 2, sizeof(T) == 4 ? 0 : 3);
}

TEST_P(MatOnGpu, SmallCasesOfTheCommonKernelsAgree) {
  try_each_common_kernel<float>(id());
  if (gpu()->info().has_double) try_each_common_kernel<double>(id());
}

/// Gives all work the programs that are meant for large matrices.
std::unique_ptr<detail::Backend> eager_backend(const std::shared_ptr<Gpu>& gpu) {
  return detail::make_gpu_backend(gpu, detail::Element::float32, {0, 0, 1});
}

void try_printed_kernel(Trial<float>& trial, Index rows, Index cols) {
  const arma::mat a = trial.whole(rows, cols);
  const arma::mat b = trial.whole(cols, rows);
  const fmat own = trial.put(a);
  const auto ramp = detail::expression<fmat>(detail::ramp(detail::Access::array(own), 1, rows));
  arma::mat places(rows, cols);
  std::iota(places.begin(), places.end(), 0);
  trial.expect(ramp - max(own, 1 - trial.put(b).t()) % tanh(own),
               places - arma::mat(arma::max(a, arma::mat(1 - b.t())) % arma::tanh(a)), "printed",
               64);
}

/// Its operands and result are packed, so that it needs no printed kernel.
void try_wide_product(Trial<float>& trial, Index rows, Index depth, Index cols, bool turned) {
  const arma::mat a = trial.whole(rows, depth);
  const arma::mat b = trial.whole(depth, cols);
  trial.expect(turned ? trial.put(a.t()).t() * trial.put(b.t()).t() : trial.put(a) * trial.put(b),
               a * b, "a product in wide tiles");
}

TEST_P(MatOnGpu, SmallCasesOfTheKernelsForLargeMatricesAgree) {
  const auto backend = eager_backend(gpu());
  Trial<float> trial(*backend);
  try_printed_kernel(trial, 17, 3);
  try_wide_product(trial, 65, 9, 67, false);
}

TEST_P(MatOnGpu, KernelsForLargeMatricesAgreeAroundTheirTiles) {
  const auto backend = eager_backend(gpu());
  Trial<float> trial(*backend);
  for (const auto [rows, cols] :
       {std::array{1, 1}, {1025, 1}, {1, 1023}, {15, 65}, {16, 64}, {131, 63}})
    try_printed_kernel(trial, rows, cols);
  for (const bool turned : {false, true}) {
    try_wide_product(trial, 127, 7, 129, turned);
    try_wide_product(trial, 128, 16, 128, turned);
    try_wide_product(trial, 257, 1, 67, turned);
    try_wide_product(trial, 67, 263, 71, turned);
  }
}

template <class Printable>
std::string printed(const Printable& x) {
  std::ostringstream text;
  x.print(text, "x:");
  text << x;
  return text.str();
}

TEST(Mat, PrintsAsArmadilloDoes) {
  for (const double odd : {0.0, -9.99, 10.0, -100.0, 1e-4, kInf, -kInf, kNan}) {
    const arma::mat x{{1.23456, odd}, {-0.5, 3}, {0, 7}};
    EXPECT_EQ(printed(as_shoal(x)), printed(x));
  }
  EXPECT_EQ(printed(fmat(0, 3)), printed(arma::mat(0, 3)));
  arma::cube c(2, 1, 2, arma::fill::ones);
  c(1, 0, 1) = 250;
  EXPECT_EQ(printed(as_shoal(c)), printed(c));
  EXPECT_EQ(printed(fcube(2, 0, 1)), printed(arma::cube(2, 0, 1)));
}

TEST(Mat, SharesMemoryWithArmadillo) {
  arma::mat theirs{{1, 2, 3}, {4, 5, 6}};
  mat shared = as_shoal(theirs);
  EXPECT_EQ(shared.memptr(), theirs.memptr());
  shared = mat{{0, 1}, {1, 0}} * shared;
  EXPECT_EQ(theirs(0, 2), 6);
  EXPECT_THROW(shared = mat(3, 3), UsageError);

  mat ours(2, 3);
  arma::mat lent = as_arma(ours);
  EXPECT_EQ(lent.memptr(), ours.memptr());
  lent = theirs + 1;
  EXPECT_EQ(ours(1, 0), 2);
  Trial<double>::expect(ours.t(), to_arma(ours.t()), "a copy");

  cube block(2, 3, 4, fill::randu);
  EXPECT_EQ(as_arma(block).memptr(), block.memptr());
  EXPECT_EQ(to_arma(block + 1)(1, 2, 3), block(1, 2, 3) + 1);
}

}  // namespace
}  // namespace shoal::test
