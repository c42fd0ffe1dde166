#include <array>

#include "model/export/c_source.h"

namespace shoal::c99 {
namespace {

// Each calls only those above it, and its name is what follows its first `@`. Those that are
// $_SHARED are never inlined, so that the code's size follows from its text.
constexpr std::array<std::string_view, 25> kFunctions{
    R"(
static inline double @_nan(void) {
  const double zero = 0;
  return zero / zero;
}
)",
    R"(
$_SHARED double @_exp(double x) {
  double sum = 1, base = x < 0 ? 0.5 : 2;
  int i, power;
  if (!(x > -745 && x < 710)) return x < 0 ? 0 : x * 1e308;
  power = (int)(x * 1.4426950408889634);
  x -= power * 0.6931471805599453;
  for (i = 17; i > 0; --i) sum = 1 + sum * x / i;
  for (i = power < 0 ? -power : power; i > 0; i /= 2, base *= base)
    if (i % 2) sum *= base;
  return sum;
}
)",
    R"(
$_SHARED double @_log(double x) {
  double sum = 0;
  int i, power = 0;
  for (; x > 1.5 && power < 1100; x *= 0.5) ++power;
  for (; x < 0.75 && power > -1100; x *= 2) --power;
  x = (x - 1) / (x + 1);
  for (i = 23; i > 0; i -= 2) sum = sum * x * x + 2.0 / i;
  return sum * x + power * 0.6931471805599453;
}
)",
    R"(
/* Near a zero it rounds as sin(6.283185307179586 * turns) does, since a ramp may lie there. */
$_SHARED double @_sine(double turns) {
  double sum = 1, x;
  int64_t halves;
  int i;
  if (!(turns > -1e15 && turns < 1e15)) return turns * 0;
  halves = (int64_t)(2 * turns + (turns < 0 ? -0.5 : 0.5));
  x = (2 * turns - (double)halves) * 3.141592653589793 - (double)halves * 1.2246467991473532e-16;
  for (i = 24; i > 0; i -= 2) sum = 1 - sum * x * x / (i * (i + 1));
  return halves & 1 ? -sum * x : sum * x;
}
)",
    R"(
/* A wave is a period and a phase. */
static inline double @_wave(double x, const double *wave) {
  const double turns = x / wave[0];
  if (!(turns > -1e15 && turns < 1e15)) return turns * 0;
  return @_sine((x - (double)(int64_t)turns * wave[0]) / wave[0] + wave[1]);
}
)",
    R"(
/* 1e308 stands for no bound. */
static inline double @_clamp(double x, const double *bounds) {
  if (x < bounds[0] && bounds[0] > -1e308) return bounds[0];
  return x > bounds[1] && bounds[1] < 1e308 ? bounds[1] : x;
}
)",
    R"(
$_SHARED float @_expf(float x) {
  float y, base = x < 0 ? 0.5f : 2;
  int i, power;
  if (!(x > -87 && x < 88)) return x < 0 ? 0 : x * 1e38f;
  power = (int)(x * 1.442695f + (x < 0 ? -0.5f : 0.5f));
  x = x - (float)power * 0.693359375f + (float)power * 2.1219444e-4f;
  y = 1.0f / 120 + x * (1.0f / 720 + x * (1.0f / 5040));
  y = 1 + x * (1 + x * (0.5f + x * (1.0f / 6 + x * (1.0f / 24 + x * y))));
  for (i = power < 0 ? -power : power; i > 0; i /= 2, base *= base)
    if (i % 2) y *= base;
  return y;
}
)",
    R"(
$_SHARED float @_sigmoid(float x) {
  return 1 / (1 + @_expf(-x));
}
)",
    R"(
$_SHARED float @_tanh(float x) {
  return 1 - 2 / (1 + @_expf(x + x));
}
)",
    R"(
static inline float @_abs(float x) {
  return x < 0 ? -x : x;
}
)",
    R"(
$_SHARED void @_clear(float *values, long count) {
  while (count-- > 0) *values++ = 0;
}
)",
    R"(
$_SHARED void @_copy(const float *from, long count, float *to) {
  while (count-- > 0) *to++ = *from++;
}
)",
    R"(
/* Moves a window on by one row. */
$_SHARED void @_push(float *window, long rows, long width, const float *row) {
  @_copy(window + width, (rows - 1) * width, window);
  @_copy(row, width, window + (rows - 1) * width);
}
)",
    R"(
/* Turns logits into the logarithms of their softmax. */
$_SHARED void @_logshares(float *x, long count) {
  double total = 0;
  float top = x[0];
  long i;
  for (i = 1; i < count; ++i) top = x[i] > top ? x[i] : top;
  for (i = 0; i < count; ++i) total += @_exp((double)(x[i] - top));
  total = @_log(total);
  for (i = 0; i < count; ++i) x[i] = (float)((double)(x[i] - top) - total);
}
)",
    R"(
/* Encog's softmax, with its cap on each input and its least sum. */
$_SHARED void @_softmax(float *x, long count, float cap, float least) {
  float total = 0;
  long i;
  for (i = 0; i < count; ++i) total += x[i] = @_expf(x[i] > cap ? cap : x[i]);
  for (i = 0; i < count; ++i) x[i] = total < least ? 1 / (float)count : x[i] / total;
}
)",
    R"(
/* The inputs lie `stride` apart. */
$_SHARED void @_dense(const float *matrix, const float *biases, long inputs, long outputs,
    const float *in, long stride, float *out) {
  long i, unit;
  for (unit = 0; unit < outputs; ++unit) {
    float sum = biases[unit];
    for (i = 0; i < inputs; ++i) sum += *matrix++ * in[i * stride];
    out[unit] = sum;
  }
}
)",
    R"(
$_SHARED void @_norm(const float *w, long units, float epsilon, const float *in, float *out) {
  float mean = 0, variance = 0, factor;
  long i;
  for (i = 0; i < units; ++i) mean += in[i];
  mean /= (float)units;
  for (i = 0; i < units; ++i) variance += (in[i] - mean) * (in[i] - mean);
  factor = (float)@_exp(-0.5 * @_log((double)(variance / (float)units + epsilon)));
  for (i = 0; i < units; ++i) out[i] = (in[i] - mean) * factor * w[i] + w[units + i];
}
)",
    R"(
/* Where a tap of a window lies in a channel, or -1 on the padding. For each axis `shape` has the
   inputs, outputs, taps, stride, dilation and padding; then the channels, the filters, and the
   distances to the next channel and to the next place. */
$_SHARED long @_tap(const int32_t *shape, long place, long tap) {
  const int32_t *down = shape, *across = shape + 6;
  const long y = place / across[1] * down[3] + tap / across[2] * down[4] - down[5];
  const long x = place % across[1] * across[3] + tap % across[2] * across[4] - across[5];
  return y < 0 || y >= down[0] || x < 0 || x >= across[0] ? -1 : (y * across[0] + x) * shape[15];
}
)",
    R"(
$_SHARED void @_conv(const int32_t *shape, const float *w, const float *in, float *out) {
  const long places = (long)shape[1] * shape[7], taps = (long)shape[2] * shape[8];
  const long channels = shape[12], filters = shape[13];
  long place, tap, f, c;
  for (place = 0; place < places; ++place, ++out) {
    for (f = 0; f < filters; ++f) out[f * places] = w[filters * channels * taps + f];
    for (tap = 0; tap < taps; ++tap) {
      const long at = @_tap(shape, place, tap);
      for (f = 0; f < filters && at >= 0; ++f)
        for (c = 0; c < channels; ++c)
          out[f * places] += w[(f * channels + c) * taps + tap] * in[at + c * shape[14]];
    }
  }
}
)",
    R"(
$_SHARED void @_pool(const int32_t *shape, int largest, const float *in, float *out) {
  const long places = (long)shape[1] * shape[7], taps = (long)shape[2] * shape[8];
  long place, tap, c;
  for (c = 0; c < shape[12]; ++c) {
    for (place = 0; place < places; ++place) {
      float sum = 0, top = -3.4e38f;
      for (tap = 0; tap < taps; ++tap) {
        const long at = @_tap(shape, place, tap);
        if (at >= 0) {
          const float x = in[at + c * shape[14]];
          sum += x;
          top = x > top || x != x ? x : top;
        }
      }
      *out++ = largest ? top : sum / (float)taps;
    }
  }
}
)",
    R"(
/* Each kind of cell moves its state `h` on. `x` has its gates' sums from the inputs, then any from
   the outputs before. */
$_SHARED void @_rnn(const float *x, long n, float *h, int relu) {
  long i;
  for (i = 0; i < n; ++i) {
    const float sum = x[i] + x[n + i];
    h[i] = !relu ? @_tanh(sum) : sum < 0 ? 0 : sum;
  }
}
)",
    R"(
$_SHARED void @_lstm(const float *x, long n, float *h) {
  long i;
  for (i = 0; i < n; ++i, ++x) {
    const float gain = @_sigmoid(x[0] + x[4 * n]) * @_tanh(x[2 * n] + x[6 * n]);
    h[n + i] += gain - @_sigmoid(-x[n] - x[5 * n]) * h[n + i];
    h[i] = @_sigmoid(x[3 * n] + x[7 * n]) * @_tanh(h[n + i]);
  }
}
)",
    R"(
$_SHARED void @_gru(const float *x, long n, float *h) {
  long i;
  for (i = 0; i < n; ++i, ++x) {
    const float goal = @_tanh(x[2 * n] + @_sigmoid(x[0] + x[3 * n]) * x[5 * n]);
    h[i] += @_sigmoid(-x[n] - x[4 * n]) * (goal - h[i]);
  }
}
)",
    R"(
$_SHARED void @_mingru(const float *x, long n, float *h) {
  long i;
  for (i = 0; i < n; ++i) h[i] += @_sigmoid(x[i]) * (x[n + i] - h[i]);
}
)",
    R"(
$_SHARED void @_latch(const float *x, long n, float *h) {
  long i;
  for (i = 0; i < n; ++i) h[i] = x[i] * 0 + (x[i] > 0 ? x[n + i] : h[i]);
}
)"};

}  // namespace

std::string library_for(std::string_view code) {
  std::string library;
  for (std::size_t i = kFunctions.size(); i-- > 0;) {
    const std::string_view from_name = kFunctions[i].substr(kFunctions[i].find('@'));
    const std::string_view call = from_name.substr(0, from_name.find('(') + 1);
    if (code.find(call) != code.npos || library.find(call) != library.npos)
      library.insert(0, kFunctions[i]);
  }
  return library;
}

}  // namespace shoal::c99
