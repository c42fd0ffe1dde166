// What fused_layers.cl does, on tensor cores. gpu/nets/fused_source.cpp writes the calls.
//
// Each slice of 16 rows goes forward and back by itself, and leaves every layer's inputs and deltas
// in local memory. After a barrier, each warp finds some blocks of the gradient over all rows. The
// thread that ends with a weight's gradient keeps it in a register, and updates that weight.
//
// A matrix is blocks of 16 units x 8 inputs, in row-major order, and its bias is one more input. A
// block is two tiles of 8 x 8. The warps form a grid with `warps_down` rows, which is laid over the
// blocks again and again. A matrix is padded so that this gives every warp the same number of them.

#define WARPS (THREADS / 32)
#define SLICE_WARPS (SLICE_THREADS / 32)
#define MOST_TILES 4  // Of results that a warp works on at once.

// A warp meets no bank twice if it reads half of a tile's inputs, or every other input or unit.
FUNCTION int place_in_tile(int unit, int input) {
  return input / 4 * 32 + ((4 * unit + input % 4) ^ (input / 4 * 5));
}

FUNCTION int tile_at(int across, int unit_tile, int input_tile) {
  return (unit_tile / 2 * across + input_tile) * 128 + unit_tile % 2 * 64;
}

// For the gradient, lanes 4g to 4g + 3 read this one of eight units. Neighbours are then 16 banks apart.
FUNCTION int unit_of_lane(int thread) {
  return thread % 32 / 8 + thread / 4 % 2 * 4;
}

FUNCTION int turns_across(struct Matrix matrix) {
  return matrix.pitch / (WARPS / matrix.warps_down);
}

// The first unit and input of a thread's block, in that turn down and across.
FUNCTION struct Weight block_of(struct Matrix matrix, int thread, int down, int across) {
  const int warp = thread / 32, warps_across = WARPS / matrix.warps_down;
  return {16 * (down * matrix.warps_down + warp / warps_across), 8 * (across * warps_across + warp % warps_across)};
}

// A thread has four floats of each of its blocks.
FUNCTION struct Weight own_block(struct Matrix matrix, int thread, int i) {
  const int turn = (i - matrix.start / THREADS) / 4;
  return block_of(matrix, thread, turn / turns_across(matrix), turn % turns_across(matrix));
}

FUNCTION struct Weight own_weight(struct Matrix matrix, int thread, int i) {
  const struct Weight block = own_block(matrix, thread, i);
  return {block.unit + i / 2 % 2 * 8 + unit_of_lane(thread), block.input + i % 2 * 4 + thread % 4};
}

#define OWN_MATRIX(thread, i) matrix_at((i) * THREADS)
#define OWN_GRADIENT(i, at) gradient[i]

// A float that is padding for every thread needs no registers. No result depends on what lies there.
FUNCTION bool has_own(int thread, int i) {
  const struct Matrix matrix = OWN_MATRIX(thread, i);
  const struct Weight first = own_weight(matrix, 0, i);
  return first.unit < matrix.outputs && first.input <= matrix.inputs;
}

FUNCTION int own_at(int thread, int i) {
  const struct Matrix matrix = OWN_MATRIX(thread, i);
  const struct Weight block = own_block(matrix, thread, i);
  return matrix.start + block.unit * 8 * matrix.pitch + block.input * 16 + i / 2 % 2 * 64 +
         place_in_tile(unit_of_lane(thread), thread % 4 + i % 2 * 4);
}

// The first of a thread's two rows.
FUNCTION int rows_of(int thread) {
  return row_of(thread, thread % 32 / 4 * 2);
}

// Where a thread reads the factors of a product. All else is a constant away from these.
struct Operands {
  LOCAL const float* units;
  LOCAL const float* weights[2];  // At the depths 2t and 2t + 1.
  int across;
  bool transposed;  // The matrix takes inputs to units, or else units to inputs.
};

// How far the weights for that tile of results and that tile of the depth are from the first.
FUNCTION int weights_offset(int across, bool transposed, int result, int depth) {
  return transposed ? tile_at(across, depth, result) : tile_at(across, result, depth);
}

// Adds what the next `depth` units, at most 16, give to `count` tiles of results, and moves on.
FUNCTION void add_units(int thread, struct Operands& own, int depth, int count, float (*sums)[4]) {
  const int t = thread % 4;
  struct Factor a[8];
  UNROLL for (int s = 0; s < 4; ++s) {
    const int k = s / 2 * 8 + s % 2;
    float x[2] = {0, 0};
    if (k + 2 * t < depth) unpack2(*(LOCAL const float2*)(own.units + k * PITCH), x);
    UNROLL for (int h = 0; h < 2; ++h) a[2 * s + h] = factor_of(x[h]);
  }
  UNROLL for (int j = 0; j < MOST_TILES; ++j) {
    if (j >= count) continue;
    struct Factor b[4];
    UNROLL for (int s = 0; s < 4; ++s) {
      const int at = weights_offset(own.across, own.transposed, j, s / 2);
      b[s] = factor_of(s / 2 * 8 + 2 * t + s % 2 < depth ? own.weights[s % 2][at] : 0.0f);
    }
    add_product(sums[j], a, b, depth);
  }
  own.units += 16 * PITCH;
  UNROLL for (int c = 0; c < 2; ++c) own.weights[c] += weights_offset(own.across, own.transposed, 0, 2);
}

// Multiplies a slice's `depth` units at `from` by a matrix, and may add the bias that follows them
// there. For each of `width` results, finish(unit, sums) writes those of the thread's two rows to the
// layer at `to`.
template <class Finish>
FUNCTION void multiply_slice(int thread, LOCAL float* memory, int rows, struct Dropping dropping, u32 salt,
                             int matrix, int across, bool transposed, bool adds_bias, int from, int depth, int to,
                             int width, Finish finish) {
  if (row_of(thread, 0) >= rows) return;
  // A warp with several tiles starts at an even one, since a block has two.
  const int tiles = (width + 7) / 8, share = LESSER(MOST_TILES, (tiles + SLICE_WARPS - 1) / SLICE_WARPS);
  const int each = share == 3 && tiles > 3 ? 4 : share, g = thread % 32 / 4, t = thread % 4;
  for (int first = thread % SLICE_THREADS / 32 * each; first < tiles; first += SLICE_WARPS * each) {
    const int count = tiles % each == 0 ? each : LESSER(each, tiles - first);
    const int own = 8 * first + 2 * t;
    LOCAL const float* weights = memory + matrix + weights_offset(across, transposed, first, 0);
    struct Operands operands = {memory + from + 2 * t * PITCH + rows_of(thread), {}, across, transposed};
    float sums[MOST_TILES][4];
    UNROLL for (int c = 0; c < 2; ++c) {
      operands.weights[c] = weights + (transposed ? place_in_tile(2 * t + c, g) : place_in_tile(g, 2 * t + c));
      LOCAL const float* bias = weights + place_in_tile(2 * t + c, depth % 8);
      UNROLL for (int j = 0; j < each; ++j)
        sums[j][c] = sums[j][2 + c] = adds_bias && j < count ? bias[tile_at(across, j, depth / 8)] : 0.0f;
    }
    _Pragma("unroll 2") for (int turn = 0; turn < depth / 16; ++turn) add_units(thread, operands, 16, count, sums);
    if (depth % 16 != 0) add_units(thread, operands, depth % 16, count, sums);
    UNROLL for (int j = 0; j < each; ++j) {
      UNROLL for (int c = 0; c < 2; ++c) {
        float run[2] = {sums[j][c], sums[j][2 + c]};
        if (width % (8 * each) == 0 || own + 8 * j + c < width) finish(own + 8 * j + c, run);
      }
    }
    _Pragma("unroll 1") for (int i = 0; drops(dropping, salt) && i < 2 * each; ++i) {
      const int unit = own + i / 2 * 8 + i % 2;
      if (unit < width) drop_run(memory, dropping, salt, to, unit, rows_of(thread));
    }
  }
}

// out = f(matrix in + bias), or with `adds`, out += matrix in.
FUNCTION void forward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int across,
                      int inputs, int outputs, int in, int out, bool adds, int number, int derivatives, u32 salt) {
  multiply_slice(
      thread, memory, rows, dropping, salt, matrix, across, false, !adds, in, inputs, out, outputs,
      [&](int unit, float* sums) { write_outputs(memory, sums, unit, rows_of(thread), out, adds, number, derivatives); });
}

// Writes the delta of the layer that made the inputs, whose `number`, `derivatives` and `salt` these are.
FUNCTION void backward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int across,
                       int inputs, int outputs, int in, int delta, int to, int number, int derivatives, u32 salt) {
  multiply_slice(
      thread, memory, rows, dropping, salt, matrix, across, true, false, delta, outputs, to, inputs,
      [&](int input, float* sums) {
        write_deltas(memory, dropping, sums, input, rows_of(thread), in, to, number, derivatives);
      });
}

// Adds what the slice from row `first` gives to the thread's floats of a matrix's gradient. Padding
// reads the unit ZEROS, and the bias the unit ONES, so nothing here branches.
FUNCTION void add_gradient(int thread, LOCAL const float* memory, int first, struct Matrix matrix, float* gradient) {
  const int row = first + thread % 4 * 4, across = turns_across(matrix);
  const int last_thread = THREADS - 1;
  UNROLL for (int down = 0; 16 * down * matrix.warps_down < matrix.outputs; ++down) {
    struct Factor deltas[8];
    UNROLL for (int h = 0; h < 2; ++h) {
      const int unit = block_of(matrix, thread, down, 0).unit + 8 * h + unit_of_lane(thread);
      const bool all_inside = block_of(matrix, last_thread, down, 0).unit + 8 * h + 8 <= matrix.outputs;
      float d[4] = {0, 0, 0, 0};
      if (8 * h < matrix.outputs)
        READ4((all_inside || unit < matrix.outputs ? matrix.delta + unit * PITCH : ZEROS) + row, d);
      UNROLL for (int s = 0; s < 4; ++s) deltas[2 * s + h] = factor_of(d[s]);
    }
    UNROLL for (int turn = 0; turn < across; ++turn) {
      const int input = block_of(matrix, thread, down, turn).input + unit_of_lane(thread);
      const bool all_inside = block_of(matrix, last_thread, down, turn).input + 8 <= matrix.inputs;
      const int outside = matrix.has_bias && input == matrix.inputs ? ONES : ZEROS;
      float x[4];
      READ4((all_inside || input < matrix.inputs ? matrix.in + input * PITCH : outside) + row, x);
      struct Factor b[4];
      UNROLL for (int s = 0; s < 4; ++s) b[s] = factor_of(x[s]);
      add_product(gradient + matrix.start / THREADS + 4 * (down * across + turn), deltas, b, 16);
    }
  }
}

// Each warp adds up its own threads' SHARES. After a barrier, any thread may have their total.
FUNCTION void add_up_shares(int thread, LOCAL float* memory) {
  if (thread % 32 == 0) memory[SHARES + THREADS + thread / 32] = local_sum(memory + SHARES + thread, 32);
}

FUNCTION float total_of_shares(LOCAL const float* memory) {
  return local_sum(memory + SHARES + THREADS, THREADS / 32);
}
