// Layer normalisation. A group's threads are lanes of units, each with 16 neighbouring rows.

#define LANES (THREADS_OF(256) / 16)

// The sum of `value` over the `count` threads that lie `step` apart from `first` on.
FUNCTION float sum_of_threads(LOCAL float* values, float value, int first, int step, int count) {
  values[THREAD] = value;
  BARRIER();
  float sum = 0.0f;
  for (int i = 0; i < count; ++i) sum += values[first + i * step];
  BARRIER();
  return sum;
}

#define FOR_OWN_UNITS for (int unit = THREAD / 16; unit < units; unit += LANES)
#define MEAN_OF_UNITS(sum) (sum_of_threads(values, sum, THREAD % 16, 16, LANES) / (float)units)
#define STANDARD(unit, row) \
  ((*CELL(in, unit, row) - *CELL(moments, 0, row)) * *CELL(moments, 1, row))

#define LOCAL_BYTES_normalize_rows 1024
KERNEL(normalize_rows, 256)(int units, float epsilon, GLOBAL const float* gains,
                            GLOBAL const float* biases, i64 gains_net, GLOBAL const float* in,
                            i64 in_stride, i64 in_net, GLOBAL float* moments, i64 moments_stride,
                            i64 moments_net, GLOBAL float* out, i64 out_stride, i64 out_net) {
  LOCAL_MEMORY(normalize_rows, float, values);
  const int row = GROUP_X * 16 + THREAD % 16;
  float sum = 0.0f, squares = 0.0f;
  FOR_OWN_UNITS sum += *CELL(in, unit, row);
  const float mean = MEAN_OF_UNITS(sum);
  FOR_OWN_UNITS {
    const float off = *CELL(in, unit, row) - mean;
    squares = fma(off, off, squares);
  }
  const float factor = 1.0f / sqrt(MEAN_OF_UNITS(squares) + epsilon);
  if (THREAD < 16) {
    *CELL(moments, 0, row) = mean;
    *CELL(moments, 1, row) = factor;
  }
  FOR_OWN_UNITS {
    const i64 weight = GROUP_Z * gains_net + unit;
    *CELL(out, unit, row) =
        fma((*CELL(in, unit, row) - mean) * factor, gains[weight], biases[weight]);
  }
}

#define LOCAL_BYTES_normalize_back 1024
KERNEL(normalize_back, 256)(int units, GLOBAL const float* gains, i64 gains_net,
                            GLOBAL const float* delta, i64 delta_stride, i64 delta_net,
                            GLOBAL const float* in, i64 in_stride, i64 in_net,
                            GLOBAL const float* moments, i64 moments_stride, i64 moments_net,
                            GLOBAL float* out, i64 out_stride, i64 out_net) {
  LOCAL_MEMORY(normalize_back, float, values);
  const int row = GROUP_X * 16 + THREAD % 16;
  GLOBAL const float* own = gains + GROUP_Z * gains_net;
  float sum = 0.0f, products = 0.0f;
  FOR_OWN_UNITS {
    const float scaled = *CELL(delta, unit, row) * own[unit];
    sum += scaled;
    products = fma(scaled, STANDARD(unit, row), products);
  }
  const float shift = MEAN_OF_UNITS(sum);
  const float stretch = MEAN_OF_UNITS(products);
  FOR_OWN_UNITS {
    const float scaled = *CELL(delta, unit, row) * own[unit];
    *CELL(out, unit, row) =
        (scaled - shift - STANDARD(unit, row) * stretch) * *CELL(moments, 1, row);
  }
}

// Here a group takes 16 units on a `share` of the rows, and writes them as add_shares() reads them.
#define LOCAL_BYTES_gain_shares 1024
KERNEL(gain_shares, 256)(int units, int rows, int share, GLOBAL const float* delta,
                         i64 delta_stride, i64 delta_net, GLOBAL const float* in, i64 in_stride,
                         i64 in_net, GLOBAL const float* moments, i64 moments_stride,
                         i64 moments_net, GLOBAL float* shares) {
  LOCAL_MEMORY(gain_shares, float, values);
  const int across = (units + 15) / 16;
  FOR_THREADS(256) {
    const int unit = GROUP_X % across * 16 + thread / 16;
    const int first = GROUP_X / across * share, end = first + min(share, rows - first);
    float by_gain = 0.0f, by_bias = 0.0f;
    for (int row = first + thread % 16; row < end && unit < units; row += 16) {
      by_gain = fma(*CELL(delta, unit, row), STANDARD(unit, row), by_gain);
      by_bias += *CELL(delta, unit, row);
    }
    by_gain = sum_of_threads(values, by_gain, THREAD / 16 * 16, 1, 16);
    by_bias = sum_of_threads(values, by_bias, THREAD / 16 * 16, 1, 16);
    if (thread % 16 == 0 && unit < units) {
      const i64 place = ((i64)GROUP_Z * (GROUPS_X / across) + GROUP_X / across) * units + unit;
      shares[2 * place] = by_gain;
      shares[2 * place + 1] = by_bias;
    }
  }
}
