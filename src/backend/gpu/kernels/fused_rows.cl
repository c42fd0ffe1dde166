// What the fused kernels do with a tile of rows in local memory, whichever way they multiply.
//
// A unit is PITCH floats, of which `rows` are in use, and then zeros up to a multiple of ROW_PAD.
// PITCH is an odd multiple of 4, so that threads which read neighbouring units meet in no bank.
//
// A tile is cut into slices of SLICE rows, each with threads of its own, which wait for each other at
// SLICE_BARRIER(). A thread writes a unit's results for RUN neighbouring rows.

#define NOWHERE (-1)
#define READ4(at, to) unpack4(*(LOCAL const float4*)(memory + (at)), to)

#if TENSOR_PASSES
#define SLICE 16
#define ROW_PAD 16
#define RUN 2
#define READ_RUN(at, to) unpack2(*(LOCAL const float2*)(memory + (at)), to)
#define WRITE_RUN(at, from) *(LOCAL float2*)(memory + (at)) = float2{from[0], from[1]}
#define RESIDENT_THREADS (PADDED <= 3072 ? 384 : 256)
#else
#define SLICE TILE
#define ROW_PAD 4
#define RUN 4
#define READ_RUN READ4
#define WRITE_RUN(at, from) *(LOCAL float4*)(memory + (at)) = pack4(from)
#define RESIDENT_THREADS 512
#endif

#define SLICE_THREADS (THREADS * SLICE / TILE)
#if TENSOR_PASSES && SLICE_THREADS == 32
#define SLICE_BARRIER() WARP_BARRIER()
#else
#define SLICE_BARRIER() BARRIER()
#endif

// For `count` items of each row in the thread's slice. One is number item / SLICE of row_of().
#define FOR_ITEMS(thread, count, item) \
  for (int item = thread % SLICE_THREADS; item < (count) * SLICE; item += SLICE_THREADS)

// Left alone, NVIDIA's compiler works out every layer's addresses before the first step, and then
// spills them. This makes it read the thread's number anew, and leaves room for RESIDENT_THREADS.
#ifdef __CUDA_ARCH__
FUNCTION int thread_now() {
  int thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread >= 0 && thread < THREADS);
  return thread;
}
#undef THREAD
#define THREAD thread_now()
#undef BOUNDS
#define BOUNDS(threads) __launch_bounds__(threads, RESIDENT_THREADS / threads)
// The same for a u64, each of whose bits would get a register.
#define READ_ANEW(bits) asm volatile("" : "+l"(bits))
#else
#define READ_ANEW(bits)
#endif

// A compiler for a CPU would take minutes over a copy of these for each layer.
// Were they static, PoCL would fold the address of local memory into them, and get it wrong.
#ifdef IS_CARD
#define STAGE FUNCTION
#else
#define STAGE __attribute__((noinline))
#endif

struct Dropping {
  float share;
  u32 key;
  u32 first_row;
};

FUNCTION int row_of(int thread, int item) {
  return thread / SLICE_THREADS * SLICE + item % SLICE;
}

FUNCTION int padded_rows(int rows) {
  return (rows + ROW_PAD - 1) / ROW_PAD * ROW_PAD;
}

// The kernel's net may have more INPUTS than the part's. The spare ones and their weights stay 0.
FUNCTION int spare_inputs(GLOBAL const struct Part* part) {
  return INPUTS + TARGETS + 1 - part->fields;
}

STAGE void load_rows(int thread, LOCAL float* memory, int rows, GLOBAL const struct Part* part, i64 first,
                        GLOBAL const float* held, GLOBAL const float* streamed) {
  // Each row has the same number of threads, and at least one.
  const int lanes = THREADS > TILE ? THREADS / TILE : 1;
  const int fields = part->fields, spare = spare_inputs(part);
  FOR_ITEMS(thread, lanes, item) {
    const int row = row_of(thread, item);
    if (row >= padded_rows(rows)) return;
    GLOBAL const float4* record =
        record_at(part, first + LESSER(row, rows - 1), (fields + 3) / 4 * 4, held, streamed);
    for (int field = item / SLICE * 4; field < INPUTS + TARGETS + 1; field += lanes * 4) {
      if (field >= fields) continue;
      float values[4];
      unpack4(record[field / 4], values);
      UNROLL for (int i = 0; i < 4; ++i) {
        const int unit = field + i + (field + i < INPUTS - spare ? 0 : spare);
        if (field + i < fields) memory[unit * PITCH + row] = row < rows ? values[i] : 0.0f;
      }
    }
  }
}

// Turns the outputs of `count` equal heads into the derivatives of their losses, and adds to `sums`.
STAGE void head_loss(int thread, LOCAL float* memory, int rows, int kind, int number, int count, int units,
                    int out, int targets, int weights, int derivatives, float* sums) {
  FOR_ITEMS(thread, count, item) {
    const int head = item / SLICE, row = row_of(thread, item), own = head * units * PITCH + row;
    if (row >= padded_rows(rows)) continue;
    row_loss(kind, number, units, memory + out + own, PITCH, memory + out + own, PITCH,
             memory[targets + head * PITCH + row], memory[weights + row], 1.0f, sums);
    for (int unit = 0; derivatives != NOWHERE && unit < units; ++unit)
      memory[out + own + unit * PITCH] *= memory[derivatives + own + unit * PITCH];
  }
}

FUNCTION void drop_run(struct Dropping dropping, u32 salt, int unit, int row, float* values) {
  if (!(dropping.share > 0)) return;
  UNROLL for (int r = 0; r < RUN; ++r) {
    const bool gone = is_dropped(dropping.share, dropping.key + salt, unit, dropping.first_row + row + r);
    values[r] = gone ? 0.0f : QUOTIENT(values[r], 1.0f - dropping.share);
  }
}

// out = f(sums), or with `adds`, out += sums. `derivatives` gets f' unless it is NOWHERE, and units are
// dropped unless `salt` is 0.
FUNCTION void write_outputs(LOCAL float* memory, struct Dropping dropping, float* sums, int unit, int row,
                            int out, bool adds, int number, int derivatives, u32 salt) {
  float y[RUN];
  if (adds) READ_RUN(out + unit * PITCH + row, y);
  UNROLL for (int r = 0; r < RUN; ++r) y[r] = adds ? y[r] + sums[r] : activation(number, sums[r]);
  if (derivatives != NOWHERE) {
    UNROLL for (int r = 0; r < RUN; ++r) sums[r] = activation_derivative(number, sums[r], y[r]);
    WRITE_RUN(derivatives + unit * PITCH + row, sums);
  }
  if (salt != 0) drop_run(dropping, salt, unit, row, y);
  WRITE_RUN(out + unit * PITCH + row, y);
}

// Takes the gradient `sums` of what write_outputs() wrote back through it. `to` may be `out` or `derivatives`.
FUNCTION void write_deltas(LOCAL float* memory, struct Dropping dropping, float* sums, int unit, int row,
                           int out, int to, int number, int derivatives, u32 salt) {
  float y[RUN];
  READ_RUN((derivatives != NOWHERE ? derivatives : out) + unit * PITCH + row, y);
  UNROLL for (int r = 0; r < RUN; ++r)
    sums[r] *= derivatives != NOWHERE ? y[r] : activation_derivative(number, 0.0f, y[r] * (1.0f - dropping.share));
  drop_run(dropping, salt, unit, row, sums);
  WRITE_RUN(to + unit * PITCH + row, sums);
}

// Where a weight lies among the net's, or NOWHERE for padding. The bias follows the inputs.
FUNCTION int place_in_net(int unit, int input, int inputs, int outputs, int offset, bool has_bias) {
  if (unit >= outputs) return NOWHERE;
  if (input < inputs) return offset + unit * inputs + input;
  return has_bias && input == inputs ? offset + outputs * inputs + unit : NOWHERE;
}
