/* A client of libwarpctc.so in C. With the argument "cuda" it works on a card, and is linked to the
 * stand-in for CUDA. Its answers come from a sum over all paths. */

#include <ctc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sanitizers.h"
#include "support/child.h"

int cuInit(unsigned flags);
int cuDeviceGet(int* device, int ordinal);
int cuCtxCreate_v2(void** context, unsigned flags, int device);
int cuCtxSetCurrent(void* context);
int cuStreamCreate(CUstream* stream, unsigned flags);
int cuStreamSynchronize(CUstream stream);
int cuMemAlloc_v2(char** start, size_t bytes);
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, CUstream stream);
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, CUstream stream);
int fakeCudaUsedLast(CUstream stream);
int fakeCudaModules(void);

/* Other threads may be at work, or gone in a fork, so a failure runs no exit handlers. */
#define CHECK(holds) \
  ((holds) ? (void)0 : (fprintf(stderr, "Line %d: not %s\n", __LINE__, #holds), _exit(1)))

_Static_assert(sizeof(struct ctcOptions) == 24 && offsetof(ctcOptions, stream) == 8 &&
                   offsetof(ctcOptions, blank_label) == 16,
               "warp-ctc's layout");

enum { kSteps = 5, kItems = 4, kClasses = 3, kSize = kSteps * kItems * kClasses, kUnwritten = 9 };
#define AT(step, item, label) (((step)*kItems + (item)) * kClasses + (label))

typedef struct {
  ctcOptions options;
  int is_double, has_gradient, in_place;
  int labels[8], label_lengths[kItems], steps[kItems];
  double scores[kSize], gradient[kSize], costs[kItems];
} Batch;

static ctcOptions usual;
static CUstream own_stream; /* For the client's own copies. */
static void* context;

/* Repeats, an empty target, one that cannot fit, and a short sequence. The blank is the last. */
static Batch example(void) {
  Batch batch = {usual, 0, 1, 0, {0, 0, 1, 1, 1, 1}, {3, 0, 2, 1}, {5, 4, 2, 3}, {0}, {0}, {0}};
  for (int i = 0; i < kSize; ++i) batch.scores[i] = (float)(3 * sin(i * i));
  return batch;
}

/* A copy where the library is to work, one byte beyond any alignment if it `is_odd`. */
static char* lend(const void* from, size_t bytes, int is_odd) {
  char* block = NULL;
  if (usual.loc == CTC_CPU) return memcpy(malloc(bytes), from, bytes);
  CHECK(cuMemAlloc_v2(&block, bytes + is_odd) == 0);
  cuMemcpyHtoDAsync_v2(block + is_odd, from, bytes, own_stream);
  return block + is_odd;
}

static void take_back(void* to, void* block, size_t bytes) {
  if (usual.loc == CTC_CPU) {
    memcpy(to, block, bytes);
    free(block);
  } else {
    cuMemcpyDtoHAsync_v2(to, block, bytes, own_stream);
    cuStreamSynchronize(own_stream);
  }
}

static ctcStatus_t compute(Batch* batch, int has_context) {
  union {
    float f[kSize];
    double d[kSize];
  } in, out, costs;
#define SET(to, i, value) (batch->is_double ? ((to).d[i] = (value)) : ((to).f[i] = (float)(value)))
#define GET(from, i) (batch->is_double ? (from).d[i] : (from).f[i])
  for (int i = 0; i < kSize; ++i) SET(in, i, batch->scores[i]), SET(out, i, kUnwritten);
  size_t bytes = 0;
  (batch->is_double ? get_workspace_size_double : get_workspace_size)(
      batch->label_lengths, batch->steps, kClasses, kItems, batch->options, &bytes);
  char* const junk = memset(malloc(bytes + 64), 0x55, bytes + 64);
  void* const work = lend(junk, bytes + 64, 1);
  void* const scores = lend(&in, sizeof in, 0);
  void* const other = lend(&out, sizeof out, 0);
  void* const gradient = !batch->has_gradient ? NULL : batch->in_place ? scores : other;

  if (!has_context) cuCtxSetCurrent(NULL);
  const ctcStatus_t status =
      batch->is_double
          ? compute_ctc_loss_double(scores, gradient, batch->labels, batch->label_lengths,
                                    batch->steps, kClasses, kItems, costs.d, work, batch->options)
          : compute_ctc_loss(scores, gradient, batch->labels, batch->label_lengths, batch->steps,
                             kClasses, kItems, costs.f, work, batch->options);
  for (int i = 0; i < kItems; ++i) batch->costs[i] = GET(costs, i);
  if (usual.loc == CTC_GPU && status == CTC_STATUS_SUCCESS)
    CHECK(fakeCudaUsedLast(batch->options.stream));
  if (!has_context) cuCtxSetCurrent(context);

  take_back(&in, scores, sizeof in);
  take_back(&out, other, sizeof out);
  take_back(junk, work, bytes + 64);
  for (int i = 0; i < 64; ++i) CHECK(junk[bytes + i] == 0x55);
  free(junk);
  for (int i = 0; i < kSize; ++i) batch->gradient[i] = batch->in_place ? GET(in, i) : GET(out, i);
  return status;
}

static double probability(const Batch* batch, int step, int item, int label) {
  double sum = 0;
  for (int i = 0; i < kClasses; ++i) sum += exp(batch->scores[AT(step, item, i)]);
  return exp(batch->scores[AT(step, item, label)]) / sum;
}

/* The items whose bits are set in `bad` must cost NaN. */
static void check_answers(const Batch* batch, int bad) {
  const double tolerance = batch->is_double ? 1e-12 : 1e-5;
  const int* labels = batch->labels;
  int longest = 0;
  for (int item = 0; item < kItems; ++item)
    longest = batch->steps[item] > longest ? batch->steps[item] : longest;
  for (int item = 0; item < kItems; labels += batch->label_lengths[item++]) {
    const int steps = batch->steps[item], count = batch->label_lengths[item];
    double all = 0, through[kSteps][kClasses] = {{0}};
    for (int code = 0; !(bad >> item & 1) && code < pow(kClasses, steps); ++code) {
      int path[kSteps], spelled = 0, is_right = 1;
      double own = 1;
      for (int step = 0, rest = code; step < steps; ++step, rest /= kClasses) {
        own *= probability(batch, step, item, path[step] = rest % kClasses);
        if (path[step] == kClasses - 1 || (step > 0 && path[step] == path[step - 1])) continue;
        is_right = is_right && spelled < count && labels[spelled++] == path[step];
      }
      if (!is_right || spelled < count) continue;
      all += own;
      for (int step = 0; step < steps; ++step) through[step][path[step]] += own;
    }
    const double cost = batch->costs[item];
    CHECK(bad >> item & 1 ? isnan(cost)
          : all == 0      ? cost == INFINITY
                          : fabs(cost + log(all)) < tolerance);
    for (int i = 0; i < kSteps * kClasses; ++i) {
      const int step = i / kClasses, label = i % kClasses, at = AT(step, item, label);
      double expected = batch->in_place ? batch->scores[at] : kUnwritten;
      if (step < longest && batch->has_gradient) expected = 0;
      if (step < steps && batch->has_gradient)
        expected =
            all == 0 ? 0 : probability(batch, step, item, label) - through[step][label] / all;
      CHECK(fabs(batch->gradient[at] - expected) < tolerance);
    }
  }
}

static void check_batch(Batch batch, int bad) {
  CHECK(compute(&batch, 1) == (bad ? CTC_STATUS_INVALID_VALUE : CTC_STATUS_SUCCESS));
  check_answers(&batch, bad);
}

static void* check_forms(void* unused) {
  if (usual.loc == CTC_GPU) cuCtxSetCurrent(context);
  for (int form = 0; form < 6; ++form) {
    Batch batch = example();
    batch.is_double = form % 2, batch.has_gradient = form / 2 > 0, batch.in_place = form / 2 == 2;
    if (usual.loc == CTC_CPU) batch.options.num_threads = form == 5 ? -1 : form;
    check_batch(batch, 0);
  }
  return unused;
}

/* The padding gets zeros whatever its logits are, and nothing beyond the longest sequence does. */
static void check_padding(void) {
  for (int in_place = 0; in_place < 2; ++in_place) {
    Batch batch = example();
    batch.in_place = in_place, batch.steps[0] = 4, batch.steps[1] = 0;
    batch.scores[AT(0, 1, 0)] = NAN, batch.scores[AT(3, 3, 1)] = INFINITY;
    check_batch(batch, 0);
  }
}

static void check_bad_input(void) {
  Batch batch = example();
  for (int label = -1; label <= kClasses; label += label < 0 ? kClasses : 1)
    batch.labels[1] = label, check_batch(batch, 1);
  batch = example(), batch.steps[1] = -1, check_batch(batch, 2);
  batch = example(), batch.label_lengths[2] = -1, check_batch(batch, 4 | 8);
  size_t bytes = 0;
  CHECK(get_workspace_size(batch.label_lengths, batch.steps, kClasses, kItems, usual, &bytes) ==
        CTC_STATUS_INVALID_VALUE);
  CHECK(get_workspace_size(NULL, batch.steps, kClasses, kItems, usual, &bytes) ==
        CTC_STATUS_INVALID_VALUE);
  CHECK(compute_ctc_loss(NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, NULL, usual) ==
        CTC_STATUS_INVALID_VALUE);
  batch = example(), batch.options.blank_label = kClasses;
  CHECK(compute(&batch, 1) == CTC_STATUS_INVALID_VALUE && isnan(batch.costs[0]));

  batch = example();
  for (int step = 0; step < kSteps; ++step) batch.scores[AT(step, 0, 1)] = -1e30;
  check_batch(batch, 0);
}

static void check_contexts(int device) {
  Batch batch = example();
  const int modules = fakeCudaModules();
  cuStreamCreate(&batch.options.stream, 0);
  check_batch(batch, 0);
  batch.options.stream = NULL;
  check_batch(batch, 0);
  CHECK(fakeCudaModules() == modules);
  /* A thread that has no context yet gets the card's primary one. */
  CHECK(compute(&batch, 0) == CTC_STATUS_SUCCESS && fakeCudaModules() == modules + 1);
  check_answers(&batch, 0);
  cuCtxCreate_v2(&context, 0, device);
  check_batch(batch, 0);
  CHECK(fakeCudaModules() == modules + 2);

  setenv("SHOAL_NVRTC", "/no/such/libnvrtc.so", 1);
  cuCtxCreate_v2(&context, 0, device);
  CHECK(compute(&batch, 1) == CTC_STATUS_EXECUTION_FAILED && isnan(batch.costs[0]));
  CHECK(strstr(ctcGetStatusString(CTC_STATUS_EXECUTION_FAILED), "pip install") != NULL);
  unsetenv("SHOAL_NVRTC");
}

/* In the cost of even logits, on a batch that is large enough to share between threads. */
static double large_error(unsigned threads) {
  enum { kMany = 64, kLong = 100 };
  static float scores[kLong * kMany * kClasses];
  int labels[kMany], counts[kMany], steps[kMany];
  float costs[kMany];
  for (int i = 0; i < kMany; ++i) labels[i] = counts[i] = 1, steps[i] = kLong;
  const ctcOptions options = {CTC_CPU, {threads}, 0};
  compute_ctc_loss(scores, NULL, labels, counts, steps, kClasses, kMany, costs, labels, options);
  return fmax(costs[0], costs[kMany - 1]) + log(kLong * (kLong + 1) / 2) - kLong * log(kClasses);
}

/* So that the output of a run that hangs shows where. */
static void begin(const char* stage) {
  fprintf(stderr, "%s\n", stage);
}

int main(int count, char** words) {
  int device = 0;
  CHECK(get_warpctc_version() == 2);
  CHECK(strcmp(ctcGetStatusString(CTC_STATUS_EXECUTION_FAILED), "execution failed") == 0);
  usual.blank_label = kClasses - 1;
  if (count > 1 && strcmp(words[1], "cuda") == 0) {
    cuInit(0), cuDeviceGet(&device, 0), cuCtxCreate_v2(&context, 0, device);
    cuStreamCreate(&own_stream, 0), cuStreamCreate(&usual.stream, 0);
    usual.loc = CTC_GPU;
  }
  begin("One thread");
  check_forms(NULL);
  check_padding();
  check_bad_input();
  if (usual.loc == CTC_GPU) check_contexts(device);

  begin("Four threads");
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) CHECK(pthread_create(&threads[i], NULL, check_forms, NULL) == 0);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);

  begin("A large batch, and a fork");
  for (unsigned count = 0; count < 3; ++count) CHECK(fabs(large_error(count)) < 1e-4);
  if (fork_child() == 0) {
#ifndef SHOAL_TSAN
    CHECK(fabs(large_error(2)) < 1e-4);
#endif
    Batch batch = example();
    _exit(compute(&batch, 1));
  }
  int status = 0;
  CHECK(wait(&status) > 0 && WIFEXITED(status));
  CHECK(WEXITSTATUS(status) ==
        (usual.loc == CTC_CPU ? CTC_STATUS_SUCCESS : CTC_STATUS_EXECUTION_FAILED));
  begin("Exit");
  return 0;
}
