// out = a b for strided operands. A group takes TILE x TILE of the result over one `span` of the
// depth, and writes a packed matrix for each span. It goes through local memory eight deep at a time,
// and fetches the next eight into registers meanwhile.
//
// A thread sums squares of 4 x 4 that lie 64 apart, so that it reads local memory in fours.

#define DEEP 8
#define PITCH (TILE + 4)
#define FETCHES (TILE * DEEP / THREADS_OF(256))
#define OWN (TILE / 16)
#define OWN_PLACE(thread, i) ((thread) * 4 + (i) / 4 * 64 + (i) % 4)

// Where a thread's i-th fetch lies in the slab. Neighbouring threads fetch neighbours in memory.
FUNCTION int fetch_side(int i, int by_depth) {
  const int item = THREAD + i * THREADS_OF(256);
  return by_depth ? item / DEEP : item % TILE;
}
FUNCTION int fetch_depth(int i, int by_depth) {
  const int item = THREAD + i * THREADS_OF(256);
  return by_depth ? item % DEEP : item / TILE;
}

// Zero past the `sides` and `depths` that are left.
FUNCTION real fetch(GLOBAL const real* x, i64 side_step, i64 depth_step, int sides, int depths, int i) {
  const int side = fetch_side(i, depth_step < side_step);
  const int depth = fetch_depth(i, depth_step < side_step);
  return side < sides && depth < depths ? x[side * side_step + depth * depth_step] : 0;
}

FUNCTION int slab_place(int i, int by_depth) {
  return fetch_depth(i, by_depth) * PITCH + fetch_side(i, by_depth);
}

KERNEL(mat_product, 256)(GLOBAL real* out, i64 rows, i64 cols, i64 depth, i64 span,
                         GLOBAL const real* a, i64 a_side_step, i64 a_depth_step,
                         GLOBAL const real* b, i64 b_side_step, i64 b_depth_step) {
  LOCAL_MEMORY(mat_product, real, slabs);
  const int row_tiles = (int)((rows + TILE - 1) / TILE);
  const i64 top = (i64)(GROUP_X % row_tiles) * TILE;
  const i64 left = (i64)(GROUP_X / row_tiles) * TILE;
  const i64 first = GROUP_Y * span;
  const int height = (int)(rows - top < TILE ? rows - top : TILE);
  const int width = (int)(cols - left < TILE ? cols - left : TILE);
  const int length = (int)(depth - first < span ? depth - first : span);
  FOR_THREADS(256) {
    GLOBAL const real* a_slab = a + top * a_side_step + first * a_depth_step;
    GLOBAL const real* b_slab = b + left * b_side_step + first * b_depth_step;

    real sums[OWN][OWN];
    UNROLL for (int c = 0; c < OWN; ++c) {
      UNROLL for (int r = 0; r < OWN; ++r) sums[c][r] = 0;
    }
    real next_a[FETCHES];
    real next_b[FETCHES];
    UNROLL for (int i = 0; i < FETCHES; ++i) {
      next_a[i] = fetch(a_slab, a_side_step, a_depth_step, height, length, i);
      next_b[i] = fetch(b_slab, b_side_step, b_depth_step, width, length, i);
    }

    for (int rest = length - DEEP; rest > -DEEP; rest -= DEEP) {
      UNROLL for (int i = 0; i < FETCHES; ++i) {
        slabs[slab_place(i, a_depth_step < a_side_step)] = next_a[i];
        slabs[DEEP * PITCH + slab_place(i, b_depth_step < b_side_step)] = next_b[i];
      }
      BARRIER();
      a_slab += DEEP * a_depth_step;
      b_slab += DEEP * b_depth_step;
      UNROLL for (int i = 0; i < FETCHES; ++i) {
        next_a[i] = fetch(a_slab, a_side_step, a_depth_step, height, rest, i);
        next_b[i] = fetch(b_slab, b_side_step, b_depth_step, width, rest, i);
      }
      UNROLL for (int k = 0; k < DEEP; ++k) {
        real xs[OWN];
        real ys[OWN];
        UNROLL for (int i = 0; i < OWN; ++i) {
          xs[i] = slabs[k * PITCH + OWN_PLACE(thread & 15, i)];
          ys[i] = slabs[(DEEP + k) * PITCH + OWN_PLACE(thread >> 4, i)];
        }
        UNROLL for (int c = 0; c < OWN; ++c) {
          UNROLL for (int r = 0; r < OWN; ++r) sums[c][r] = fma(xs[r], ys[c], sums[c][r]);
        }
      }
      BARRIER();
    }

    GLOBAL real* tile = out + GROUP_Y * rows * cols + top + left * rows;
    UNROLL for (int c = 0; c < OWN; ++c) {
      const int col = OWN_PLACE(thread >> 4, c);
      UNROLL for (int r = 0; r < OWN; ++r) {
        const int row = OWN_PLACE(thread & 15, r);
        if (row < height && col < width) tile[row + col * rows] = sums[c][r];
      }
    }
  }
}
