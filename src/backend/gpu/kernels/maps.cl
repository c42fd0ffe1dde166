// The operations of ops/ops.h that treat each row alone. GROUP_Z is the net, a tile is three
// parameters, and `rows` is a multiple of 16.

#define AT(tile, unit, row) (tile + GROUP_Z * tile##_net + (unit) * tile##_stride + (row))
#define LOAD4(tile, unit, row, to) unpack4(*(GLOBAL const float4*)AT(tile, unit, row), to)
#define STORE4(tile, unit, row, from) *(GLOBAL float4*)AT(tile, unit, row) = pack4(from)

// Gives each thread four rows of a unit.
#define TAKE_UNIT_AND_ROWS                          \
  const u32 item = (u32)GROUP_X * 256 + thread;     \
  const int unit = item / (rows / 4);               \
  const int row = item % (rows / 4) * 4;            \
  if (unit >= units) continue

KERNEL(activate, 256)(int units, int rows, int number, GLOBAL const float* in, i64 in_stride,
                      i64 in_net, GLOBAL float* out, i64 out_stride, i64 out_net) {
  FOR_THREADS(256) {
    TAKE_UNIT_AND_ROWS;
    float x[4];
    LOAD4(in, unit, row, x);
    UNROLL for (int i = 0; i < 4; ++i) x[i] = activation(number, x[i]);
    STORE4(out, unit, row, x);
  }
}

KERNEL(activate_gradient, 256)(int units, int rows, int number, GLOBAL const float* in,
                               i64 in_stride, i64 in_net, GLOBAL float* out, i64 out_stride,
                               i64 out_net, GLOBAL const float* delta, i64 delta_stride,
                               i64 delta_net, GLOBAL const float* factors, i64 factors_net) {
  FOR_THREADS(256) {
    TAKE_UNIT_AND_ROWS;
    const float factor = factors ? factors[GROUP_Z * factors_net + unit] : 1.0f;
    float x[4], y[4], d[4];
    LOAD4(in, unit, row, x);
    LOAD4(out, unit, row, y);
    LOAD4(delta, unit, row, d);
    UNROLL for (int i = 0; i < 4; ++i) d[i] = d[i] * factor * activation_derivative(number, x[i], y[i]);
    STORE4(out, unit, row, d);
  }
}

// `masks` has a key and a first row for each net.
KERNEL(dropout, 256)(int units, int rows, float share, GLOBAL const u32* masks,
                     GLOBAL const float* in, i64 in_stride, i64 in_net, GLOBAL float* out,
                     i64 out_stride, i64 out_net) {
  FOR_THREADS(256) {
    TAKE_UNIT_AND_ROWS;
    const u32 key = masks[2 * GROUP_Z], first = masks[2 * GROUP_Z + 1] + row;
    float x[4];
    LOAD4(in, unit, row, x);
    UNROLL for (int i = 0; i < 4; ++i)
      x[i] = is_dropped(share, key, unit, first + i) ? 0.0f : x[i] * QUOTIENT(1.0f, 1.0f - share);
    STORE4(out, unit, row, x);
  }
}

// The first `weights` units of `out` are a matrix's, and the rest its biases'.
KERNEL(row_gradients, 256)(int units, int rows, int weights, int inputs, GLOBAL const float* delta,
                           i64 delta_stride, i64 delta_net, GLOBAL const float* in, i64 in_stride,
                           i64 in_net, GLOBAL float* out, i64 out_stride, i64 out_net) {
  FOR_THREADS(256) {
    TAKE_UNIT_AND_ROWS;
    float d[4], x[4] = {1, 1, 1, 1};
    LOAD4(delta, unit < weights ? unit / inputs : unit - weights, row, d);
    if (unit < weights) LOAD4(in, unit % inputs, row, x);
    UNROLL for (int i = 0; i < 4; ++i) d[i] *= x[i];
    STORE4(out, unit, row, d);
  }
}

KERNEL(root_weights, 256)(int units, int rows, int chosen, GLOBAL const float* targets,
                          i64 targets_stride, i64 targets_net, GLOBAL const float* weights,
                          i64 weights_stride, i64 weights_net, GLOBAL float* out, i64 out_stride,
                          i64 out_net) {
  FOR_THREADS(256) {
    TAKE_UNIT_AND_ROWS;
    float t[4], w[4];
    LOAD4(targets, 0, row, t);
    LOAD4(weights, 0, row, w);
    UNROLL for (int i = 0; i < 4; ++i) w[i] = unit == chosen && t[i] == t[i] ? sqrt(w[i]) : 0.0f;
    STORE4(out, unit, row, w);
  }
}

// A group for each `share` of a net's rows. It sets or adds to its one or three sums.
#define LOCAL_BYTES_loss 3072
KERNEL(loss, 256)(int units, int rows, int share, int head_units, int kind, int number,
                  GLOBAL const float* outputs,
                  i64 outputs_stride, i64 outputs_net, GLOBAL const float* targets,
                  i64 targets_stride, i64 targets_net, GLOBAL const float* weights,
                  i64 weights_stride, i64 weights_net, float scale, GLOBAL float* delta,
                  i64 delta_stride, i64 delta_net, int adds, GLOBAL float* sums, i64 sums_stride,
                  i64 sums_net) {
  LOCAL_MEMORY(loss, float, shares);
  const int threads = THREADS_OF(256);
  float own[3] = {0, 0, 0};
  for (int item = THREAD; item < share * (units / head_units); item += threads) {
    const int head = item / share, row = GROUP_X * share + item % share, unit = head * head_units;
    if (row >= rows) continue;
    if (kind == LOSS_MIXTURE) {
      mixture_loss(units, AT(outputs, 0, row), outputs_stride, AT(delta, 0, row), delta_stride,
                   AT(targets, 0, row), targets_stride, *AT(weights, 0, row), scale, own);
      continue;
    }
    row_loss(kind, number, head_units, AT(outputs, unit, row), outputs_stride, AT(delta, unit, row),
             delta_stride, *AT(targets, head, row), *AT(weights, 0, row), scale, own);
  }
  UNROLL for (int i = 0; i < 3; ++i) shares[i * threads + THREAD] = own[i];
  BARRIER();
  const int count = kind == LOSS_RETURNS ? 3 : 1;
  if (THREAD < count) {
    GLOBAL float* sum = sums + GROUP_Z * sums_net + (GROUP_X * count + THREAD) * sums_stride;
    *sum = local_sum(shares + THREAD * threads, threads) + (adds ? *sum : 0.0f);
  }
}

KERNEL(mixture_answers, 64)(int units, int rows, GLOBAL const float* outputs, i64 outputs_stride,
                            i64 outputs_net, GLOBAL const float* targets, i64 targets_stride,
                            i64 targets_net, GLOBAL const float* weights, i64 weights_stride,
                            i64 weights_net, GLOBAL float* out, i64 out_stride, i64 out_net) {
  FOR_THREADS(64) {
    const int row = GROUP_X * 64 + thread;
    if (row < rows) {
      mixture_answer(units, AT(outputs, 0, row), outputs_stride, AT(targets, 0, row), targets_stride,
                     *AT(weights, 0, row), AT(out, 0, row), out_stride);
    }
  }
}

// The activations that join a row's units, as nn/activation.h defines them. A thread takes a row.

// Activation::softmax, where `most` and `least` are the logarithms of its parameters. With a
// `delta`, `out` holds the values and gets the gradient by the inputs.
KERNEL(capped_softmax, 64)(int units, int rows, float most, float least, GLOBAL const float* in,
                           i64 in_stride, i64 in_net, GLOBAL float* out, i64 out_stride,
                           i64 out_net, GLOBAL const float* delta, i64 delta_stride, i64 delta_net,
                           GLOBAL const float* factors, i64 factors_net) {
  FOR_THREADS(64) {
    const int row = GROUP_X * 64 + thread;
    if (row >= rows) continue;
    float top = -FLT_MAX, total = 0, mean = 0;
#define CAPPED(unit) LESSER(most, *AT(in, unit, row))
#define DELTA(unit) (*AT(delta, unit, row) * (factors ? factors[GROUP_Z * factors_net + unit] : 1.0f))
    for (int unit = 0; unit < units; ++unit) top = fmax(top, CAPPED(unit));
    for (int unit = 0; unit < units; ++unit) total += exp(CAPPED(unit) - top);
    for (int unit = 0; delta && unit < units; ++unit) mean += DELTA(unit) * *AT(out, unit, row);
    const bool is_flat = top + log(total) < least;
    for (int unit = 0; unit < units; ++unit) {
      GLOBAL float* own = AT(out, unit, row);
      if (delta) {
        *own = is_flat || *AT(in, unit, row) > most ? 0.0f : *own * (DELTA(unit) - mean);
      } else {
        *own = is_flat ? 1.0f / units : exp(CAPPED(unit) - top) / total;
      }
    }
  }
}

// Activation::winners. The first of equals wins.
KERNEL(share_among_winners, 64)(int units, int rows, float winners, GLOBAL const float* in,
                                i64 in_stride, i64 in_net, GLOBAL float* out, i64 out_stride,
                                i64 out_net) {
  FOR_THREADS(64) {
    const int row = GROUP_X * 64 + thread;
    if (row >= rows) continue;
    float total = 0;
    for (int unit = 0; unit < units; ++unit) {
      const float x = *AT(in, unit, row);
      int ahead = 0;
      for (int other = 0; other < units; ++other) {
        const float rival = *AT(in, other, row);
        ahead += other < unit ? !(rival < x) : rival > x;
      }
      total += *AT(out, unit, row) = ahead < winners ? x : x * 0.0f;
    }
    for (int unit = 0; unit < units; ++unit) *AT(out, unit, row) /= total;
  }
}
