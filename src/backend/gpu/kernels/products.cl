// The operations of ops/ops.h that multiply matrices. GROUP_Z is the net.

#define SIDE 64  // Of the square of results that a group makes, 4 x 4 in each thread.
#define DEPTH 16
#define BLOCK_PITCH (SIDE + 4)

// block[k][i] = from[first + i][start + k], or 0 outside. Neighbouring threads read neighbours.
FUNCTION void fetch_block(GLOBAL const float* from, i64 stride, i64 depth_stride, int first,
                          int count, int start, int depth, LOCAL float* block) {
  UNROLL for (int turn = 0; turn < SIDE * DEPTH / THREADS_OF(256); ++turn) {
    const int item = turn * THREADS_OF(256) + THREAD;
    const int i = depth_stride == 1 ? item / DEPTH : item % SIDE;
    const int k = depth_stride == 1 ? item % DEPTH : item / SIDE;
    const bool inside = first + i < count && start + k < depth;
    block[k * BLOCK_PITCH + i] = inside ? from[(first + i) * stride + (start + k) * depth_stride] : 0.0f;
  }
}

// A thread's results start at OWN_M and OWN_N of the square. multiply_blocks() adds to them from the
// two blocks, unless they are beyond the `ms` x `ns` that are wanted.
#if TENSOR_PASSES

// A warp has 32 x 16 results.
#define OWN_M(thread) (thread / 128 * 32 + thread % 32 / 4 * 4)
#define OWN_N(thread) (thread / 32 % 4 * 16 + thread % 4 * 4)

FUNCTION void multiply_blocks(int thread, LOCAL const float* blocks, int ms, int ns, float (*sums)[4]) {
  const int warp_m = OWN_M(thread) / 32 * 32, warp_n = OWN_N(thread) / 16 * 16;
  if (warp_m >= ms || warp_n >= ns) return;
  struct Factor a[2][8], b[2][4];
  UNROLL for (int s = 0; s < 4; ++s) {
    const int k = s / 2 * 8 + thread % 4 * 2 + s % 2;
    float left[4], right[2];
    unpack4(*(LOCAL const float4*)(blocks + k * BLOCK_PITCH + OWN_M(thread)), left);
    unpack2(*(LOCAL const float2*)(blocks + (DEPTH + k) * BLOCK_PITCH + warp_n + thread % 32 / 4 * 2), right);
    UNROLL for (int i = 0; i < 4; ++i) a[i / 2][2 * s + i % 2] = factor_of(left[i]);
    UNROLL for (int q = 0; q < 2; ++q) b[q][s] = factor_of(right[q]);
  }
  UNROLL for (int p = 0; p < 2; ++p) {
    UNROLL for (int q = 0; q < 2; ++q) {
      float own[4];
      UNROLL for (int i = 0; i < 4; ++i) own[i] = sums[2 * p + i / 2][i % 2 * 2 + q];
      add_product(own, a[p], b[q], DEPTH);
      UNROLL for (int i = 0; i < 4; ++i) sums[2 * p + i / 2][i % 2 * 2 + q] = own[i];
    }
  }
}

#else

#define OWN_M(thread) (thread / 16 * 4)
#define OWN_N(thread) (thread % 16 * 4)

FUNCTION void multiply_blocks(int thread, LOCAL const float* blocks, int ms, int ns, float (*sums)[4]) {
  if (OWN_M(thread) >= ms || OWN_N(thread) >= ns) return;
  UNROLL for (int k = 0; k < DEPTH; ++k) {
    float left[4], right[4];
    unpack4(*(LOCAL const float4*)(blocks + k * BLOCK_PITCH + OWN_M(thread)), left);
    unpack4(*(LOCAL const float4*)(blocks + (DEPTH + k) * BLOCK_PITCH + OWN_N(thread)), right);
    UNROLL for (int i = 0; i < 4; ++i) {
      UNROLL for (int j = 0; j < 4; ++j) sums[i][j] = fma(left[i], right[j], sums[i][j]);
    }
  }
}

#endif

// out[m][n] = the sum over k of a[m][k] b[n][k], plus bias[m] or what `out` held. If there are
// `totals`, they get the sums of a's rows. Each `share` of the depth has groups and results of its
// own, which lie end to end.
#define LOCAL_BYTES_product 8704
KERNEL(product, 256)(int ms, int ns, int whole_depth, int share, GLOBAL const float* a,
                     i64 a_stride, i64 a_step, i64 a_net, GLOBAL const float* b, i64 b_stride,
                     i64 b_step, i64 b_net, GLOBAL const float* bias, int adds, GLOBAL float* out,
                     i64 out_stride, i64 out_net, GLOBAL float* totals, i64 totals_stride) {
  LOCAL_MEMORY(product, float, blocks);
  const int across = (ns - 1) / SIDE + 1, squares = ((ms - 1) / SIDE + 1) * across;
  const int first_m = GROUP_X % squares / across * SIDE, first_n = GROUP_X % across * SIDE;
  const int first_k = GROUP_X / squares * share;
  const int depth = first_k + LESSER(share, whole_depth - first_k);
  const i64 results = GROUP_Z * out_net + (i64)(GROUP_X / squares) * ms * out_stride;
  FOR_THREADS(256) {
    const bool sums_a_row = totals && first_n == 0 && thread < LESSER(SIDE, ms - first_m);
    float total = 0;
    const int own_m = OWN_M(thread), own_n = OWN_N(thread);
    float sums[4][4];
    UNROLL for (int i = 0; i < 4; ++i) {
      UNROLL for (int j = 0; j < 4; ++j) sums[i][j] = 0;
    }
    for (int start = first_k; start < depth; start += DEPTH) {
      fetch_block(a + GROUP_Z * a_net, a_stride, a_step, first_m, ms, start, depth, blocks);
      fetch_block(b + GROUP_Z * b_net, b_stride, b_step, first_n, ns, start, depth,
                  blocks + DEPTH * BLOCK_PITCH);
      BARRIER();
      multiply_blocks(thread, blocks, ms - first_m, ns - first_n, sums);
      if (sums_a_row) {
        UNROLL for (int k = 0; k < DEPTH; ++k) total += blocks[k * BLOCK_PITCH + thread];
      }
      BARRIER();
    }
    if (sums_a_row) {
      GLOBAL float* own = totals + results + (first_m + thread) * totals_stride;
      *own = total + (adds ? *own : 0.0f);
    }
    UNROLL for (int i = 0; i < 4; ++i) {
      UNROLL for (int j = 0; j < 4; ++j) {
        const int m = first_m + own_m + i, n = first_n + own_n + j;
        if (m < ms && n < ns) {
          GLOBAL float* own = out + results + m * out_stride + n;
          *own = sums[i][j] + (bias ? bias[GROUP_Z * a_net + m] : adds ? *own : 0.0f);
        }
      }
    }
  }
}

// Adds up `count` shares of `ms` rows, each with `ns` values for `out` and one for any `totals`.
// The sum is compensated and in their own order. Shares of zero, which a net gets beside a longer
// one, leave its bits alone.
KERNEL(add_shares, 128)(int ms, int ns, int count, GLOBAL const float* shares, int adds,
                        GLOBAL float* out, i64 out_stride, i64 out_net, GLOBAL float* totals) {
  const i64 size = (i64)ms * (ns + 1);
  FOR_THREADS(128) {
    const i64 item = (i64)GROUP_X * 128 + thread;
    const i64 m = item / (ns + 1), n = item % (ns + 1);
    if (item >= size || (n == ns && !totals)) continue;
    GLOBAL const float* from = shares + (i64)GROUP_Z * count * size + item;
    float sum = 0, excess = 0;
    for (int first = 0; first < count; first += 16) {
      float values[16];  // So that the loads overlap.
      UNROLL for (int i = 0; i < 16; ++i) values[i] = first + i < count ? from[(first + i) * size] : 0.0f;
      UNROLL for (int i = 0; i < 16; ++i) {
        if (values[i] != 0) add_compensated(values[i], &sum, &excess);
      }
    }
    GLOBAL float* own = (n < ns ? out + m * out_stride + n : totals + m) + GROUP_Z * out_net;
    *own = sum + (adds ? *own : 0.0f);
  }
}
