// What the kernels share that keep a net in local memory, with a work-group for each net or part. They
// call run_forward(), run_heads() and run_backward(), which are generated for the net, and which
// multiply by fused_layers.cl or fused_tensor_layers.cl.
//
// Local memory holds the units, the PART, SHARES (a float for each thread, and their sums) and the
// PADDED floats of WEIGHTS. Training adds DRAWN (four words for each thread), and then either the
// GRADIENT, or for tensor cores the deltas and the units ZEROS and ONES.

// For each float of the weights that is this thread's. There are at most OWN.
#define OWN ((PADDED + THREADS - 1) / THREADS)
#define FOR_OWN(thread, i) \
  UNROLL_OWN for (int i = 0; i < OWN; ++i) if (has_own(thread, i))

// A thread holds its weights' slots for a whole launch. Unrolled loops let them lie in registers, and
// the compiler spills those that have no room.
#if TENSOR_PASSES || OWN <= 20
#define UNROLL_OWN UNROLL
#else
#define UNROLL_OWN
#endif

// Where a thread's float lies among the host's weights, which has none for the spare inputs; or NOWHERE.
STAGE int place_of(int thread, int i, int spare) {
  const struct Matrix matrix = OWN_MATRIX(thread, i);
  const struct Weight weight = own_weight(matrix, thread, i);
  const int inputs = matrix.inputs - (matrix.in == 0 ? spare : 0);
  const int offset = matrix.offset - (matrix.start == 0 ? 0 : FIRST_UNITS * spare);
  if (weight.unit >= matrix.outputs) return NOWHERE;
  if (weight.input < inputs) return offset + weight.unit * inputs + weight.input;
  return matrix.has_bias && weight.input == matrix.inputs ? offset + matrix.outputs * inputs + weight.unit : NOWHERE;
}

// The net's weights, as the host pads them.
FUNCTION int size_of(int spare) {
  const int weights = SKIP + SKIP_UNITS * INPUTS - (FIRST_UNITS + SKIP_UNITS) * spare;
  return (weights + VECTOR_PAD - 1) / VECTOR_PAD * VECTOR_PAD;
}

// Reads a part and its weights, and unless `slots` is null their slots: a thread has the two of a
// weight side by side. A barrier must follow.
STAGE void load_state(int thread, LOCAL float* memory, GLOBAL const struct Part* part, GLOBAL const float* states,
                      float* slots) {
  GLOBAL const float* state = states + part->weights;
  const int spare = spare_inputs(part->fields);
  GLOBAL const float *firsts = state + size_of(spare), *seconds = firsts + size_of(spare);
  if (thread == 0) OWN_PART = *part;
  FOR_OWN(thread, i) {
    const int place = place_of(thread, i, spare);
    memory[WEIGHTS + own_at(thread, i)] = place == NOWHERE ? 0.0f : state[(u32)place];
    if (!slots) continue;
    slots[2 * i] = place == NOWHERE ? 0.0f : firsts[(u32)place];
    slots[2 * i + 1] = place == NOWHERE ? 0.0f : seconds[(u32)place];
  }
  for (int at = (INPUTS - spare) * PITCH + thread; at < INPUTS * PITCH; at += THREADS) memory[at] = 0;
}

// What backprop() needs beside the weights. A barrier must follow.
STAGE void prepare_backprop(int thread, LOCAL float* memory, GLOBAL const struct Part* part) {
  u32 bits[4];
  random_bits(part->seed, DRAW_SHUFFLE, thread, part->epoch, bits);
  UNROLL for (int i = 0; i < 4; ++i) ((LOCAL u32*)memory)[DRAWN + 4 * thread + i] = bits[i];
#if TENSOR_PASSES
  if (thread < TILE) memory[ZEROS + thread] = 0, memory[ONES + thread] = 1;
#else
  FOR_OWN(thread, i) memory[GRADIENT + own_at(thread, i)] = 0;
#endif
}

FUNCTION bool is_movable(GLOBAL const float* movable, int thread, int i, int spare) {
  if (!HOLDS_WEIGHTS) return true;
  const int place = place_of(thread, i, spare);
  return place != NOWHERE && movable[place] != 0;
}

// Returns the summed loss of `count` rows from position `first`, and sets its OWN_GRADIENT.
FUNCTION float backprop(LOCAL float* memory, i64 first, int count, GLOBAL const float* held,
                        GLOBAL const float* streamed, float dropout, u32 dropout_key, float* gradient) {
  const struct DrawnWords drawn = {(LOCAL const u32*)memory + DRAWN, 4 * THREADS};
  float sums[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] = 0;
  UNROLL for (int i = 0; i < (TENSOR_PASSES ? OWN : 0); ++i) gradient[i] = 0;
  int done = 0;
  do {
    const int rows = LESSER(TILE, count - done);
    const struct Dropping dropping = {dropout, dropout_key, (u32)(first + done)};
    if (TENSOR_PASSES && done > 0) BARRIER();  // For whatever still reads the last tile.
    load_rows(THREAD, memory, rows, first + done, drawn, held, streamed);
    SLICE_BARRIER();
    run_forward(memory, rows, dropping, true);
    run_heads(memory, rows, true, sums);
    memory[SHARES + THREAD] = sums[0];
    SLICE_BARRIER();
    add_up_shares(THREAD, memory);
    run_backward(memory, rows, dropping, done > 0, gradient);
    done += TILE;
  } while (done < count);
  return total_of_shares(memory);
}
