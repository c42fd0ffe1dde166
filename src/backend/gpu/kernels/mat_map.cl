// An element-wise function of up to twelve strided operands of type `real`. A group takes a tile of
// 1024 elements, 2^shift rows high.
//
// The function is a program for a stack machine, whose top is `a`. Either STEPS spells it out, or it
// is interpreted from the bytes of code0 to code3, by the CASES of a switch.

#define INDEX(k) (row * row_step##k + col * col_step##k)
#define STORED(k) x##k[INDEX(k)]
#define CONSTANT(k) value##k
// Subtracting keeps the sign of a constant zero.
#define RAMP(k) (value##k - (real)(-INDEX(k)))
#define LOAD_CASE(k) case k: a = x##k != 0 ? STORED(k) : RAMP(k); break;

KERNEL(mat_map, 256)(
    GLOBAL real* out, i64 out_row_step, i64 out_col_step, i64 rows, i64 cols, int shift,
    int row_tiles, int steps, u64 code0, u64 code1, u64 code2, u64 code3,
    GLOBAL const real* x0, i64 row_step0, i64 col_step0, real value0,
    GLOBAL const real* x1, i64 row_step1, i64 col_step1, real value1,
    GLOBAL const real* x2, i64 row_step2, i64 col_step2, real value2,
    GLOBAL const real* x3, i64 row_step3, i64 col_step3, real value3,
    GLOBAL const real* x4, i64 row_step4, i64 col_step4, real value4,
    GLOBAL const real* x5, i64 row_step5, i64 col_step5, real value5,
    GLOBAL const real* x6, i64 row_step6, i64 col_step6, real value6,
    GLOBAL const real* x7, i64 row_step7, i64 col_step7, real value7,
    GLOBAL const real* x8, i64 row_step8, i64 col_step8, real value8,
    GLOBAL const real* x9, i64 row_step9, i64 col_step9, real value9,
    GLOBAL const real* x10, i64 row_step10, i64 col_step10, real value10,
    GLOBAL const real* x11, i64 row_step11, i64 col_step11, real value11) {
  const i64 top = (i64)(GROUP_X % row_tiles) << shift;
  const i64 left = (i64)(GROUP_X / row_tiles) * (1024 >> shift);
  for (int place = THREAD; place < 1024; place += THREADS_OF(256)) {
    const i64 row = top + (place & ((1 << shift) - 1));
    const i64 col = left + (place >> shift);
    if (row >= rows || col >= cols) continue;
    real stack[12];
    real a = 0;
    real b = 0;
#ifdef STEPS
    STEPS
#else
    int depth = 0;
    int loaded = 0;
    for (int step = 0; step < steps; ++step) {
      const u64 code = step < 8 ? code0 : step < 16 ? code1 : step < 24 ? code2 : code3;
      switch ((int)(code >> (step % 8 * 8)) & 255) {
        case 0:
          stack[depth++] = a;
          switch (loaded++) {
            LOAD_CASE(0) LOAD_CASE(1) LOAD_CASE(2) LOAD_CASE(3) LOAD_CASE(4) LOAD_CASE(5)
            LOAD_CASE(6) LOAD_CASE(7) LOAD_CASE(8) LOAD_CASE(9) LOAD_CASE(10) LOAD_CASE(11)
          }
          break;
        CASES
      }
    }
#endif
    out[row * out_row_step + col * out_col_step] = a;
  }
}
