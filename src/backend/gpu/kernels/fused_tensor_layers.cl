// What fused_layers.cl does, on tensor cores. gpu/nets/fused_source.cpp writes the calls.
//
// Each slice of 16 rows goes forward and back by itself, and leaves every layer's inputs and deltas
// in local memory. After a barrier, each warp finds some blocks of the gradient over all rows. The
// thread that ends with a weight's gradient also updates that weight.
//
// A matrix is blocks of 16 units x 8 inputs, in row-major order, and its bias is one more input. A
// block is two tiles of 8 x 8. Each warp has TURNS neighbouring blocks of the net's BLOCKS.

#define TURNS (PADDED / THREADS / 4)
#define SLICE_WARPS (SLICE_THREADS / 32)
#define MOST_TILES 4  // Of results that a warp works on at once.

// A warp meets no bank twice if it reads half of a tile's inputs, or every other input or unit.
FUNCTION int place_in_tile(int unit, int input) {
  return input / 4 * 32 + ((4 * unit + input % 4) ^ (input / 4 * 5));
}

FUNCTION int tile_at(int matrix, int across, int unit_tile, int input_tile) {
  return matrix + (unit_tile / 2 * across + input_tile) * 128 + unit_tile % 2 * 64;
}

// For the gradient, lanes 4g to 4g + 3 read this one of eight units. Neighbours are then 16 banks apart.
FUNCTION int unit_of_lane(int thread) {
  return thread % 32 / 8 + thread / 4 % 2 * 4;
}

FUNCTION int own_at(int thread, int i) {
  return (thread / 32 * TURNS + i / 4) * 128 + i / 2 % 2 * 64 +
         place_in_tile(unit_of_lane(thread), thread % 4 + i % 2 * 4);
}

// The first of a thread's two rows.
FUNCTION int rows_of(int thread) {
  return row_of(thread, thread % 32 / 4 * 2);
}

// Adds what `depth` units from `start`, at most 16, give to `count` tiles of results from `first`.
// The matrix takes inputs to units, or if it is `transposed` units to inputs.
FUNCTION void add_units(int thread, LOCAL const float* memory, int matrix, int across, bool transposed,
                        int from, int start, int depth, int first, int count, float (*sums)[4]) {
  const int g = thread % 32 / 4, t = thread % 4;
  struct Factor a[8];
  UNROLL for (int s = 0; s < 4; ++s) {
    const int k = s / 2 * 8 + 2 * t + s % 2;
    float x[2] = {0, 0};
    if (k < depth) READ_RUN(from + (start + k) * PITCH + rows_of(thread), x);
    UNROLL for (int h = 0; h < 2; ++h) a[2 * s + h] = factor_of(x[h]);
  }
  UNROLL for (int j = 0; j < MOST_TILES; ++j) {
    if (j >= count) continue;
    struct Factor b[4];
    UNROLL for (int s = 0; s < 4; ++s) {
      const int tile = start / 8 + s / 2, k = 2 * t + s % 2;
      const int at = transposed ? tile_at(matrix, across, tile, first + j) + place_in_tile(k, g)
                                : tile_at(matrix, across, first + j, tile) + place_in_tile(g, k);
      b[s] = factor_of(s / 2 * 8 + k < depth ? memory[at] : 0.0f);
    }
    add_product(sums[j], a, b, depth);
  }
}

// Multiplies a slice's `depth` units at `from` by a matrix. Each of `width` results begins as
// begin(unit), and finish(unit, sums) gets those of the thread's two rows.
template <class Begin, class Finish>
FUNCTION void multiply_slice(int thread, LOCAL const float* memory, int rows, int matrix, int across,
                             bool transposed, int from, int depth, int width, Begin begin, Finish finish) {
  if (row_of(thread, 0) >= rows) return;
  const int tiles = (width + 7) / 8, each = LESSER(MOST_TILES, (tiles + SLICE_WARPS - 1) / SLICE_WARPS);
  for (int first = thread % SLICE_THREADS / 32 * each; first < tiles; first += SLICE_WARPS * each) {
    const int count = tiles % each == 0 ? each : LESSER(each, tiles - first);
    const int own = 8 * first + thread % 4 * 2;
    float sums[MOST_TILES][4];
    UNROLL for (int j = 0; j < each; ++j) {
      UNROLL for (int c = 0; c < 2; ++c) sums[j][c] = sums[j][2 + c] = j < count ? begin(own + 8 * j + c) : 0.0f;
    }
    _Pragma("unroll 2") for (int start = 0; start < depth / 16 * 16; start += 16)
      add_units(thread, memory, matrix, across, transposed, from, start, 16, first, count, sums);
    if (depth % 16 != 0)
      add_units(thread, memory, matrix, across, transposed, from, depth / 16 * 16, depth % 16, first, count, sums);
    UNROLL for (int j = 0; j < each; ++j) {
      UNROLL for (int c = 0; c < 2; ++c) {
        float run[2] = {sums[j][c], sums[j][2 + c]};
        if (width % (8 * each) == 0 || own + 8 * j + c < width) finish(own + 8 * j + c, run);
      }
    }
  }
}

// out = f(matrix in + bias), or with `adds`, out += matrix in.
FUNCTION void forward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int across,
                      int inputs, int outputs, int in, int out, bool adds, int number, int derivatives, u32 salt) {
  multiply_slice(
      thread, memory, rows, matrix, across, false, in, inputs, outputs,
      [&](int unit) {
        return adds ? 0.0f : memory[tile_at(matrix, across, unit / 8, inputs / 8) + place_in_tile(unit % 8, inputs % 8)];
      },
      [&](int unit, float* sums) {
        write_outputs(memory, dropping, sums, unit, rows_of(thread), out, adds, number, derivatives, salt);
      });
}

// Writes the delta of the layer that made the inputs, whose `number`, `derivatives` and `salt` these are.
FUNCTION void backward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int across,
                       int inputs, int outputs, int in, int delta, int to, int number, int derivatives, u32 salt) {
  multiply_slice(
      thread, memory, rows, matrix, across, true, delta, outputs, inputs, [](int) { return 0.0f; },
      [&](int input, float* sums) {
        write_deltas(memory, dropping, sums, input, rows_of(thread), in, to, number, derivatives, salt);
      });
}

// A block's first unit and input, and its matrix.
struct Block {
  int unit, input;
  int inputs, outputs, in, delta, offset;
  bool has_bias;
};

// Generated for the net.
FUNCTION struct Block block_at(int block);

FUNCTION struct Block block_of_matrix(int block, int across, int inputs, int outputs, int in, int delta,
                                      int offset, bool has_bias) {
  return {block / across * 16, block % across * 8, inputs, outputs, in, delta, offset, has_bias};
}

FUNCTION int place_in_block(struct Block block, int unit, int input) {
  return place_in_net(block.unit + unit, block.input + input, block.inputs, block.outputs, block.offset,
                      block.has_bias);
}

FUNCTION int padded_place_of(int at) {
  if (at / 128 >= BLOCKS) return NOWHERE;
  const int half = at / 32 % 2, rest = (at % 32) ^ (half * 5);
  return place_in_block(block_at(at / 128), at / 64 % 2 * 8 + rest / 4, half * 4 + rest % 4);
}

// Sets the thread's own floats of the gradient, or `adds` to them. Those of padding are 0.
FUNCTION void find_gradients(int thread, LOCAL float* memory, int rows, bool adds) {
  const int lane_unit = unit_of_lane(thread), t = thread % 4;
  struct Factor deltas[TILE / 16][8] = {};
  _Pragma("unroll 1") for (int turn = 0; turn < TURNS && thread / 32 * TURNS + turn < BLOCKS; ++turn) {
    const struct Block block = block_at(thread / 32 * TURNS + turn);
    // Blocks of the same units share their deltas.
    if (turn == 0 || block.input == 0) {
      UNROLL for (int slice = 0; slice < TILE / 16; ++slice) {
        if (16 * slice >= rows) continue;
        UNROLL for (int h = 0; h < 2; ++h) {
          float d[4];
          READ4(block.delta + LESSER(block.unit + 8 * h + lane_unit, block.outputs - 1) * PITCH + 16 * slice + 4 * t, d);
          UNROLL for (int s = 0; s < 4; ++s) deltas[slice][2 * s + h] = factor_of(d[s]);
        }
      }
    }
    const int input = block.input + lane_unit;
    float sums[4] = {0, 0, 0, 0};
    UNROLL for (int slice = 0; slice < TILE / 16; ++slice) {
      if (16 * slice >= rows) continue;
      float x[4] = {1, 1, 1, 1};  // The bias's input.
      if (input < block.inputs) READ4(block.in + input * PITCH + 16 * slice + 4 * t, x);
      struct Factor b[4];
      UNROLL for (int s = 0; s < 4; ++s) b[s] = factor_of(x[s]);
      add_product(sums, deltas[slice], b, 16);
    }
    UNROLL for (int i = 0; i < 4; ++i) {
      LOCAL float* own = memory + GRADIENT + own_at(thread, i) + 128 * turn;
      if (place_in_block(block, i / 2 * 8 + lane_unit, i % 2 * 4 + t) != NOWHERE)
        *own = sums[i] + (adds ? *own : 0.0f);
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
