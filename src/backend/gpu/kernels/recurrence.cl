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

// Takes the runs first_run .. first_run+taken-1 side by side. If they run `again`, it takes only
// those that are due, from their guesses, and each stops where it rejoins its marks.
//
// Forward, `matrix` is weight_hh turned over. On the way back `outputs` has their deltas, and `sums`
// and any `loop_sums` get the gradients by the gates' sums.
FUNCTION void run_chunks(i64 first_run, int taken, bool again, int back, int kind, int units, int gates,
                         int states, int saved_count, int feedback, GLOBAL const struct Run* runs,
                         int direction, i64 steps, GLOBAL const float* matrix, i64 matrix_net,
                         GLOBAL const float* biases, i64 biases_net, GLOBAL float* sums,
                         GLOBAL float* loop_sums, GLOBAL float* saved, GLOBAL float* outputs,
                         i64 outputs_stride, i64 outputs_net, GLOBAL const float* resumed,
                         GLOBAL float* carry, i64 carry_net, GLOBAL const struct Progress* progress,
                         GLOBAL float* marks, GLOBAL float* reports, GLOBAL float* work,
                         LOCAL float* chip) {
  const int width = WIDTH, lanes = LESSER(UNITS, THREADS);
  const int slot = THREAD / lanes, lane = THREAD % lanes;
  const i64 own = first_run + (slot < taken ? slot : 0);
  const struct Run run = runs[own];
  const bool is_chunk = run.chain >= 0;
  int count = -1, longest = -1;
  for (int i = 0; i < taken; ++i) {
    GLOBAL const struct Run* other = runs + first_run + i;
    if (again && (other->chain < 0 || REPORT(first_run + i)[kIsDue] == 0)) continue;
    longest = max(longest, other->count);
    if (i == slot) count = run.count;
  }
  const float scale = again && count > 0 ? progress[run.chain].scale : 1.0f;

  const i64 start = direction > 0 ? run.first : run.first + run.count - 1;
  GLOBAL const float* own_matrix = matrix + run.net * matrix_net;
  GLOBAL const float* own_biases = biases + run.net * biases_net;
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
      if (again) OWN(s) = GUESS(own)[s * UNITS + unit];
      if (is_chunk) START(own)[s * UNITS + unit] = again ? OWN(s) : 0.0f;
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
          if (is_chunk) END(own)[s * UNITS + unit] = state[s];
          if (!BACK && (run.carry & kSaves)) carry[run.net * carry_net + s * UNITS + unit] = state[s];
        }
        if (is_chunk) GAINS(own)[unit] = OWN(GAIN);
        if (is_chunk && unit == 0) REPORT(own)[kStepsTaken] = (float)count;
        if (is_chunk && unit == 0 && !again) REPORT(own)[kIsDue] = 0;
        continue;
      }
      if (at_mark && is_chunk) FOR_STATES(s) {
        GLOBAL float* mark = marks + (run.marks + done / kMarkSteps - 1) * WIDTH + s * UNITS + unit;
        if (again) OWN(APART) = state[s] - *mark;
        is_apart = is_apart || !(fabs(OWN(APART)) <= REJOINED * (scale + fabs(state[s])));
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

    const bool votes = at_mark && again;
    if (votes) chip[THREAD] = is_apart ? 1.0f : 0.0f;
    BARRIER();
    if (votes) {
      if (local_sum(chip, THREADS) == 0) longest = 0;
      float against = 0;
      for (int i = 0; i < lanes && done < count; ++i) against += chip[slot * lanes + i];
      if (done < count && against == 0) {
        count = -1;
        // What is left must still reach the end, or a long memory would ask for it again and again.
        FOR_OWN_UNITS END(own)[WIDTH - UNITS + unit] += GAINS(own)[unit] * OWN(APART);
        if (lane == 0) REPORT(own)[kStepsTaken] = (float)(done + 1);
      }
    }
  }
  BARRIER();
}

// One kernel has all phases of kernels/runs.cl, so that a chunk's result has the same bits in any.
#define LOCAL_BYTES_recurrence (4 * CHIP_FLOATS)
KERNEL(recurrence, THREADS)(int phase, int back, int kind, int units, int gates, int states,
                       int saved_count, int feedback, GLOBAL const struct Run* runs, i64 run_count,
                       int direction, i64 steps, GLOBAL const float* matrix, i64 matrix_net,
                       GLOBAL const float* biases, i64 biases_net, GLOBAL float* sums,
                       GLOBAL float* loop_sums, GLOBAL float* saved, GLOBAL float* outputs,
                       i64 outputs_stride, i64 outputs_net, GLOBAL const float* resumed,
                       GLOBAL float* carry, i64 carry_net, GLOBAL const struct Chain* chains,
                       GLOBAL struct Progress* progress, GLOBAL struct Tally* tallies,
                       GLOBAL float* marks, GLOBAL float* reports, GLOBAL float* work) {
  LOCAL_MEMORY(recurrence, float, chip);  // It begins with a vote for each thread.
  const int slots = THREADS / LESSER(UNITS, THREADS);
  const bool has_chain = phase >= kCorrect;
  i64 first = (i64)GROUP_X * slots, end = LESSER(first + slots, run_count);
  if (phase == kRunAll && first + THREAD < end && runs[first + THREAD].chain >= 0) {
    const int own = runs[first + THREAD].chain;
    const struct Progress fresh = {chains[own].begin, chains[own].end, 0, 0, 0, 1, 0, 0};
    if (fresh.begin == first + THREAD) progress[own] = fresh;
  }

  do {
    struct Chain chain = {0, 0, -1};
    struct Progress now = {0, 0, 0, 0, 0, 1, 0, 0};
    if (has_chain) {
      chain = chains[GROUP_X];
      now = progress[GROUP_X];
      if (chain.tally >= 0 && tallies[chain.tally].is_void) now.begin = now.end = chain.end;
    }
    const bool was_done = now.begin >= now.end;
    now = correct(chain, now, BACK, !FEEDBACK, GATES > 1, WIDTH, UNITS, reports, chip);
    if (!was_done && THREAD == 0) {
      progress[GROUP_X] = now;
      if (now.begin >= now.end && chain.tally >= 0) add_to_tally(now, tallies + chain.tally);
    }
    BARRIER();
    if (has_chain) {
      first = now.begin;
      end = phase == kFinish && !was_done ? now.end : now.begin;
    }
    for (i64 next = first; next < end; next += slots) {
      run_chunks(next, (int)LESSER(slots, end - next), phase != kRunAll, back, kind, UNITS, gates,
                 states, saved_count, feedback, runs, direction, steps, matrix, matrix_net, biases,
                 biases_net, sums, loop_sums, saved, outputs, outputs_stride, outputs_net, resumed,
                 carry, carry_net, progress, marks, reports, work, chip);
    }
  } while (phase == kFinish && first < end);
}
