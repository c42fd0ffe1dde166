// What the kernels of convolution, pooling and normalisation share. GROUP_Z is the net, and a tile
// is three parameters. They write whole vectors of 16 rows, but sum only the rows that are in use.

// The parameters for the Volume and the Slide of nn/volume.h.
#define VOLUME(v) \
  int v##_channels, int v##_height, int v##_width, int v##_channel_step, int v##_place_step
#define SLIDE(s) int s##_taps, int s##_stride, int s##_dilation, int s##_before

#define UNIT_OF(v, channel, y, x) \
  ((channel) * v##_channel_step + ((y) * v##_width + (x)) * v##_place_step)
#define CELL(tile, unit, row) (tile + GROUP_Z * tile##_net + (unit) * tile##_stride + (row))

// The input under a tap of the window of output `at`. It may lie in the padding.
#define UNDER(s, at, tap) ((at) * s##_stride + (tap) * s##_dilation - s##_before)

FUNCTION int is_within(int at, int size) { return (u32)at < (u32)size; }

// Four rows. Those from `count` on are read as zeros.
FUNCTION void read_rows(GLOBAL const float* from, int count, float* to) {
  const float4 rows = *(GLOBAL const float4*)from;
  to[0] = rows.x;
  to[1] = count > 1 ? rows.y : 0.0f;
  to[2] = count > 2 ? rows.z : 0.0f;
  to[3] = count > 3 ? rows.w : 0.0f;
}

FUNCTION void write_rows(const float* from, GLOBAL float* to) {
  *(GLOBAL float4*)to = FLOAT4(from[0], from[1], from[2], from[3]);
}
