// Folds each row of a strided matrix, `span` columns at a time, into a column of `out` for each span.
// A group has 2^shift threads along each of its rows. Neighbouring threads go along a row if the
// matrix is crosswise, and otherwise down a column, so that they read neighbouring elements.

FUNCTION real folded_in(int fold, real total, real x) {
  if (fold == 0) return total + x;
  if (fold == 1) return total * x;
  return (fold == 2 ? x < total : x > total) ? x : total;
}

#define LOCAL_BYTES_mat_fold 2048

KERNEL(mat_fold, 256)(GLOBAL real* out, int fold, real start, real divisor, GLOBAL const real* x,
                      i64 row_step, i64 col_step, i64 rows, i64 cols, i64 span, int shift,
                      int row_tiles, int is_crosswise) {
  LOCAL_MEMORY(mat_fold, real, totals);
  const int along = 1 << shift;
  const int down = 256 >> shift;
  const int lane = is_crosswise ? THREAD & (along - 1) : THREAD / down;
  const i64 row = (i64)(GROUP_X % row_tiles) * down + (is_crosswise ? THREAD >> shift : THREAD % down);
  const i64 part = GROUP_X / row_tiles;
  const i64 end = (part + 1) * span < cols ? (part + 1) * span : cols;

  real total = start;
  if (row < rows) {
    for (i64 col = part * span + lane; col < end; col += along)
      total = folded_in(fold, total, x[row * row_step + col * col_step]);
  }
  totals[THREAD] = total;
  for (int reach = along / 2; reach > 0; reach /= 2) {
    BARRIER();
    if (lane < reach) {
      const int other = THREAD + (is_crosswise ? reach : reach * down);
      totals[THREAD] = folded_in(fold, totals[THREAD], totals[other]);
    }
  }
  if (lane == 0 && row < rows) out[row + part * rows] = totals[THREAD] / divisor;
}
