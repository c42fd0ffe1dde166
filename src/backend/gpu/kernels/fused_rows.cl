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
#define RESIDENT_THREADS (PADDED <= 28 * THREADS ? 384 : 256)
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

// A kernel copies its part to local memory, since the rows would push it out of the cache.
#define OWN_PART (*(LOCAL struct Part*)(memory + PART))

// The kernel's net may have more INPUTS than the part's. The spare ones and their weights stay 0.
FUNCTION int spare_inputs(int fields) {
  return INPUTS + TARGETS + 1 - fields;
}

// Reads are slow to arrive, so a thread asks for several before it uses the first.
STAGE void load_rows(int thread, LOCAL float* memory, int rows, i64 first, struct DrawnWords drawn,
                     GLOBAL const float* held, GLOBAL const float* streamed) {
  enum {
    kLanes = THREADS > TILE ? THREADS / TILE : 1,  // The threads of a row.
    kFours = (INPUTS / 4 + kLanes - 1) / kLanes,
    kAtOnce = kFours < 1 ? 1 : (kFours - 1) / ((kFours + 7) / 8) + 1,
    kRest = (3 + TARGETS + 1 + kLanes - 1) / kLanes
  };
  const struct Part part = OWN_PART;
  const int fields = part.fields, spare = spare_inputs(fields), inputs = INPUTS - spare;
  FOR_ITEMS(thread, kLanes, item) {
    const int row = row_of(thread, item), lane = item / SLICE;
    if (row >= padded_rows(rows)) return;
    GLOBAL const float* record = record_of(part, row_with(drawn, part, first + LESSER(row, rows - 1)), held, streamed);
    // The inputs that fill no four, the targets and the weight.
    const int rest = inputs / 4 * 4 + lane;
    float last[kRest];
    UNROLL for (int i = 0; i < kRest; ++i)
      last[i] = row < rows && rest + i * kLanes < fields ? record[rest + i * kLanes] : 0.0f;
    for (int turn = 0; turn < kFours; turn += kAtOnce) {
      const int four = turn * kLanes + lane;
      float values[kAtOnce][4];
      UNROLL for (int j = 0; j < kAtOnce; ++j) {
        const bool reads = row < rows && four + j * kLanes < inputs / 4;
        unpack4(reads ? ((GLOBAL const float4*)record)[four + j * kLanes] : FLOAT4(0, 0, 0, 0), values[j]);
      }
      UNROLL for (int j = 0; j < kAtOnce; ++j) {
        if (four + j * kLanes >= inputs / 4) continue;
        UNROLL for (int i = 0; i < 4; ++i) memory[(4 * (four + j * kLanes) + i) * PITCH + row] = values[j][i];
      }
    }
    UNROLL for (int i = 0; i < kRest; ++i) {
      const int field = rest + i * kLanes;
      if (field < fields) memory[(field < inputs ? field : field + spare) * PITCH + row] = last[i];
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

// Applies dropout to the run that the thread has just written to `unit` of the layer `at`.
FUNCTION void drop_run(LOCAL float* memory, struct Dropping dropping, u32 salt, int at, int unit, int row) {
  float values[RUN];
  READ_RUN(at + unit * PITCH + row, values);
  UNROLL for (int r = 0; r < RUN; ++r) {
    const bool gone = is_dropped(dropping.share, dropping.key + salt, unit, dropping.first_row + row + r);
    values[r] = gone ? 0.0f : QUOTIENT(values[r], 1.0f - dropping.share);
  }
  WRITE_RUN(at + unit * PITCH + row, values);
}

// A layer that no dropout follows has the `salt` 0.
FUNCTION bool drops(struct Dropping dropping, u32 salt) {
  return salt != 0 && dropping.share > 0;
}

// out = f(sums), or with `adds`, out += sums. `derivatives` gets f' unless it is NOWHERE.
FUNCTION void write_outputs(LOCAL float* memory, float* sums, int unit, int row, int out, bool adds, int number,
                            int derivatives) {
  float y[RUN];
  if (adds) READ_RUN(out + unit * PITCH + row, y);
  UNROLL for (int r = 0; r < RUN; ++r) y[r] = adds ? y[r] + sums[r] : activation(number, sums[r]);
  if (derivatives != NOWHERE) {
    UNROLL for (int r = 0; r < RUN; ++r) sums[r] = activation_derivative(number, sums[r], y[r]);
    WRITE_RUN(derivatives + unit * PITCH + row, sums);
  }
  WRITE_RUN(out + unit * PITCH + row, y);
}

// Takes the gradient `sums` of what write_outputs() wrote back through it. `to` may be `out` or `derivatives`.
FUNCTION void write_deltas(LOCAL float* memory, struct Dropping dropping, float* sums, int unit, int row,
                           int out, int to, int number, int derivatives) {
  float y[RUN];
  READ_RUN((derivatives != NOWHERE ? derivatives : out) + unit * PITCH + row, y);
  UNROLL for (int r = 0; r < RUN; ++r)
    sums[r] *= derivatives != NOWHERE ? y[r] : activation_derivative(number, 0.0f, y[r] * (1.0f - dropping.share));
  WRITE_RUN(to + unit * PITCH + row, sums);
}

// A layer's weights, or the skip's. The bias is one more input.
struct Matrix {
  int start;  // Among the PADDED floats.
  int pitch, warps_down;
  int inputs, outputs, in, delta;
  int offset;  // Among the net's weights.
  bool has_bias;
};

// Generated for the net: the matrix that has this one of the PADDED floats.
FUNCTION struct Matrix matrix_at(int at);

// A weight's unit and input. Either is beyond the matrix's if it is padding.
struct Weight {
  int unit, input;
};
