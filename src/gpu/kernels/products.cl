// The operations of ops/ops.h that multiply matrices. GROUP_Z is the net.

#define SIDE 64  // Of the square of results that a group makes, 4 x 4 in each thread.
#define DEPTH 16
#define PITCH (SIDE + 4)

// block[k][i] = from[first + i][start + k], or 0 outside. Neighbouring threads read neighbours.
FUNCTION void fetch_block(GLOBAL const float* from, i64 stride, i64 depth_stride, int first,
                          int count, int start, int depth, LOCAL float* block) {
  UNROLL for (int turn = 0; turn < SIDE * DEPTH / 256; ++turn) {
    const int item = turn * 256 + THREAD;
    const int i = depth_stride == 1 ? item / DEPTH : item % SIDE;
    const int k = depth_stride == 1 ? item % DEPTH : item / SIDE;
    const bool inside = first + i < count && start + k < depth;
    block[k * PITCH + i] = inside ? from[(first + i) * stride + (start + k) * depth_stride] : 0.0f;
  }
}

// out[m][n] = the sum over k of a[m][k] b[n][k], plus bias[m] or what `out` held.
#define LOCAL_BYTES_product 8704
KERNEL(product, 256)(int ms, int ns, int depth, GLOBAL const float* a, i64 a_stride, i64 a_step,
                     i64 a_net, GLOBAL const float* b, i64 b_stride, i64 b_step, i64 b_net,
                     GLOBAL const float* bias, int adds, GLOBAL float* out, i64 out_stride,
                     i64 out_net) {
  LOCAL_MEMORY(product, float, blocks);
  const int across = (ns + SIDE - 1) / SIDE;
  const int first_m = GROUP_X / across * SIDE, first_n = GROUP_X % across * SIDE;
  const int own_m = THREAD / 16 * 4, own_n = THREAD % 16 * 4;
  float sums[4][4];
  UNROLL for (int i = 0; i < 4; ++i) {
    UNROLL for (int j = 0; j < 4; ++j) sums[i][j] = 0;
  }
  for (int start = 0; start < depth; start += DEPTH) {
    fetch_block(a + GROUP_Z * a_net, a_stride, a_step, first_m, ms, start, depth, blocks);
    fetch_block(b + GROUP_Z * b_net, b_stride, b_step, first_n, ns, start, depth,
                blocks + DEPTH * PITCH);
    BARRIER();
    if (first_m + own_m < ms && first_n + own_n < ns) {
      UNROLL for (int k = 0; k < DEPTH; ++k) {
        float left[4], right[4];
        unpack4(*(LOCAL const float4*)(blocks + k * PITCH + own_m), left);
        unpack4(*(LOCAL const float4*)(blocks + (DEPTH + k) * PITCH + own_n), right);
        UNROLL for (int i = 0; i < 4; ++i) {
          UNROLL for (int j = 0; j < 4; ++j) sums[i][j] = fma(left[i], right[j], sums[i][j]);
        }
      }
    }
    BARRIER();
  }
  UNROLL for (int i = 0; i < 4; ++i) {
    UNROLL for (int j = 0; j < 4; ++j) {
      const int m = first_m + own_m + i, n = first_n + own_n + j;
      if (m < ms && n < ns) {
        GLOBAL float* own = out + GROUP_Z * out_net + m * out_stride + n;
        *own = sums[i][j] + (bias ? bias[GROUP_Z * a_net + m] : adds ? *own : 0.0f);
      }
    }
  }
}

// sums[unit] = the sum of a unit's rows. A group takes 8 units.
#define LOCAL_BYTES_row_sums 1024
KERNEL(row_sums, 256)(int units, int rows, GLOBAL const float* in, i64 stride, i64 in_net, int adds,
                      GLOBAL float* sums, i64 sums_net) {
  LOCAL_MEMORY(row_sums, float, shares);
  const int unit = GROUP_X * 8 + THREAD / 32;
  float sum = 0;
  for (int row = THREAD % 32; unit < units && row < rows; row += 32)
    sum += in[GROUP_Z * in_net + unit * stride + row];
  shares[THREAD] = sum;
  BARRIER();
  if (unit < units && THREAD % 32 == 0) {
    GLOBAL float* own = sums + GROUP_Z * sums_net + unit;
    *own = local_sum(shares + THREAD, 32) + (adds ? *own : 0.0f);
  }
}
