// The corrections between two runs of a sequence's chunks, as nn/ops/shooting.cpp makes them on the
// CPU. One work-group takes one sequence.

#ifdef __OPENCL_VERSION__
#define atomicAdd atomic_add
#define atomicMax atomic_max
#endif

// After its head, a chunk's report has three states of `width` floats: the start of its latest run,
// the start of its next, and its end. Then come the products of its units' forget gates.
#define REPORT(chunk) (reports + (i64)(chunk) * (kReportHead + 3 * width + units))
#define START(chunk) (REPORT(chunk) + kReportHead)
#define GUESS(chunk) (START(chunk) + width)
#define END(chunk) (GUESS(chunk) + width)
#define GAINS(chunk) (END(chunk) + width)

#define FOR_SHARE(i, begin, end) for (int i = (begin) + THREAD; i < (end); i += THREADS)

FUNCTION float group_max(float own, LOCAL float* shares) {
  shares[THREAD] = own;
  BARRIER();
  for (int i = 0; i < THREADS; ++i) own = fmax(own, shares[i]);
  BARRIER();
  return own;
}

// Guesses each start from the end before it, plus what that chunk would keep of its own correction.
// Returns the largest of this thread's guesses.
FUNCTION float guess_starts(struct Chain chain, int width, int units, GLOBAL float* reports) {
  float largest = 0;
  FOR_SHARE(i, 0, width) {
    const int kept = i - (width - units);
    float guess = 0;
    for (int first = chain.begin; first + 1 < chain.end; first += 8) {
      float starts[8], ends[8], gains[8];  // So that the loads overlap.
      UNROLL for (int k = 0; k < 8; ++k) {
        const int chunk = LESSER(first + k, chain.end - 1);
        starts[k] = START(chunk)[i];
        ends[k] = END(chunk)[i];
        gains[k] = GAINS(chunk)[max(kept, 0)];
      }
      UNROLL for (int k = 0; k < 8; ++k) if (first + k + 1 < chain.end) {
        guess = kept < 0 ? ends[k] : fma(gains[k], guess - starts[k], ends[k]);
        GUESS(first + k + 1)[i] = guess;
        largest = fmax(largest, fabs(guess));
      }
    }
  }
  return largest;
}

// Notes how far each start has moved. Returns the farthest of this thread's.
FUNCTION float find_mismatches(struct Chain chain, float scale, int width, int units,
                               GLOBAL float* reports) {
  float worst = 0;
  FOR_SHARE(chunk, chain.begin + 1, chain.end) {
    float own = 0;
    for (int i = 0; i < width; ++i) {
      const float used = START(chunk)[i], guess = GUESS(chunk)[i];
      const float apart = guess == used ? 0.0f : fabs(guess - used) / (scale + fabs(used));
      own = fmax(own, IS_FINITE(apart) ? apart : INFINITY);
    }
    REPORT(chunk)[kMismatch] = own;
    worst = fmax(worst, own);
  }
  return worst;
}

// Follows a run of the chunks that were due, and marks those that are due next. It returns the new
// progress. For a chain that is done it only passes the barriers.
FUNCTION struct Progress correct(struct Chain chain, struct Progress now, bool back, bool is_scan,
                                 bool has_gates, int width, int units, GLOBAL float* reports,
                                 LOCAL float* shares) {
  const bool has_run = now.begin < now.end;
  float steps = 0;
  FOR_SHARE(chunk, now.begin, now.end) {
    steps = fmax(steps, REPORT(chunk)[kStepsTaken]);
    REPORT(chunk)[kStepsTaken] = REPORT(chunk)[kIsDue] = 0;
  }
  now.depth += (int)group_max(steps, shares);
  if (has_run && !now.in_order) ++now.iterations;

  // A scan's first correction is exact.
  const bool guesses = has_run && !now.in_order && !(is_scan && now.iterations == 2);
  const float largest = group_max(guesses ? guess_starts(chain, width, units, reports) : 0.0f, shares);
  if (guesses) now.scale = back ? largest : has_gates ? 1.0f : fmin(1.0f, largest);
  const float worst =
      group_max(guesses ? find_mismatches(chain, now.scale, width, units, reports) : 0.0f, shares);

  if (worst > SETTLED) {
    now.in_order = !IS_FINITE(worst) || now.iterations >= MOST_ITERATIONS ||
                   (now.iterations > 2 && worst > now.mismatch_before / 2);
    now.mismatch_before = now.last_mismatch;
    now.last_mismatch = worst;
    now.begin = chain.begin + 1;
  } else {
    now.begin = now.end;
  }
  now.end = now.in_order ? LESSER(now.begin + 1, chain.end) : chain.end;
  FOR_SHARE(chunk, now.begin, now.end)
    REPORT(chunk)[kIsDue] = now.in_order || REPORT(chunk)[kMismatch] > SETTLED ? 1.0f : 0.0f;
  if (now.in_order && now.begin < now.end)
    FOR_SHARE(i, 0, width) GUESS(now.begin)[i] = END(now.begin - 1)[i];
  BARRIER();
  return now;
}

// Sums of integers do not show their order.
FUNCTION void add_to_tally(struct Progress done, GLOBAL struct Tally* tally) {
  atomicAdd(&tally->passes, 1);
  atomicAdd(&tally->iterations, done.iterations);
  atomicAdd(&tally->fallbacks, done.in_order);
  atomicAdd(&tally->depth, done.depth);
  atomicMax(&tally->most_iterations, done.iterations);
}
