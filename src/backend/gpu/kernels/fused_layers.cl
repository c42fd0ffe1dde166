// Dense layers in local memory, by plain multiply-adds. gpu/nets/fused_source.cpp writes the calls, in
// which every size and place is a constant.
//
// A row of a matrix is `pitch` floats: the weights, then the bias. That is an odd multiple of 4, so
// that threads which read neighbouring rows meet in no bank.

FUNCTION int own_at(int thread, int i) {
  return i * THREADS + thread;
}

FUNCTION bool has_own(int thread, int i) {
  return PADDED % THREADS == 0 || own_at(thread, i) < PADDED;
}

FUNCTION struct Weight own_weight(struct Matrix matrix, int thread, int i) {
  const int at = own_at(thread, i) - matrix.start;
  const struct Weight weight = {at / matrix.pitch, at % matrix.pitch};
  return weight;
}

#define OWN_MATRIX(thread, i) matrix_at(own_at(thread, i))
#define OWN_GRADIENT(i, at) memory[GRADIENT + (at)]

// out = f(matrix in + bias), or with `adds`, out += matrix in. A thread takes four rows of `block`
// units. `derivatives` gets f' unless it is NOWHERE.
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
      write_outputs(memory, sums[i], unit, row, out, adds, number, derivatives);
      if (drops(dropping, salt)) drop_run(memory, dropping, salt, out, unit, row);
    }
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

// Writes the delta of the layer that made the inputs, whose `number`, `derivatives` and `salt` these
// are. A thread takes four rows of four inputs.
STAGE void backward(int thread, LOCAL float* memory, int rows, struct Dropping dropping, int matrix, int pitch,
                       int inputs, int outputs, int in, int delta, int to, int number, int derivatives, u32 salt) {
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
    UNROLL for (int j = 0; j < 4; ++j) {
      const int input = first + j;
      if (inputs % 4 != 0 && input >= inputs) continue;
      write_deltas(memory, dropping, sums[j], input, row, in, to, number, derivatives);
      if (drops(dropping, salt)) drop_run(memory, dropping, salt, to, input, row);
    }
  }
}

// One thread adds up the SHARES. After a barrier, any thread may have their total.
FUNCTION void add_up_shares(int thread, LOCAL float* memory) {
  if (thread == THREADS / 2) memory[SHARES + THREADS] = local_sum(memory + SHARES, THREADS);
}

FUNCTION float total_of_shares(LOCAL const float* memory) {
  return memory[SHARES + THREADS];
}
