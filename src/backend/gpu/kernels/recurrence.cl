// Takes chunks through a recurrent cell, forward or back. A chunk has a thread for each unit, or a
// whole group where it has more units than that, and the step costs them one barrier.
//
// recurrence_kernel.cpp defines THREADS, and for a kernel FITTED to one cell the names below.
// Such a kernel keeps its states in registers and hands them round in local memory, and its recurrent
// weights are in REGISTERS, ON_CHIP in local memory, or neither. The general kernel keeps all of that
// in global memory, and takes any cell of any width.

#if !FITTED
#define BACK back
#define KIND kind
#define UNITS units
#define GATES gates
#define STATES states
#define SAVED saved_count
#define FEEDBACK feedback
#endif

#define SUMS (GATES * UNITS)
#define WIDTH (STATES * UNITS)
#define FOR_GATES(g) UNROLL for (int g = 0; g < 4; ++g) if (g < GATES)
#define FOR_STATES(s) UNROLL for (int s = 0; s < 2; ++s) if (s < STATES)

// A unit's OWN floats are its states, then these:
#define GAIN 2   // The product of its forget gates so far.
#define APART 3  // How far its last state was from the latest mark.

// SHOWN is what a chunk's threads hand to each other: outputs, or the gradients by the loop's sums.
#if FITTED
#define FOR_OWN_UNITS for (int unit = lane, once = 1; once; once = 0)
#define OWN(i) held[i]
#define SHOWN(turn) (chip + THREADS + ((turn) % 2 * (THREADS / UNITS) + slot) * PITCH)
#else
#define FOR_OWN_UNITS for (int unit = lane; unit < UNITS; unit += lanes)
#define OWN(i) own_work[(i) * UNITS + unit]
#define SHOWN(turn) (own_work + 4 * UNITS + (turn) % 2 * SUMS)
#endif

// What gate g's sum, or on the way back this unit's delta, takes of the k-th value that is shown.
#define STORED(g, k) own_matrix[(BACK ? (i64)(g) * UNITS + (k) : (i64)(k) * GATES + (g)) * UNITS + unit]
#if REGISTERS
#define WEIGHT(g, k) weights[g][k]
#elif ON_CHIP
#define WEIGHT(g, k) chip[THREADS + 2 * PITCH + ((g) * UNITS + (k)) * UNITS + unit]
#else
#define WEIGHT(g, k) STORED(g, k)
#endif

#if defined(IS_CARD) && !REGISTERS
#define FOR_SHOWN(k) _Pragma("unroll 8") for (int k = 0; k < UNITS; ++k)
#else
#define FOR_SHOWN(k) UNROLL for (int k = 0; k < UNITS; ++k)
#endif

// A step's record in `saved` is the output before it, then what the cell saves.
#define STEP(done) (start + (i64)direction * (done))
#define SUMS_OF(array, done) (array + (run.net * steps + STEP(done)) * SUMS + unit)
#define RECORD(done) (saved + (run.net * steps + STEP(done)) * ((SAVED + 1) * UNITS) + unit)
#define OUTPUT(done) outputs[run.net * outputs_net + STEP(done) * outputs_stride + unit]

// Reads what a step is given: its sums from the inputs, or its record and then its output's delta.
#define FETCH(to, done)                                                                \
  if (BACK) {                                                                          \
    UNROLL for (int i = 0; i < 6; ++i) if (i <= SAVED) to[i] = RECORD(done)[i * UNITS]; \
    to[6] = OUTPUT(done);                                                              \
  } else {                                                                             \
    FOR_GATES(g) to[g] = SUMS_OF(sums, done)[g * UNITS];                               \
  }

// Forward, `matrix` is weight_hh turned over. On the way back `outputs` has their deltas, and `sums`
// and any `loop_sums` get the gradients by the gates' sums.
//
// With `starts`, the chunks have run before, and stop where they rejoin their marks. A report is
// a 0, its end and its gains; or the steps after which it rejoined, a gap, and how far apart it was.
#define LOCAL_BYTES_recurrence (4 * CHIP_FLOATS)
KERNEL(recurrence, THREADS)(int back, int kind, int units, int gates, int states, int saved_count,
                       int feedback, GLOBAL const struct Run* runs, i64 run_count, int direction,
                       i64 steps, GLOBAL const float* matrix, i64 matrix_net,
                       GLOBAL const float* biases, i64 biases_net, GLOBAL float* sums,
                       GLOBAL float* loop_sums, GLOBAL float* saved, GLOBAL float* outputs,
                       i64 outputs_stride, i64 outputs_net, GLOBAL const float* resumed,
                       GLOBAL float* carry, i64 carry_net, GLOBAL const float* starts,
                       GLOBAL float* marks, GLOBAL float* reports, GLOBAL float* work) {
  LOCAL_MEMORY(recurrence, float, chip);  // It begins with a vote for each thread.
  const int lanes = LESSER(UNITS, THREADS), slots = THREADS / lanes;
  const int slot = THREAD / lanes, lane = THREAD % lanes;
  const i64 first_run = (i64)GROUP_X * slots;
  const int taken = (int)LESSER(slots, run_count - first_run);
  const i64 own = first_run + (slot < taken ? slot : 0);
  const struct Run run = runs[own];
  int count = slot < taken ? run.count : -1;
  int longest = 0;
  for (int i = 0; i < taken; ++i) longest = max(longest, runs[first_run + i].count);

  const i64 start = direction > 0 ? run.first : run.first + run.count - 1;
  GLOBAL const float* own_matrix = matrix + run.net * matrix_net;
  GLOBAL const float* own_biases = biases + run.net * biases_net;
  GLOBAL float* report = reports + own * (1 + WIDTH + UNITS);
#if FITTED
  float held[4], ahead[7] = {0, 0, 0, 0, 0, 0, 0};
#else
  GLOBAL float* own_work = work + own * (4 * UNITS + 2 * SUMS);
#endif
#if REGISTERS
  float weights[GATES][UNITS];
#endif

  if (count > 0) FOR_OWN_UNITS {
    OWN(0) = OWN(1) = OWN(APART) = 0;
    OWN(GAIN) = 1;
    FOR_STATES(s) {
      if (!BACK && (run.carry & kResumes)) OWN(s) = resumed[run.net * carry_net + s * UNITS + unit];
      if (starts) OWN(s) = starts[own * WIDTH + s * UNITS + unit];
    }
    FOR_GATES(g) if (BACK || g == 0) SHOWN(0)[g * UNITS + unit] = BACK ? 0.0f : OWN(0);
#if REGISTERS || ON_CHIP
    FOR_SHOWN(k) FOR_GATES(g) WEIGHT(g, k) = STORED(g, k);
#endif
#if FITTED
    FETCH(ahead, 0)
#endif
  }
  BARRIER();

  for (int done = 0; done <= longest; ++done) {
    const bool at_mark = done > 0 && done % kMarkSteps == 0;
    bool is_apart = false;
    if (done <= count) FOR_OWN_UNITS {
      float given[7] = {0, 0, 0, 0, 0, 0, 0};
#if FITTED
      // A step is over sooner than a load from global memory.
      UNROLL for (int i = 0; i < 7; ++i) given[i] = ahead[i];
      if (done + 1 < count) { FETCH(ahead, done + 1) }
#else
      if (done < count) { FETCH(given, done) }
#endif
      float in[4] = {0, 0, 0, 0}, loop[4] = {0, 0, 0, 0}, state[2] = {OWN(0), OWN(1)};
      if (FEEDBACK) FOR_SHOWN(k) {
        FOR_GATES(g) loop[g] = fma(WEIGHT(g, k), SHOWN(done)[BACK ? g * UNITS + k : k], loop[g]);
      }
      if (BACK) state[0] += (loop[0] + loop[1]) + (loop[2] + loop[3]);

      if (done == count) {
        FOR_STATES(s) {
          if (run.marks >= 0) report[1 + s * UNITS + unit] = state[s];
          if (!BACK && (run.carry & kSaves)) carry[run.net * carry_net + s * UNITS + unit] = state[s];
        }
        if (run.marks >= 0) report[1 + WIDTH + unit] = OWN(GAIN);
        if (run.marks >= 0 && unit == 0) report[0] = 0;
        continue;
      }
      if (at_mark && run.marks >= 0) FOR_STATES(s) {
        GLOBAL float* mark = marks + (run.marks + done / kMarkSteps - 1) * WIDTH + s * UNITS + unit;
        if (starts) OWN(APART) = state[s] - *mark;
        is_apart = is_apart || !(fabs(OWN(APART)) <= REJOINED * (run.scale + fabs(state[s])));
        *mark = state[s];
      }

      float leak;
      if (BACK) {
        if (fabs(state[0]) > LARGEST_DELTA) state[0] = state[0] > 0 ? LARGEST_DELTA : -LARGEST_DELTA;
        state[0] += given[6];
        leak = cell_step_back(KIND, given + 1, given[0], state, in, loop);
        FOR_GATES(g) {
          SUMS_OF(sums, done)[g * UNITS] = in[g];
          if (loop_sums) SUMS_OF(loop_sums, done)[g * UNITS] = loop[g];
          if (FEEDBACK) SHOWN(done + 1)[g * UNITS + unit] = loop[g];
        }
      } else {
        FOR_GATES(g) {
          in[g] = given[g] + own_biases[g * UNITS + unit];
          if (FEEDBACK) loop[g] += own_biases[SUMS + g * UNITS + unit];
        }
        given[0] = state[0];
        leak = cell_step(KIND, in, loop, state, given + 1);
        UNROLL for (int i = 0; i < 6; ++i) if (saved && i <= SAVED) RECORD(done)[i * UNITS] = given[i];
        OUTPUT(done) = state[0];
        if (FEEDBACK) SHOWN(done + 1)[unit] = state[0];
      }
      FOR_STATES(s) OWN(s) = state[s];
      OWN(GAIN) = fma(-OWN(GAIN), leak, OWN(GAIN));
    }

    const bool votes = at_mark && starts;
    if (votes) chip[THREAD] = is_apart ? 1.0f : 0.0f;
    BARRIER();
    if (votes) {
      if (local_sum(chip, THREADS) == 0) longest = 0;
      float against = 0;
      for (int i = 0; i < lanes && done < count; ++i) against += chip[slot * lanes + i];
      if (done < count && against == 0) {
        count = -1;
        FOR_OWN_UNITS report[1 + WIDTH + unit] = OWN(APART);
        if (lane == 0) report[0] = (float)done;
      }
    }
  }
}
