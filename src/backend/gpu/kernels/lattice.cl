// The CTC loss, as ops/ctc.h defines it: `emit` on every step, `sum_paths` along the steps, and
// `add_gradient` on every step again. The host defines Real, and:
//   ROW_THREADS, PATH_THREADS  the sizes of work-groups
//   AHEAD                       how many steps are fetched at once; it is even
//   LOG_BASE, LOG_BASE_REST     two Reals whose sum is the logarithm of BASE
//   MOST_LOSS                   kMostLoss

// A probability, digits x BASE ^ power. The power is whole, or minus infinity for 0. It is a shift
// of the cell's own that is summed exactly, so a float keeps all its bits however small the value
// and however far it lies below the rest of its row. No exp() or log() holds up the next step.
typedef struct __attribute__((aligned(2 * sizeof(Real)))) {
  Real digits, power;
} Prob;
#define BASE ((Real)18446744073709551616.0f)
#define ROOT_OF_BASE ((Real)4294967296.0f)
#define NEVER ((Real)-INFINITY)

// Pair i of a lattice's row is label i and the blank before it. The last has only its blank.
typedef struct __attribute__((aligned(16))) {
  Prob blank, label;
} Pair;

// These two are as in gpu_lattice.h.
typedef struct {
  i64 first, row, net, table;
  i64 shifts, probs, edges, lattice;  // In bytes, within `work`.
  int steps, pairs, kinds;              // One that cannot fit its steps has no pairs or kinds.
  float scale, weight, unused;
} Item;
typedef struct {
  Real digits, power;  // Of all paths, without the steps' shifts,
  Real shift, excess;  // which sum to shift - excess.
} PathSum;

// An item's part of the table. Its kinds are the classes that it uses, and the blank is kind 0.
#define KIND_OF_LABEL(i) table[item.table + 2 * (i)]
#define EARLIER_OF_KIND(i) table[item.table + 2 * (i) + 1]  // Or -1.
#define CLASS_OF_KIND(k) table[item.table + 2 * ((i64)item.pairs - 1 + (k))]
#define LAST_OF_KIND(k) table[item.table + 2 * ((i64)item.pairs - 1 + (k)) + 1]

#define FEW_LANES 16

FUNCTION Prob prob(Real digits, Real power) {
  Prob own;
  own.digits = digits;
  own.power = power;
  return own;
}

// BASE ^ power, of one that is not positive. What is smaller than these cannot show in a sum.
FUNCTION Real factor_of(Real power) {
  return power == 0 ? (Real)1 : power == -1 ? 1 / BASE : (Real)0;
}

FUNCTION Prob plus(Prob a, Prob b) {
  const Real power = fmax(a.power, b.power);
  return prob(a.digits * factor_of(a.power - power) + b.digits * factor_of(b.power - power),
                power);
}

// It brings the digits back to within ROOT_OF_BASE of 1.
FUNCTION Prob times(Prob a, Prob b) {
  const Real digits = a.digits * b.digits, power = a.power + b.power;
  const bool is_large = digits >= ROOT_OF_BASE, is_small = digits < 1 / ROOT_OF_BASE;
  return prob(digits * (is_large ? 1 / BASE : is_small ? BASE : (Real)1),
                power + (is_large ? (Real)1 : is_small ? (Real)-1 : (Real)0));
}

// Of score - top. What rounding takes from that difference is put back, since far below the top it
// is all that tells one step from another.
FUNCTION Prob prob_below(Real score, Real top) {
  const Real gap = score - top, taken = score - gap;
  if (!isfinite(gap)) return prob(0, NEVER);
  const Real power = rint(gap * (1 / LOG_BASE));
  const Real rest = fma(-power, LOG_BASE_REST, fma(-power, LOG_BASE, gap)) +
                    ((score - (gap + taken)) + (taken - top));
  // So large a gap may have missed the nearest power.
  const Real more = rint(rest * (1 / LOG_BASE));
  return prob(exp(fmin(fmax(fma(-more, LOG_BASE, rest), -LOG_BASE / 2), LOG_BASE / 2)),
                power + more);
}

// `excess` is what rounding has added to `sum` so far. Either may be the larger, or infinite.
FUNCTION void add_exactly(Real value, Real* sum, Real* excess) {
  const Real next = *sum + value, taken = next - *sum;
  *excess = isfinite(next) ? *excess + (((next - taken) - *sum) + (taken - value)) : (Real)0;
  *sum = next;
}

// Whose row that is, where the items' steps, and any padding after them, lie end to end.
FUNCTION int item_at(GLOBAL const Item* items, int count, i64 row) {
  int low = 0;
  while (count > 1) {
    const int half_way = count / 2;
    if (items[low + half_way].row <= row) low += half_way;
    count -= half_way;
  }
  return low;
}

// The sum or the largest of the values of a row's lanes. All of the group call it.
FUNCTION Real over_lanes(bool sums, Real own, int lanes, LOCAL Real* values) {
  const int lane = THREAD & (lanes - 1);
  LOCAL Real* const few = values + ROW_THREADS + (THREAD - lane);
  values[THREAD] = own;
  BARRIER();
  if (lane < FEW_LANES) {
    for (int i = FEW_LANES; i < lanes; i += FEW_LANES)
      own = sums ? own + values[THREAD + i] : fmax(own, values[THREAD + i]);
    few[lane] = own;
  }
  BARRIER();
  own = few[0];
  UNROLL for (int i = 1; i < FEW_LANES; ++i) own = sums ? own + few[i] : fmax(own, few[i]);
  return own;
}

// For each step: the probabilities of the item's kinds over the likeliest, the logarithm of that
// one as the step's shift, and the softmax's part of the gradient. A step has `lanes` threads, a
// power of two. All of its scores are read before they could be overwritten by their gradient.
#define LOCAL_BYTES_emit (2 * ROW_THREADS * sizeof(Real))
KERNEL(emit, ROW_THREADS)(GLOBAL const Item* items, int count, i64 rows, GLOBAL const int* table,
                          GLOBAL char* work, int classes, i64 stride, GLOBAL Real* gradient,
                          GLOBAL const Real* scores, int from_logits, int lanes) {
  LOCAL_MEMORY(emit, Real, values);
  const int lane = THREAD & (lanes - 1);
  const i64 row = (i64)GROUP_X * (ROW_THREADS / lanes) + THREAD / lanes;
  const Item item = items[item_at(items, count, row)];
  const bool is_live = row < rows && item.pairs > 0 && row - item.row < item.steps;
  const i64 step = is_live ? row - item.row : 0, first = item.first + step * stride;
  const int kinds = is_live ? item.kinds : 0, logits = is_live && from_logits ? classes : 0;
  const int written = is_live && gradient ? classes : 0;
  scores += first;
  if (written > 0) gradient += first;

  Real top = NEVER, likeliest = NEVER, tops = 0, rest = 0;
  for (int i = lane; i < logits; i += lanes) top = fmax(top, scores[i]);
  for (int kind = lane; kind < kinds; kind += lanes) {
    const Real score = scores[CLASS_OF_KIND(kind)];
    likeliest = isnan(score) ? -NEVER : fmax(likeliest, score);
  }
  top = over_lanes(false, top, lanes, values);
  likeliest = over_lanes(false, likeliest, lanes, values);
  GLOBAL Prob* const probs = (GLOBAL Prob*)(work + item.probs) + step * kinds;
  for (int kind = lane; kind < kinds; kind += lanes)
    probs[kind] = prob_below(scores[CLASS_OF_KIND(kind)], likeliest);
  // Apart, or a sure step's small terms, which are all of its loss, would be rounded away.
  for (int i = lane; i < logits; i += lanes) {
    const Real gap = scores[i] - top;
    tops += gap == 0 ? (Real)1 : (Real)0;
    rest += gap == 0 ? (Real)0 : exp(gap);
  }
  tops = over_lanes(true, tops, lanes, values);
  rest = over_lanes(true, rest, lanes, values);

  if (is_live && lane == 0) {
    // Where no kind has a probability, any shift will do that keeps a NaN.
    Real shift = likeliest == NEVER ? (Real)0 : likeliest == -NEVER ? (Real)NAN : likeliest;
    if (from_logits) shift = (shift - top) - log1p((tops - 1) + rest);
    ((GLOBAL Real*)(work + item.shifts))[step] = shift;
  }
  const Real scale = item.scale / (tops + rest);
  for (int i = lane; i < written; i += lanes)
    gradient[i] = from_logits ? exp(scores[i] - top) * scale : (Real)0;
}

// GROUP_X is the item. Its first group goes forward and its last sums the shifts. One between them
// goes back, which is forward with the steps and labels reversed, and then both keep their rows:
// the first with each step's own probabilities, and the second without.
//
// A thread has one pair in registers, and needs only the label to its left. More pairs than threads
// go in strips, each through all steps, and a strip leaves its last label at the edge for the next.
#define LOCAL_BYTES_sum_paths ((2 * PATH_THREADS + 2) * sizeof(Prob))
KERNEL(sum_paths, PATH_THREADS)(GLOBAL const Item* items, GLOBAL const int* table, GLOBAL char* work,
                             GLOBAL PathSum* totals) {
  LOCAL_MEMORY(sum_paths, Prob, labels);
  LOCAL Prob* const ends = labels + 2 * PATH_THREADS;
  const Item item = items[GROUP_X];
  const bool sums = GROUP_Y == GROUPS_Y - 1, back = GROUP_Y == 1, keeps = GROUPS_Y == 3;
  const int steps = item.pairs > 0 ? item.steps : 0, last = item.pairs - 1;
  const i64 start = back ? steps - 1 : 0, onward = back ? -1 : 1;
  GLOBAL const Prob* const probs = (GLOBAL const Prob*)(work + item.probs);
  GLOBAL Prob* const edge = (GLOBAL Prob*)(work + item.edges) + (back ? steps : 0);
  GLOBAL Pair* const lattice = (GLOBAL Pair*)(work + item.lattice);
  const Prob none = prob(0, NEVER);

  Real shift = 0, excess = 0;
  GLOBAL const Real* const shifts = (GLOBAL const Real*)(work + item.shifts);
  for (int step = THREAD; step < (sums && THREAD < FEW_LANES ? steps : 0); step += FEW_LANES)
    add_exactly(shifts[step], &shift, &excess);
  labels[THREAD] = prob(shift, excess);
  if (THREAD < 2) ends[THREAD] = none;
  BARRIER();

  for (int strip = 0; strip < (sums ? 0 : item.pairs); strip += PATH_THREADS) {
    const int pair = strip + THREAD, place = back ? last - 1 - pair : pair;
    const int kind = pair < last ? KIND_OF_LABEL(place) : 0;
    const bool skips = pair < last && pair > 0 && kind != KIND_OF_LABEL(place - onward);
    const bool takes_edge = THREAD == 0 && strip > 0;
    const bool leaves_edge = THREAD == PATH_THREADS - 1 && pair < last;
    const int own_steps = pair <= last ? steps : 0;
    i64 from = start * item.kinds, to = (start + (back ? steps : 0)) * item.pairs + pair;
    Pair own, now[AHEAD], next[AHEAD];
    Prob edge_now[AHEAD], edge_next[AHEAD];
    own.blank = pair == 0 ? prob(1, 0) : none;
    own.label = none;
    UNROLL for (int i = 0; i < AHEAD; ++i) next[i].blank = next[i].label = edge_next[i] = none;

    // The first turn only fetches.
    for (int block = -AHEAD; block < steps; block += AHEAD) {
      UNROLL for (int i = 0; i < AHEAD; ++i) {
        now[i] = next[i];
        edge_now[i] = edge_next[i];
      }
      UNROLL for (int i = 0; i < AHEAD; ++i) {
        if (block + AHEAD + i < own_steps) {
          next[i].blank = probs[from];
          next[i].label = probs[from + kind];
          if (takes_edge) edge_next[i] = edge[block + AHEAD + i];
          from += onward * item.kinds;
        }
      }
      UNROLL for (int i = 0; i < AHEAD; ++i) {
        LOCAL Prob* const shown = labels + i % 2 * PATH_THREADS + THREAD;
        *shown = own.label;
        BARRIER();
        if (block >= 0 && block + i < own_steps) {
          if (leaves_edge) edge[block + i] = own.label;
          Pair entering;
          entering.blank = plus(own.blank, THREAD > 0 ? shown[-1] : edge_now[i]);
          entering.label = plus(own.label, skips ? entering.blank : own.blank);
          own.blank = times(entering.blank, now[i].blank);
          own.label = times(entering.label, now[i].label);
          if (keeps) lattice[to] = back ? entering : own;
          to += onward * item.pairs;
        }
      }
    }
    if (pair == last) ends[0] = own.blank;
    if (pair == last - 1) ends[1] = own.label;
    BARRIER();
  }

  if (THREAD == 0 && GROUP_Y == 0) {
    const Prob all = plus(ends[0], ends[1]);
    const bool is_masked = all.power * LOG_BASE < -MOST_LOSS;
    totals[GROUP_X].digits = is_masked ? (Real)0 : all.digits;
    totals[GROUP_X].power = is_masked ? NEVER : all.power;
  }
  if (THREAD == 0 && sums) {
    for (int i = 1; i < FEW_LANES; ++i) {
      excess += labels[i].power;
      add_exactly(labels[i].digits, &shift, &excess);
    }
    totals[GROUP_X].shift = shift < -MOST_LOSS ? NEVER : shift;
    totals[GROUP_X].excess = excess;
  }
}

// Takes each kind's share of a step's paths off the gradient. The shares are of that step's own
// sum, so what rounding has done to a whole row cancels.
#define LOCAL_BYTES_add_gradient (ROW_THREADS * sizeof(Pair))
KERNEL(add_gradient, ROW_THREADS)(GLOBAL const Item* items, int count, i64 rows, GLOBAL const int* table,
                           GLOBAL const char* work, int classes, i64 stride, GLOBAL Real* gradient,
                           GLOBAL const PathSum* totals) {
  LOCAL_MEMORY(add_gradient, Pair, sums);
  const int lane = THREAD % FEW_LANES;
  const i64 row = (i64)GROUP_X * (ROW_THREADS / FEW_LANES) + THREAD / FEW_LANES;
  const int number = item_at(items, count, row);
  const Item item = items[number];
  const i64 step = row < rows ? row - item.row : 0, first = item.first + step * stride;
  const bool is_sound =
      step < item.steps && isfinite(totals[number].shift) && totals[number].power > NEVER;
  const int last = row < rows && is_sound ? item.pairs - 1 : -1;
  GLOBAL const Pair* const before = (GLOBAL const Pair*)(work + item.lattice) + step * item.pairs;
  GLOBAL const Pair* const after = before + (i64)item.steps * item.pairs;
#define THROUGH_LABEL(i) times(before[i].label, after[last - 1 - (i)].label)

  Pair own;
  own.blank = own.label = prob(0, NEVER);
  for (int i = lane; i <= last; i += FEW_LANES) {
    own.blank = plus(own.blank, times(before[i].blank, after[last - i].blank));
    if (i < last) own.label = plus(own.label, THROUGH_LABEL(i));
  }
  sums[THREAD] = own;
  BARRIER();
  own = sums[THREAD - lane];
  for (int i = 1; i < FEW_LANES; ++i) {
    own.blank = plus(own.blank, sums[THREAD - lane + i].blank);
    own.label = plus(own.label, sums[THREAD - lane + i].label);
  }
  const Prob all = plus(own.blank, own.label);

  for (int kind = lane; kind < (all.digits > 0 ? item.kinds : 0); kind += FEW_LANES) {
    Prob some = kind == 0 ? own.blank : prob(0, NEVER);
    for (int i = LAST_OF_KIND(kind); i >= 0; i = EARLIER_OF_KIND(i))
      some = plus(some, THROUGH_LABEL(i));
    gradient[first + CLASS_OF_KIND(kind)] -=
        some.digits * factor_of(some.power - all.power) / all.digits * item.scale;
  }
  for (int i = lane; i < (row < rows && !is_sound ? classes : 0); i += FEW_LANES)
    gradient[first + i] = 0;
}

// The thread of a net's first item adds all of that net's. The sums are two floats apart.
KERNEL(add_losses, 64)(GLOBAL const Item* items, int count, GLOBAL const PathSum* totals,
                       Real least, GLOBAL float* sums) {
  FOR_THREADS(64) {
    const int first = GROUP_X * 64 + thread;
    if (first >= count || (first > 0 && items[first - 1].net == items[first].net)) continue;
    Real sum = sums[2 * items[first].net], excess = 0;
    for (int i = first; i < count && items[i].net == items[first].net; ++i) {
      const PathSum own = totals[i];
      const Real small = own.power > NEVER ? fma(own.power, LOG_BASE_REST, log(own.digits)) : (Real)0;
      const Real loss = (own.excess - small) - fma(own.power, LOG_BASE, own.shift);
      add_exactly((loss < least ? least : loss) * items[i].weight, &sum, &excess);
    }
    sums[2 * items[first].net] = (float)(sum - excess);
  }
}
