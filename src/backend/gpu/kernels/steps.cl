// The operations of ops/ops.h that move steps about. GROUP_Z is the net.

// From a tile whose rows are sequences to steps, or `back`, with zeros in the tile's padding. A
// group turns 64 rows by 16 units over in local memory, so that both sides are read in order.
#define LOCAL_BYTES_transpose 4224
KERNEL(transpose, 256)(int back, int rows, VOLUME(layout), GLOBAL float* tile, i64 tile_stride,
                  i64 tile_net, GLOBAL float* steps, i64 steps_stride, i64 steps_net) {
  LOCAL_MEMORY(transpose, float, square);
  const int fields = layout_channels * layout_width, across = (fields + 15) / 16;
  const int first_row = GROUP_X / across * 64, first_field = GROUP_X % across * 16;
  UNROLL for (int writes = 0; writes < 2; ++writes) {
    const bool on_tile = writes == back;
    FOR_THREADS(256) UNROLL for (int i = 0; i < 4; ++i) {
      const int down = on_tile ? thread % 64 : thread / 16 + 16 * i;
      const int along = on_tile ? thread / 64 + 4 * i : thread % 16;
      const int row = first_row + down, field = first_field + along;
      if (field >= fields || row >= (writes && back ? (rows + 15) / 16 * 16 : rows)) continue;
      const int place = field / layout_channels, channel = field % layout_channels;
      GLOBAL float* own = on_tile ? CELL(tile, UNIT_OF(layout, channel, 0, place), row)
                                  : CELL(steps, (i64)row * layout_width + place, channel);
      if (writes) *own = row < rows ? square[along * 66 + down] : 0.0f;
      if (!writes) square[along * 66 + down] = *own;
    }
    BARRIER();
  }
}

KERNEL(copy_steps, 256)(int units, i64 count, GLOBAL const i64* picks, i64 picks_net,
                        GLOBAL const float* in, i64 in_stride, i64 in_net, int adds,
                        GLOBAL float* out, i64 out_stride, i64 out_net) {
  FOR_THREADS(256) {
    const i64 item = (i64)GROUP_X * 256 + thread, step = item / units, unit = item - step * units;
    if (step >= count) continue;
    const i64 pick = picks[GROUP_Z * picks_net + step];
    const float value = pick < 0 ? 0.0f : *CELL(in, pick, unit);
    GLOBAL float* own = CELL(out, step, unit);
    *own = adds ? *own + value : value;
  }
}
