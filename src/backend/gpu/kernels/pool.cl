// Pooling. A thread takes four rows of one unit. With no `choices` it is the mean.

KERNEL(pool, 128)(int fours, VOLUME(source), VOLUME(target), SLIDE(down), SLIDE(across),
                  GLOBAL const float* in, i64 in_stride, i64 in_net, GLOBAL float* choices,
                  i64 choices_stride, i64 choices_net, GLOBAL float* out, i64 out_stride,
                  i64 out_net) {
  FOR_THREADS(128) {
    const u32 item = (u32)GROUP_X * 128 + thread;
    const int unit = item / fours, row = item % fours * 4;
    const int channel = unit / (target_height * target_width);
    if (channel >= target_channels) continue;
    const int top = UNDER(down, unit / target_width % target_height, 0);
    const int left = UNDER(across, unit % target_width, 0);
    float results[4] = {0.0f, 0.0f, 0.0f, 0.0f}, chosen[4] = {-1.0f, -1.0f, -1.0f, -1.0f};
    for (int y = max(top, 0); y < min(top + down_taps, source_height); ++y) {
      for (int x = max(left, 0); x < min(left + across_taps, source_width); ++x) {
        float values[4];
        read_rows(CELL(in, UNIT_OF(source, channel, y, x), row), 4, values);
        UNROLL for (int r = 0; r < 4; ++r) {
          if (!choices) {
            results[r] += values[r];
          } else if (chosen[r] < 0.0f || values[r] > results[r] || values[r] != values[r]) {
            results[r] = values[r];
            chosen[r] = (float)((y - top) * across_taps + x - left);
          }
        }
      }
    }
    const float share = choices ? 1.0f : 1.0f / (float)(down_taps * across_taps);
    UNROLL for (int r = 0; r < 4; ++r) results[r] *= share;
    write_rows(results, CELL(out, unit, row));
    if (choices) write_rows(chosen, CELL(choices, unit, row));
  }
}

// Gathers from every window that covers the unit, so that those which overlap add up.
KERNEL(pool_back, 128)(int fours, VOLUME(source), VOLUME(target), SLIDE(down), SLIDE(across),
                       GLOBAL const float* delta, i64 delta_stride, i64 delta_net,
                       GLOBAL const float* choices, i64 choices_stride, i64 choices_net,
                       GLOBAL float* out, i64 out_stride, i64 out_net) {
  FOR_THREADS(128) {
    const u32 item = (u32)GROUP_X * 128 + thread;
    const int number = item / fours, row = item % fours * 4;
    const int channel = number / (target_height * target_width);
    if (channel >= target_channels) continue;
    const int own_y = number / target_width % target_height, own_x = number % target_width;
    const int last_y = min((own_y + down_before) / down_stride, source_height - 1);
    const int last_x = min((own_x + across_before) / across_stride, source_width - 1);
    float sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int y = last_y; y >= 0 && UNDER(down, y, down_taps) > own_y; --y) {
      for (int x = last_x; x >= 0 && UNDER(across, x, across_taps) > own_x; --x) {
        const int unit = UNIT_OF(source, channel, y, x);
        const float tap =
            (float)((own_y - UNDER(down, y, 0)) * across_taps + own_x - UNDER(across, x, 0));
        float values[4], chosen[4] = {tap, tap, tap, tap};
        read_rows(CELL(delta, unit, row), 4, values);
        if (choices) read_rows(CELL(choices, unit, row), 4, chosen);
        UNROLL for (int r = 0; r < 4; ++r) sums[r] += chosen[r] == tap ? values[r] : 0.0f;
      }
    }
    const float share = choices ? 1.0f : 1.0f / (float)(down_taps * across_taps);
    UNROLL for (int r = 0; r < 4; ++r) sums[r] *= share;
    write_rows(sums, CELL(out, UNIT_OF(target, channel, own_y, own_x), row));
  }
}
