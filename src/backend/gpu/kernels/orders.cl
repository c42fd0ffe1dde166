// What the host asks of the kernels that run nets. It is compiled as C++ too, by gpu/nets/orders.h.
// Each i64 that names an array is its place, in floats, in one of the kernel's buffers.

// Some of one net's rows: positions first .. first+rows-1 in an order of them.
struct Part {
  i64 weights;
  i64 records;  // Of row 0, which for streamed rows may lie outside the buffer.
  i64 first;
  i64 size;  // Of all the rows.
  u64 seed;
  u32 epoch;
  int low_bits;  // Of the Permutation that the seed and the epoch give, or -1 for none.
  int rows;
  int fields;  // Of a record, without its padding.
  int streamed;
  u32 dropout_key;
};

// The members of an OptimizerConfig that an update reads.
struct Rule {
  float weight_decay, momentum, beta1, beta2, epsilon, grow, shrink, min_step, max_step, clip;
  i64 l1_weights;  // The L1 penalty acts on so many, from the first.
};

// An UpdateStep. The kernel sets `gradient_scale` and `loss_rose`.
struct Step {
  float rate, gradient_scale, first_correction, second_correction, loss_rose, l1_step;
  u32 dropout_key;
};

// Some of a source's rows, to be made from its RowRecipe. `part.records` is where the first goes.
struct RowsToMake {
  struct Part part;
  i64 arrays, words;  // Among the states.
  i64 first_item;     // An item is `together` rows, and one thread's turn.
  int together;
};

// A net's weights and its two slots before its first step.
struct Start {
  i64 state, size;
  i64 from, count;  // The weights to copy, if there are any,
  i64 runs;         // or so many of InitialWeights::Run.
  u64 seed;
  int run_count;
  float slot;  // What the first slot is filled with.
};

// Some steps of one net within an epoch. Its two slots follow its weights.
struct StepLaunch {
  struct Part part;  // The first step's batch.
  struct Rule rule;
  int optimizer;
  int count;
  float last_loss;
  i64 steps;
  i64 results;  // 1 if a weight is unsound, then each step's mean loss.
  // Where one step's gradient was summed in parts:
  i64 total;
  float scale;
  int turn;  // Which of the `count` steps. After their losses, a 1 marks each whose next is void.
  i64 carry, carried;  // So many floats there are replaced by those after them, if the step is taken.
};

// What the kernels of epochs.cl change of a net's training, and the host reads afterward. All zeros
// say that it took the steps that it was asked for, and that nothing happened.
struct TrainProgress {
  i64 steps_left;
  i64 waited;  // Epochs since the best one.
  float step_loss, best_loss;
  float epoch_loss, epoch_rest;  // Their sum is TrainClock::epoch_loss.
  int is_unsound, average_is_unsound;
  int has_diverged;  // In the epoch after those that it ended.
  int is_scoring;    // An epoch's steps are taken, and it is not yet ended.
  int has_stopped;
};

// One net's steps up to `last_step`, in rounds of at most `round_steps`.
struct Training {
  i64 weights;  // How many. The places of those, and of its steps and results, are in its StepLaunch.
  i64 epoch_steps, epoch_rows, epochs;
  i64 last_step;
  int round_steps;
  // The schedule.
  u64 seed;
  i64 rising_steps;
  int schedule, drops;
  float rate, first_l1, last_l1, log_beta1, log_beta2;
  // The EpochRule, if it `ends_epochs`.
  int ends_epochs, validates, by_average;
  i64 patience;
  float target_loss, diverged_above;
  float score_scale;
  int first_part, parts;  // Those that score its weights. If it validates, as many follow for their average.
  i64 average, best;
  i64 log;  // Where epoch 0 would have its EpochsRun::Losses among the results.
};

// Adds some parts' gradients to a total. That is followed by their loss, by the sum of its own
// squares, and then by what rounding took from the gradient and the loss.
struct Summing {
  i64 total;
  int first;
  int parts;
  int begins;
};

// to = from + share (toward - from).
struct Move {
  i64 to, from, toward, count;
  float share;
};

// One particle's move. `limits` has each weight's spread, 0 if it is held, and then its top speed.
struct ParticleStep {
  i64 point, velocity, own, guide, limits, count;
  u64 seed;
  u32 generation, particle;
  float inertia, c1, c2, bound;
  int scatters;
};
