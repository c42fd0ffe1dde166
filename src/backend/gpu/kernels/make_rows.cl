// The kernel for one kind of RowRecipe, whose name takes the place of the capitals below.

// Left alone, NVIDIA's compiler spills a few registers to fit one more group on a multiprocessor.
#ifdef __CUDA_ARCH__
#undef BOUNDS
#define BOUNDS(threads) __launch_bounds__(threads, 1)
#endif

KERNEL(make_KIND_rows, 64)(GLOBAL const struct RowsToMake* orders, int count, i64 items, GLOBAL const float* states,
                           GLOBAL float* scratch, GLOBAL float* records) {
  const int threads = GROUPS_X * THREADS_OF(64), thread = GROUP_X * THREADS_OF(64) + THREAD;
  for (i64 item = thread; item < items; item += threads) {
    GLOBAL const struct RowsToMake* own = order_with(orders, count, item);
    const struct Recipe recipe = {states, (GLOBAL const i64*)(states + own->arrays),
                                  (GLOBAL const int*)(states + own->words), scratch + thread, threads};
    const int fields = own->part.fields, pitch = (fields + 3) / 4 * 4;
    const i64 first = (item - own->first_item) * own->together;
    for (i64 at = first; at < LESSER(first + own->together, (i64)own->part.rows); ++at) {
      GLOBAL float* record = records + own->part.records + at * pitch;
      make_KIND_row(recipe, (int)row_at(&own->part, own->part.first + at), at == first, record);
      for (int field = fields; field < pitch; ++field) record[field] = 0;
    }
  }
}
