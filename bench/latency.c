/* The time of one row's prediction through the C interface, and how often it allocates. The net is
 * 24-32-32-1. An argument gives the rows of each timed run. It needs glibc, to count. */

#define _POSIX_C_SOURCE 200809L

#include <shoal/shoal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kInputs = 24, kRows = 512, kRuns = 21 };

/* The library's `new` and all else come here. */
static long allocations;
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void* malloc(size_t size) {
  __atomic_fetch_add(&allocations, 1, __ATOMIC_RELAXED);
  return __libc_malloc(size);
}
void* aligned_alloc(size_t alignment, size_t size) {
  __atomic_fetch_add(&allocations, 1, __ATOMIC_RELAXED);
  return __libc_memalign(alignment, size);
}

static void check(shoal_status status) {
  if (status == SHOAL_OK) return;
  fprintf(stderr, "%s\n", shoal_message());
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int count, char** words) {
  const long steps = count > 1 ? atol(words[1]) : 200000;
  static double rows[kRows][kInputs + 1];
  for (int row = 0; row < kRows; ++row) {
    for (int i = 0; i <= kInputs; ++i) rows[row][i] = (double)rand() / RAND_MAX;
  }
  const int64_t shape[] = {kRows, kInputs + 1};
  shoal_table* table;
  shoal_model* model;
  shoal_stream* stream;
  double answer;
  check(shoal_table_view(SHOAL_FLOAT64, rows, shape, 2, &table));
  check(shoal_train(table, NULL, "{\"target\": \"x24\", \"net\": \"32:tanh,32:tanh\"}", NULL, NULL,
                    &model, NULL));
  check(shoal_stream_create(model, NULL, &stream));

  const long before = allocations;
  double seconds[kRuns];
  for (int run = 0; run < kRuns; ++run) {
    const double start = now();
    for (long step = 0; step < steps; ++step)
      check(shoal_stream_step(stream, rows[step % kRows], NULL, kInputs, &answer, 1));
    seconds[run] = (now() - start) / (double)steps;
  }
  const long during = allocations - before;
  qsort(seconds, kRuns, sizeof *seconds, compare);
  printf("{\"microseconds\": %.3f, \"allocations_before\": %ld, \"allocations\": %ld}\n",
         1e6 * seconds[kRuns / 2], before, during);
  shoal_stream_free(stream);
  shoal_model_free(model);
  shoal_table_free(table);
  return 0;
}
