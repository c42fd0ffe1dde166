// The operations of ops/ops.h that multiply matrices. GROUP_Z is the net.

// A group makes a square of results with a `side` of 64 or 32, and each thread EACH x EACH of them.
// The side does not show in the rounding. The factors pass through local memory in blocks of DEPTH.
#define EACH (side / 16)
#define BLOCK_FLOATS (TENSOR_PASSES ? 2048 : 1024)
#define DEPTH (BLOCK_FLOATS / side)
#define BLOCK_PITCH (side + 4)
#define FETCHED (BLOCK_FLOATS / THREADS_OF(256))

// Two groups fit on a multiprocessor.
#ifdef __CUDA_ARCH__
#undef BOUNDS
#define BOUNDS(threads) __launch_bounds__(threads, 2)
#endif

// A factor from the group's first result on: `count` rows, whose depths are `step` apart.
struct Rows {
  GLOBAL const float* data;
  u32 stride, step;
  int count;
};

// Which row and depth an item of a block is. Neighbouring items are neighbours in memory, and meet in
// no bank. These take bits of the item, so the thread's and the turn's parts can be added.
#define ROW_OF(item) (int)(along_depth ? (u32)(item) / 8 % side : (u32)(item) % side)
#define DEPTH_OF(item) (int)(along_depth ? (u32)(item) % 8 + (u32)(item) / (8 * side) * 8 : (u32)(item) / side)

FUNCTION void fetch_along(bool along_depth, int side, struct Rows rows, int start, int end, float* values) {
  const int row = ROW_OF(THREAD), k = start + DEPTH_OF(THREAD);
  const u32 step = along_depth ? 1 : rows.step;
  GLOBAL const char* own = (GLOBAL const char*)(rows.data + (u64)row * rows.stride + (u64)k * step);
  const int rows_left = rows.count - row, depths_left = end - k;
  UNROLL for (int turn = 0; turn < FETCHED; ++turn) {
    const int down = ROW_OF(turn * THREADS_OF(256)), deeper = DEPTH_OF(turn * THREADS_OF(256));
    GLOBAL const char* at = own + (u64)(4 * down) * rows.stride + (u64)(4 * deeper) * step;
    values[turn] = down < rows_left && deeper < depths_left ? *(GLOBAL const float*)at : 0.0f;
  }
}

// The thread's part of the block from depth `start`, with 0 outside.
FUNCTION void fetch_block(int side, struct Rows rows, int start, int end, float* values) {
  if (rows.step == 1) fetch_along(true, side, rows, start, end, values);
  else fetch_along(false, side, rows, start, end, values);
}

FUNCTION void store_along(bool along_depth, int side, const float* values, LOCAL float* block) {
  block += DEPTH_OF(THREAD) * BLOCK_PITCH + ROW_OF(THREAD);
  UNROLL for (int turn = 0; turn < FETCHED; ++turn)
    block[DEPTH_OF(turn * THREADS_OF(256)) * BLOCK_PITCH + ROW_OF(turn * THREADS_OF(256))] = values[turn];
}

// As block[depth][row].
FUNCTION void store_block(int side, struct Rows rows, const float* values, LOCAL float* block) {
  if (rows.step == 1) store_along(true, side, values, block);
  else store_along(false, side, values, block);
}

// 1, 2 or 4 floats.
FUNCTION void read_floats(LOCAL const float* from, int count, float* to) {
  if (count == 4) unpack4(*(LOCAL const float4*)from, to);
  else if (count == 2) unpack2(*(LOCAL const float2*)from, to);
  else *to = *from;
}

// A thread's results start at OWN_M and OWN_N of the square. multiply_blocks() adds to them from the
// two blocks, unless they are beyond the `ms` x `ns` that are wanted.
#if TENSOR_PASSES

// A warp has half of the square's rows and a quarter of its columns.
#define OWN_M(thread) ((thread / 128 * 8 + thread % 32 / 4) * EACH)
#define OWN_N(thread) ((thread / 32 % 4 * 4 + thread % 4) * EACH)

FUNCTION void multiply_blocks(int side, int thread, LOCAL const float* blocks, int ms, int ns, float (*sums)[4]) {
  const int tiles = EACH / 2, warp_m = thread / 128 * 8 * EACH, warp_n = thread / 32 % 4 * 4 * EACH;
  if (warp_m >= ms || warp_n >= ns) return;
  // Half a block at a time has enough independent products, and fits in the registers.
  _Pragma("unroll 1") for (int half = 0; half < DEPTH; half += DEPTH / 2)
  UNROLL for (int start = 0; start < DEPTH / 2; start += 16) {
    struct Factor a[2][8], b[2][4];
    UNROLL for (int s = 0; s < 4; ++s) {
      const int k = half + start + s / 2 * 8 + thread % 4 * 2 + s % 2;
      float left[4], right[4];
      read_floats(blocks + k * BLOCK_PITCH + OWN_M(thread), EACH, left);
      read_floats(blocks + (DEPTH + k) * BLOCK_PITCH + warp_n + thread % 32 / 4 * tiles, tiles, right);
      UNROLL for (int i = 0; i < EACH; ++i) a[i / 2][2 * s + i % 2] = factor_of(left[i]);
      UNROLL for (int q = 0; q < tiles; ++q) b[q][s] = factor_of(right[q]);
    }
    UNROLL for (int p = 0; p < tiles; ++p) {
      UNROLL for (int q = 0; q < tiles; ++q) {
        float own[4];
        UNROLL for (int i = 0; i < 4; ++i) own[i] = sums[2 * p + i / 2][i % 2 * tiles + q];
        add_product(own, a[p], b[q], 16);
        UNROLL for (int i = 0; i < 4; ++i) sums[2 * p + i / 2][i % 2 * tiles + q] = own[i];
      }
    }
  }
}

#else

#define OWN_M(thread) (thread / 16 * EACH)
#define OWN_N(thread) (thread % 16 * EACH)

FUNCTION void multiply_blocks(int side, int thread, LOCAL const float* blocks, int ms, int ns, float (*sums)[4]) {
  if (OWN_M(thread) >= ms || OWN_N(thread) >= ns) return;
  UNROLL for (int k = 0; k < DEPTH; ++k) {
    float left[4], right[4];
    read_floats(blocks + k * BLOCK_PITCH + OWN_M(thread), EACH, left);
    read_floats(blocks + (DEPTH + k) * BLOCK_PITCH + OWN_N(thread), EACH, right);
    UNROLL for (int i = 0; i < EACH; ++i) {
      UNROLL for (int j = 0; j < EACH; ++j) sums[i][j] = fma(left[i], right[j], sums[i][j]);
    }
  }
}

#endif

// out[m][n] = the sum over k of a[m][k] b[n][k], plus bias[m] or what `out` held. If there are
// `totals`, they get the sums of a's rows. Each `share` of the depth has groups and results of its
// own, which lie end to end.
FUNCTION void multiply_square(int side, LOCAL float* blocks, struct Rows a, struct Rows b, int whole_depth,
                              int share, GLOBAL const float* bias, int adds, GLOBAL float* out, i64 out_stride,
                              i64 out_net, GLOBAL float* totals, i64 totals_stride) {
  const int across = (b.count - 1) / side + 1, squares = ((a.count - 1) / side + 1) * across;
  const int first_m = GROUP_X % squares / across * side, first_n = GROUP_X % across * side;
  const int first_k = GROUP_X / squares * share;
  const int end = first_k + LESSER(share, whole_depth - first_k);
  const i64 results = GROUP_Z * out_net + (i64)(GROUP_X / squares) * a.count * out_stride;
  a.data += (u64)first_m * a.stride, a.count -= first_m;
  b.data += (u64)first_n * b.stride, b.count -= first_n;
  FOR_THREADS(256) {
    const bool sums_a_row = totals && first_n == 0 && thread < LESSER(side, a.count);
    const int own_m = OWN_M(thread), own_n = OWN_N(thread);
    float total = 0, sums[4][4], lefts[FETCHED], rights[FETCHED];
    fetch_block(side, a, first_k, end, lefts);
    fetch_block(side, b, first_k, end, rights);
    UNROLL for (int i = 0; i < EACH; ++i) {
      UNROLL for (int j = 0; j < EACH; ++j) sums[i][j] = 0;
    }
    for (int start = first_k; start < end; start += DEPTH) {
      store_block(side, a, lefts, blocks);
      store_block(side, b, rights, blocks + DEPTH * BLOCK_PITCH);
      BARRIER();
      // The next blocks arrive while these are multiplied.
      fetch_block(side, a, start + DEPTH, end, lefts);
      fetch_block(side, b, start + DEPTH, end, rights);
      multiply_blocks(side, thread, blocks, a.count, b.count, sums);
      if (sums_a_row) {
        UNROLL for (int k = 0; k < DEPTH; ++k) total += blocks[k * BLOCK_PITCH + thread];
      }
      BARRIER();
    }
    if (sums_a_row) {
      GLOBAL float* own = totals + results + (first_m + thread) * totals_stride;
      *own = total + (adds ? *own : 0.0f);
    }
#define FOR_RESULTS                                                                  \
  UNROLL for (int i = 0; i < EACH; ++i) UNROLL for (int j = 0; j < EACH; ++j) \
    if (own_m + i < a.count && own_n + j < b.count)
    GLOBAL float* own = out + results + (first_m + own_m) * out_stride + first_n + own_n;
    FOR_RESULTS sums[i][j] += bias ? bias[first_m + own_m + i] : adds ? own[i * out_stride + j] : 0.0f;
    FOR_RESULTS own[i * out_stride + j] = sums[i][j];
  }
}

#define PRODUCT_BYTES(side) (8 * BLOCK_FLOATS / side * (side + 4))
#define LOCAL_BYTES_product_64 PRODUCT_BYTES(64)
KERNEL(product_64, 256)(int ms, int ns, int depth, int share, GLOBAL const float* a, int a_stride, int a_step,
                        i64 a_net, GLOBAL const float* b, int b_stride, int b_step, i64 b_net,
                        GLOBAL const float* bias, int adds, GLOBAL float* out, i64 out_stride, i64 out_net,
                        GLOBAL float* totals, i64 totals_stride) {
  LOCAL_MEMORY(product_64, float, blocks);
#define PRODUCT(side)                                                                                         \
  const struct Rows left = {a + GROUP_Z * a_net, (u32)a_stride, (u32)a_step, ms};                             \
  const struct Rows right = {b + GROUP_Z * b_net, (u32)b_stride, (u32)b_step, ns};                            \
  multiply_square(side, blocks, left, right, depth, share, bias ? bias + GROUP_Z * a_net : bias, adds, out, \
                  out_stride, out_net, totals, totals_stride)
  PRODUCT(64);
}

#define LOCAL_BYTES_product_32 PRODUCT_BYTES(32)
KERNEL(product_32, 256)(int ms, int ns, int depth, int share, GLOBAL const float* a, int a_stride, int a_step,
                        i64 a_net, GLOBAL const float* b, int b_stride, int b_step, i64 b_net,
                        GLOBAL const float* bias, int adds, GLOBAL float* out, i64 out_stride, i64 out_net,
                        GLOBAL float* totals, i64 totals_stride) {
  LOCAL_MEMORY(product_32, float, blocks);
  PRODUCT(32);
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
