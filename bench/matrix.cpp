// Times the same statements on shoal and Armadillo. docs/performance.md has the command.
//
// It prints shoal's time over Armadillo's. Run it on one core, or large products start threads.
// `--times` adds both in nanoseconds, `--double` takes
// doubles instead of floats, and `--threaded` starts a thread first, after which shoal counts the
// uses of memory atomically. Any other argument keeps the statements that contain it.

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <functional>
#include <string_view>
#include <thread>

#include <shoal/armadillo.h>

namespace {

bool shows_times = false;
bool takes_doubles = false;
std::string_view wanted;

/// Makes the compiler assume that `x` is read and changed.
template <class X>
void keep(X& x) {
  asm volatile("" : : "g"(&x) : "memory");
}

double cpu_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return 1e9 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec);
}

/// What the statements name: n x n matrices, columns of n, and a number.
template <class Matrix, class Column>
struct Operands {  // NOLINT(bugprone-exception-escape): moving a matrix may copy it.
  Matrix a, b, c;
  Column v, w;
  typename Matrix::elem_type s = 0;

  explicit Operands(int n) : a(n, n), b(n, n), c(n, n), v(n), w(n) {
    a.randu();
    b.randu();
    v.randu();
    a.diag() += static_cast<float>(n);
  }
};

/// Runs a statement so many times, and returns the CPU time of one.
using Timer = std::function<double(int calls)>;

template <class Matrix, class Column, class Statement>
Timer timer_of(int n, Statement statement) {
  // NOLINTNEXTLINE(bugprone-exception-escape)
  return [=, x = Operands<Matrix, Column>(n)](int calls) mutable {
    const double start = cpu_nanoseconds();
    for (int i = 0; i < calls; ++i) {
      statement(x.a, x.b, x.c, x.v, x.w, x.s, n);
      keep(x);
    }
    return (cpu_nanoseconds() - start) / calls;
  };
}

/// The least time of each, over rounds of at least 2 ms in which they take turns.
std::array<double, 2> least_times(const std::array<Timer, 2>& timers) {
  std::array<int, 2> calls{1, 1};
  std::array<double, 2> least{1e30, 1e30};
  for (const int i : {0, 1}) {
    while (timers[i](calls[i]) * calls[i] < 2e6) calls[i] *= 2;
  }
  for (int round = 0; round < 7; ++round) {
    for (const int i : {0, 1}) least[i] = std::min(least[i], timers[i](calls[i]));
  }
  return least;
}

template <class T, class Statement>
std::array<Timer, 2> timers_of(int n, Statement statement) {
  return {timer_of<shoal::Mat<T>, shoal::Col<T>>(n, statement),
          timer_of<arma::Mat<T>, arma::Col<T>>(n, statement)};
}

template <class Statement>
void compare(const char* text, Statement statement) {
  if (std::string_view(text).find(wanted) == std::string_view::npos) return;
  std::printf("| `%s` |", text);
  for (const int n : {3, 4, 8, 16, 32, 128, 1024}) {
    const auto [ours, theirs] = least_times(takes_doubles ? timers_of<double>(n, statement)
                                                          : timers_of<float>(n, statement));
    std::printf(" %.1f", ours / theirs);
    if (shows_times) std::printf(" (%.0f/%.0f)", ours, theirs);
    std::printf(" |");
  }
  std::puts("");
}

}  // namespace

#define COMPARE(...)                                                                          \
  compare(#__VA_ARGS__, []<class M, class V>([[maybe_unused]] M& a, [[maybe_unused]] M& b,    \
                                             [[maybe_unused]] M& c, [[maybe_unused]] V& v,    \
                                             [[maybe_unused]] V& w, [[maybe_unused]] auto& s, \
                                             [[maybe_unused]] int n) { __VA_ARGS__; })

int main(int argc, char** argv) try {
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--times") {
      shows_times = true;
    } else if (word == "--double") {
      takes_doubles = true;
    } else if (word == "--threaded") {
      std::thread([] {}).join();
    } else {
      wanted = word;
    }
  }
  std::puts("| Statement | n = 3 | 4 | 8 | 16 | 32 | 128 | 1024 |");
  std::puts("| --- | --- | --- | --- | --- | --- | --- | --- |");
  COMPARE(c = a + b);
  COMPARE(c = a % b + 2 * a);
  COMPARE(c += 0.5 * a);
  COMPARE(c = 1 / (1 + exp(-b)));
  COMPARE(M t = a - b; c = t % t);
  COMPARE(c = a.t());
  COMPARE(c = a * b);
  COMPARE(c = a.t() * b);
  COMPARE(c = a * b.t() + a);
  COMPARE(w = a * v);
  COMPARE(w = a.t() * v);
  COMPARE(w = 2 * v - w);
  COMPARE(s = dot(v, w));
  COMPARE(s = norm(v));
  COMPARE(s = accu(a));
  COMPARE(s = accu(square(a - b)));
  COMPARE(c = sum(a, 0));
  COMPARE(c = max(a, 1));
  COMPARE(c.each_col() += v);
  COMPARE(c.col(1) = a.col(0) + v);
  COMPARE(c.row(1) = a.row(0));
  COMPARE(c.submat(1, 1, n - 1, n - 1) = 2 * a.submat(0, 0, n - 2, n - 2));
  COMPARE(for (int j = 0; j < n; ++j) for (int i = 0; i < n; ++i) c(i, j) = a(i, j) * v(i));
  COMPARE(c.zeros());
  COMPARE(c.randn());
  COMPARE(w = solve(a, v));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
