// Times the same statements on shoal and Armadillo. docs/performance.md has the command.

#include <algorithm>
#include <cstdio>
#include <ctime>

#include <shoal/armadillo.h>

namespace {

/// The least CPU time of a call, in microseconds, over several rounds of 20 ms.
template <class Work>
double microseconds(const Work& work) {
  double best = 1e30;
  for (int round = 0, calls = 1; round < 5;) {
    const std::clock_t start = std::clock();
    for (int i = 0; i < calls; ++i) work();
    const double spent = 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    if (spent < 20'000) {
      calls *= 2;
      continue;
    }
    best = std::min(best, spent / calls);
    ++round;
  }
  return best;
}

template <class Matrix, class Statement>
double time_on(int rows, int cols, const Statement& statement) {
  Matrix a(rows, cols), b(rows, cols), v(rows, 1), c(rows, cols);
  a.randu();
  b.randu();
  v.randu();
  return microseconds([&] { statement(a, b, v, c); });
}

template <class Statement>
void compare(const char* text, int rows, int cols, const Statement& statement) {
  const double ours = time_on<shoal::fmat>(rows, cols, statement);
  const double theirs = time_on<arma::fmat>(rows, cols, statement);
  std::printf("| `%s` | %d x %d | %.3g | %.3g | %.2f |\n", text, rows, cols, ours, theirs,
              theirs / ours);
}

}  // namespace

#define COMPARE(rows, cols, ...)                                                           \
  compare(#__VA_ARGS__, rows, cols,                                                        \
          []([[maybe_unused]] auto& a, [[maybe_unused]] auto& b, [[maybe_unused]] auto& v, \
             auto& c) { __VA_ARGS__; })

int main() try {
  std::puts("| Statement | Size | shoal, us | Armadillo, us | Speed-up |");
  std::puts("| --- | --- | --- | --- | --- |");
  for (const int n : {8, 128, 1024}) {
    COMPARE(n, n, c = a % b + 2 * a);
    COMPARE(n, n, c = 1 / (1 + exp(-a)));
    COMPARE(n, n, c = a.t());
    COMPARE(n, n, c = a * b);
    COMPARE(n, n, c = a.t() * b);
    COMPARE(n, n, c = a * b.t());
    COMPARE(n, n, c = a * v);
    COMPARE(n, n, c = a.t() * v);
    COMPARE(n, n, c = sum(a, 0));
    COMPARE(n, n, c = max(a, 1));
    COMPARE(n, n, c(0) = accu(square(a - b)));
    COMPARE(n, n, c.randn());
  }
  COMPARE(10, 10000, c.each_col() += v);
  COMPARE(10, 10000, c = max(a, 0));
  COMPARE(10, 10000, c = sum(a, 1));
  COMPARE(10, 10000, c = a * b.t());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
