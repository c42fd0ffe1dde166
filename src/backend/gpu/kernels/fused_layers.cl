// Dense layers in local memory. gpu/nets/fused_source.cpp writes the calls, in which every size and
// place is a constant.
//
// A unit is PITCH floats, of which `rows` are in use, and then zeros up to a multiple of 4. A row of
// a matrix is `pitch` floats: the weights, then the bias. Both pitches are odd multiples of 4, so
// that threads which read neighbouring rows meet in no bank.

#define READ4(at, to) unpack4(*(LOCAL const float4*)(memory + (at)), to)
#define WRITE4(at, from) *(LOCAL float4*)(memory + (at)) = pack4(from)
#define NOWHERE (-1)

// Left alone, NVIDIA's compiler works out every layer's addresses before the first step, and then
// spills them. This makes it read the thread's number anew, and leaves room for 512 threads.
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
#define BOUNDS(threads) __launch_bounds__(threads, 512 / threads)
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

STAGE void load_rows(int thread, LOCAL float* memory, int rows, GLOBAL const struct Part* part, i64 first,
                        GLOBAL const float* held, GLOBAL const float* streamed) {
  // Each row has the same number of threads, and at least one.
  const int lanes = THREADS > TILE ? THREADS / TILE : 1;
  for (int item = thread; item < lanes * TILE; item += THREADS) {
    const int row = item % TILE;
    if (row >= (rows + 3) / 4 * 4) return;
    GLOBAL const float4* record = record_at(part, first + LESSER(row, rows - 1), FIELDS, held, streamed);
    for (int field = item / TILE * 4; field < FIELDS; field += lanes * 4) {
      float values[4];
      unpack4(record[field / 4], values);
      UNROLL for (int i = 0; i < 4; ++i) memory[(field + i) * PITCH + row] = row < rows ? values[i] : 0.0f;
    }
  }
}

// out = f(matrix in + bias), or with `adds`, out += matrix in. A thread takes four rows of `block`
// units. `derivatives` gets f' unless it is NOWHERE, and units are dropped unless `salt` is 0.
STAGE void forward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int pitch,
                      int inputs, int outputs, int in, int out, int block, bool adds, int number,
                      int derivatives, u32 salt) {
  const int blocks = (outputs + block - 1) / block;
  for (int item = thread; item < blocks * ((rows + 3) / 4); item += THREADS) {
    const int first = item % blocks, row = item / blocks * 4;
    int own[4];
    float sums[4][4];
    UNROLL for (int i = 0; i < block; ++i) {
      own[i] = matrix + LESSER(first + i * blocks, outputs - 1) * pitch;
      UNROLL for (int r = 0; r < 4; ++r) sums[i][r] = adds ? 0.0f : memory[own[i] + inputs];
    }
    for (int k = 0; k < inputs / 4 * 4; k += 4) {
      float x[4][4];
      UNROLL for (int j = 0; j < 4; ++j) READ4(in + (k + j) * PITCH + row, x[j]);
      UNROLL for (int i = 0; i < block; ++i) {
        float w[4];
        READ4(own[i] + k, w);
        UNROLL for (int j = 0; j < 4; ++j) {
          UNROLL for (int r = 0; r < 4; ++r) sums[i][r] = fma(w[j], x[j][r], sums[i][r]);
        }
      }
    }
    UNROLL for (int k = inputs / 4 * 4; k < inputs; ++k) {
      float x[4];
      READ4(in + k * PITCH + row, x);
      UNROLL for (int i = 0; i < block; ++i) {
        UNROLL for (int r = 0; r < 4; ++r) sums[i][r] = fma(memory[own[i] + k], x[r], sums[i][r]);
      }
    }
    UNROLL for (int i = 0; i < block; ++i) {
      const int unit = first + i * blocks;
      if (outputs % block != 0 && unit >= outputs) continue;
      float y[4];
      if (adds) READ4(out + unit * PITCH + row, y);
      UNROLL for (int r = 0; r < 4; ++r) y[r] = adds ? y[r] + sums[i][r] : activation(number, sums[i][r]);
      if (derivatives != NOWHERE) {
        UNROLL for (int r = 0; r < 4; ++r) sums[i][r] = activation_derivative(number, sums[i][r], y[r]);
        WRITE4(derivatives + unit * PITCH + row, sums[i]);
      }
      if (salt != 0 && dropping.share > 0) {
        UNROLL for (int r = 0; r < 4; ++r) {
          const bool gone = is_dropped(dropping.share, dropping.key + salt, unit, dropping.first_row + row + r);
          y[r] = gone ? 0.0f : QUOTIENT(y[r], 1.0f - dropping.share);
        }
      }
      WRITE4(out + unit * PITCH + row, y);
    }
  }
}

// Turns the outputs of `count` equal heads into the derivatives of their losses, and adds to `sums`.
STAGE void head_loss(int thread, LOCAL float* memory, int rows, int kind, int number, int count, int units,
                    int out, int targets, int weights, int derivatives, float* sums) {
  for (int item = thread; item < count * TILE; item += THREADS) {
    const int head = item / TILE, row = item % TILE, own = head * units * PITCH + row;
    if (row >= (rows + 3) / 4 * 4) continue;
    row_loss(kind, number, units, memory + out + own, PITCH, memory + out + own, PITCH,
             memory[targets + head * PITCH + row], memory[weights + row], 1.0f, sums);
    for (int unit = 0; derivatives != NOWHERE && unit < units; ++unit)
      memory[out + own + unit * PITCH] *= memory[derivatives + own + unit * PITCH];
  }
}

// gradient = delta transpose(in), or with `adds` more of it. A thread takes `down` x `across` weights.
STAGE void find_gradient(int thread, LOCAL float* memory, int rows, bool adds, int gradient, int pitch,
                            int inputs, int outputs, int in, int delta, int down, int across,
                            bool has_bias) {
  const int tall = (outputs + down - 1) / down, wide = (inputs + across - 1) / across;
  for (int item = thread; item < tall * wide; item += THREADS) {
    const int first_unit = item / wide, first_input = item % wide;
    float sums[4][4];
    UNROLL for (int i = 0; i < down; ++i) {
      UNROLL for (int j = 0; j < across; ++j) sums[i][j] = 0;
    }
    for (int row = 0; row < rows; row += 4) {
      float x[4][4];
      UNROLL for (int j = 0; j < across; ++j)
        READ4(in + LESSER(first_input + j * wide, inputs - 1) * PITCH + row, x[j]);
      UNROLL for (int i = 0; i < down; ++i) {
        float d[4];
        READ4(delta + LESSER(first_unit + i * tall, outputs - 1) * PITCH + row, d);
        UNROLL for (int j = 0; j < across; ++j) {
          UNROLL for (int r = 0; r < 4; ++r) sums[i][j] = fma(d[r], x[j][r], sums[i][j]);
        }
      }
    }
    UNROLL for (int i = 0; i < down; ++i) {
      UNROLL for (int j = 0; j < across; ++j) {
        const int unit = first_unit + i * tall, input = first_input + j * wide;
        const int own = gradient + unit * pitch + input;
        if (unit < outputs && input < inputs) memory[own] = sums[i][j] + (adds ? memory[own] : 0.0f);
      }
    }
  }
  // From the other end, where threads are more often free.
  for (int unit = THREADS - 1 - thread; has_bias && unit < outputs; unit += THREADS) {
    const int own = gradient + unit * pitch + inputs;
    memory[own] = local_sum(memory + delta + unit * PITCH, rows) + (adds ? memory[own] : 0.0f);
  }
}

// Replaces a layer's inputs by the delta of the layer that made them, whose `number`, `derivatives`
// and `salt` these are. A thread takes four rows of four inputs.
STAGE void backward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int pitch,
                       int inputs, int outputs, int in, int delta, int number, int derivatives, u32 salt) {
  const int blocks = (inputs + 3) / 4;
  for (int item = thread; item < blocks * 4 * ((rows + 15) / 16); item += THREADS) {
    const int first = item / 4 % blocks * 4, row = item / (4 * blocks) * 16 + item % 4 * 4;
    if (row >= rows) continue;
    float sums[4][4];
    UNROLL for (int j = 0; j < 4; ++j) {
      UNROLL for (int r = 0; r < 4; ++r) sums[j][r] = 0;
    }
    for (int unit = 0; unit < outputs; ++unit) {
      float w[4], d[4];
      READ4(matrix + unit * pitch + first, w);
      READ4(delta + unit * PITCH + row, d);
      UNROLL for (int j = 0; j < 4; ++j) {
        UNROLL for (int r = 0; r < 4; ++r) sums[j][r] = fma(w[j], d[r], sums[j][r]);
      }
    }
    const float kept = 1.0f - dropping.share;
    UNROLL for (int j = 0; j < 4; ++j) {
      const int input = first + j;
      if (inputs % 4 != 0 && input >= inputs) continue;
      float y[4];
      READ4((derivatives != NOWHERE ? derivatives : in) + input * PITCH + row, y);
      UNROLL for (int r = 0; r < 4; ++r)
        sums[j][r] *= derivatives != NOWHERE ? y[r] : activation_derivative(number, 0.0f, y[r] * kept);
      if (dropping.share > 0) {
        UNROLL for (int r = 0; r < 4; ++r) {
          const bool gone = is_dropped(dropping.share, dropping.key + salt, input, dropping.first_row + row + r);
          sums[j][r] = gone ? 0.0f : QUOTIENT(sums[j][r], kept);
        }
      }
      WRITE4(in + input * PITCH + row, sums[j]);
    }
  }
}

// Where a float of such a matrix lies among the net's weights, or NOWHERE for padding.
FUNCTION int place_in_net(int at, int pitch, int inputs, int outputs, int offset, bool has_bias) {
  const int unit = at / pitch, input = at % pitch;
  if (input < inputs) return offset + unit * inputs + input;
  return has_bias && input == inputs ? offset + outputs * inputs + unit : NOWHERE;
}
