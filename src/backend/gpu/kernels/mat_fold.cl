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
  const i64 part = GROUP_X / row_tiles;
  const i64 end = (part + 1) * span < cols ? (part + 1) * span : cols;
#define FOLD_LANE (is_crosswise ? thread & (along - 1) : thread / down)
#define FOLD_ROW ((i64)(GROUP_X % row_tiles) * down + (is_crosswise ? thread >> shift : thread % down))

  FOR_THREADS(256) {
    const i64 row = FOLD_ROW;
    real total = start;
    if (row < rows) {
      for (i64 col = part * span + FOLD_LANE; col < end; col += along)
        total = folded_in(fold, total, x[row * row_step + col * col_step]);
    }
    totals[thread] = total;
  }
  for (int reach = along / 2; reach > 0; reach /= 2) {
    BARRIER();
    FOR_THREADS(256) if (FOLD_LANE < reach) {
      const int other = thread + (is_crosswise ? reach : reach * down);
      totals[thread] = folded_in(fold, totals[thread], totals[other]);
    }
  }
  FOR_THREADS(256) {
    if (FOLD_LANE == 0 && FOLD_ROW < rows) out[FOLD_ROW + part * rows] = totals[thread] / divisor;
  }
}
