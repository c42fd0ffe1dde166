// Convolution and its gradients. Neighbouring threads take neighbouring fours of rows.

// Along one axis, the place in the source that a tap joins to `at` in the target, or -1.
FUNCTION int joined_place(int back, int at, int tap, int stride, int dilation, int before,
                          int size) {
  int place = back ? at + before - tap * dilation : at * stride + tap * dilation - before;
  if (back && stride > 1) place = place % stride == 0 ? place / stride : -1;
  return is_within(place, size) ? place : -1;
}

// From a scan's input to its output, or with `back` from the output's delta to the input's. A
// thread holds 8 channels x 4 rows of one place. Its terms run through the source's channels for
// each tap in turn, and their weights go through local memory, 128 terms at a time.
#define LOCAL_BYTES_convolve 4096
KERNEL(convolve, 128)(int back, int fours, VOLUME(source), VOLUME(target), SLIDE(down),
                      SLIDE(across), GLOBAL const float* weights, GLOBAL const float* bias,
                      i64 weights_net, GLOBAL const float* in, i64 in_stride, i64 in_net,
                      GLOBAL float* out, i64 out_stride, i64 out_net) {
  LOCAL_MEMORY(convolve, float4, staged);
  const int blocks = (target_channels + 7) / 8;
  const int first = GROUP_X % blocks * 8;
  FOR_THREADS(128) {
    const int item = GROUP_X / blocks * 128 + thread;
    const int row = item % fours * 4;
    const int y = item / fours / target_width;
    const int x = item / fours % target_width;
    const int taps = down_taps * across_taps;
    const int terms = taps * source_channels;
    const i64 per_source = back ? (i64)taps * target_channels : taps;
    const i64 per_target = back ? taps : terms;
    const i64 channel_step = source_channel_step * in_stride;

    float sums[8][4];
    UNROLL for (int c = 0; c < 8; ++c) {
      const float start =
          !back && first + c < target_channels ? bias[GROUP_Z * weights_net + first + c] : 0.0f;
      UNROLL for (int r = 0; r < 4; ++r) sums[c][r] = start;
    }
    int channel = 0, tap_y = 0, tap_x = 0;
    for (int done = 0; done < terms; done += 128) {
      FOR_THREADS(128) {
        const int term = done + thread;
        if (term >= terms) continue;
        GLOBAL const float* own = weights + GROUP_Z * weights_net +
                                  term % source_channels * per_source + term / source_channels;
        float w[8];
        UNROLL for (int c = 0; c < 8; ++c)
          w[c] = first + c < target_channels ? own[(first + c) * per_target] : 0.0f;
        staged[2 * thread] = FLOAT4(w[0], w[1], w[2], w[3]);
        staged[2 * thread + 1] = FLOAT4(w[4], w[5], w[6], w[7]);
      }
      BARRIER();
      const int count = y < target_height ? min(128, terms - done) : 0;
      for (int k = 0; k < count;) {
        const int run = min(count - k, source_channels - channel);
        const int from_y =
            joined_place(back, y, tap_y, down_stride, down_dilation, down_before, source_height);
        const int from_x =
            joined_place(back, x, tap_x, across_stride, across_dilation, across_before, source_width);
        if (from_y >= 0 && from_x >= 0) {
          GLOBAL const float* from = CELL(in, UNIT_OF(source, channel, from_y, from_x), row);
          for (int i = 0; i < run; ++i) {
            float values[4];
            read_rows(from + i * channel_step, 4, values);
            const float4 low = staged[2 * (k + i)], high = staged[2 * (k + i) + 1];
            const float w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
            UNROLL for (int c = 0; c < 8; ++c) {
              UNROLL for (int r = 0; r < 4; ++r) sums[c][r] = fma(w[c], values[r], sums[c][r]);
            }
          }
        }
        k += run;
        channel += run;
        if (channel == source_channels) channel = 0, ++tap_x;
        if (tap_x == across_taps) tap_x = 0, ++tap_y;
      }
      BARRIER();
    }
    UNROLL for (int c = 0; c < 8; ++c) {
      if (y < target_height && first + c < target_channels)
        write_rows(sums[c], CELL(out, UNIT_OF(target, first + c, y, x), row));
    }
  }
}

// The filters' gradient over a piece of the rows and share GROUP_Y of the places, as add_shares()
// reads it. A group takes 8 filters x 8 columns, the last being the bias. Each thread holds all 64
// sums over its own places and rows, and they are added through local memory, 16 at a time.
#define LOCAL_BYTES_filter_shares 9312
KERNEL(filter_shares, 128)(int rows, int piece_rows, VOLUME(source), VOLUME(target), SLIDE(down),
                           SLIDE(across), GLOBAL const float* delta, i64 delta_stride, i64 delta_net,
                           GLOBAL const float* in, i64 in_stride, i64 in_net,
                           GLOBAL float* shares) {
  LOCAL_MEMORY(filter_shares, float, terms);  // 16 x 136, so that they spread over the banks.
  LOCAL float* const parts = terms + 16 * 136;
  LOCAL int* const windows = (LOCAL int*)(parts + 128);  // Each column's channel and tap.
  const int taps = down_taps * across_taps;
  const int fan_in = taps * source_channels;
  const int blocks = (target_channels + 7) / 8;
  const int filter = GROUP_X % blocks * 8;
  const int squares = blocks * (fan_in / 8 + 1);
  const int column = GROUP_X % squares / blocks * 8;
  const int piece = GROUP_X / squares;
  const int first = piece * piece_rows, end = first + min(piece_rows, rows - first);
  if (THREAD < 8) {
    windows[THREAD] = (column + THREAD) / taps;
    windows[8 + THREAD] = (column + THREAD) % taps / across_taps;
    windows[16 + THREAD] = (column + THREAD) % across_taps;
  }
  BARRIER();

  float sums[8][8];
  UNROLL for (int f = 0; f < 8; ++f) {
    UNROLL for (int c = 0; c < 8; ++c) sums[f][c] = 0.0f;
  }
  // Rows go 64 at a time, so that more padding only adds zeros to the same order of sums.
  const u32 places = target_height * target_width;
  FOR_THREADS(128) {
    for (int row = first + thread % 16 * 4; row < end; row += 64) {
      for (u32 place = GROUP_Y * 8 + thread / 16; place < places; place += GROUPS_Y * 8) {
        const int y = place / target_width;
        const int x = place % target_width;
        float deltas[8][4];
        UNROLL for (int f = 0; f < 8; ++f) {
          const int own = min(filter + f, target_channels - 1);
          read_rows(CELL(delta, UNIT_OF(target, own, y, x), row), rows - row, deltas[f]);
        }
        UNROLL for (int c = 0; c < 8; ++c) {
          const int from_y = UNDER(down, y, windows[8 + c]);
          const int from_x = UNDER(across, x, windows[16 + c]);
          const float fixed = column + c == fan_in ? 1.0f : 0.0f;
          float values[4] = {fixed, fixed, fixed, fixed};
          if (column + c < fan_in && is_within(from_y, source_height) &&
              is_within(from_x, source_width))
            read_rows(CELL(in, UNIT_OF(source, windows[c], from_y, from_x), row), rows - row, values);
          UNROLL for (int f = 0; f < 8; ++f) {
            UNROLL for (int r = 0; r < 4; ++r) sums[f][c] = fma(deltas[f][r], values[r], sums[f][c]);
          }
        }
      }
    }
  }

  UNROLL for (int f = 0; f < 8; f += 2) {
    FOR_THREADS(128) {
      UNROLL for (int i = 0; i < 16; ++i)
        terms[i * 136 + thread] = thread == THREAD ? sums[f + i / 8][i % 8] : 0.0f;
    }
    BARRIER();
    FOR_THREADS(128) {
      float part = 0.0f;
      for (int i = 0; i < 16; ++i) part += terms[thread / 8 * 136 + i * 8 + thread % 8];
      parts[thread] = part;
    }
    BARRIER();
    const int own_filter = filter + f + THREAD / 8;
    const int own_column = column + THREAD % 8;
    if (THREAD < 16 && own_filter < target_channels && own_column <= fan_in) {
      float total = 0.0f;
      for (int i = 0; i < 8; ++i) total += parts[THREAD * 8 + i];
      const i64 share = ((i64)GROUP_Z * (GROUPS_X / squares) + piece) * GROUPS_Y + GROUP_Y;
      shares[(share * target_channels + own_filter) * (fan_in + 1) + own_column] = total;
    }
  }
}
