// PlainForecasts on a GPU, by one thread for each origin. mixing_recipe.cpp defines the constants.

#define SMOOTHERS (VIEWS * EACH_VIEW)
#define CANDIDATES (SMOOTHERS + 3)

// The steps before an origin. A card may have no doubles, so each value is a sum of two floats.
struct Past {
  GLOBAL const float* highs;
  GLOBAL const float* lows;  // Null if all are 0.
  int count, season, reference;
};

// What stays in the scratch from row to row. BASE is a distance from the reference.
#define LAST_ORIGIN SCRATCH(0)
#define BASE SCRATCH(1)
#define SIZE SCRATCH(2)
#define LOW SCRATCH(3)
#define HIGH SCRATCH(4)
#define SHIFT SCRATCH(5)
#define CHANGE SCRATCH(6)
#define LEVEL(i) SCRATCH(8 + (i))
#define TREND(i) SCRATCH(8 + SMOOTHERS + (i))
#define ERROR(i) SCRATCH(8 + 2 * SMOOTHERS + (i))  // The recent ones, then the lasting ones.
#define HISTORY_INPUT(i) SCRATCH(8 + 4 * SMOOTHERS + (i))
#define VALUE(step) SCRATCH(FIXED_SCRATCH + (step))
#define VIEW(step) SCRATCH(FIXED_SCRATCH + past.count + (step))
#define SUM(steps) SCRATCH(FIXED_SCRATCH + 2 * past.count + (steps))
#define INDEX(view, place) SCRATCH(FIXED_SCRATCH + 3 * past.count + 1 + (view) * past.season + (place))

FUNCTION float difference(struct Past past, int a, int b) {
  return (past.highs[a] - past.highs[b]) + (past.lows ? past.lows[a] - past.lows[b] : 0.0f);
}

// The room that PlainForecasts::clip_spikes() gives. The bits of a positive float rise with it.
FUNCTION float spike_room(struct Recipe recipe, struct Past past) {
  int changes = 0;
  for (int step = 1; step < past.count; ++step) {
    VIEW(changes) = fabs(difference(past, step, step - 1));
    changes += VIEW(changes) > 0 ? 1 : 0;
  }
  if (changes < LEAST_CHANGES) return INFINITY;
  u32 large = 0;
  for (u32 bit = 1u << 30; bit > 0; bit /= 2) {
    int above = 0;
    for (int i = 0; i < changes; ++i) above += as_uint(VIEW(i)) >= (large | bit) ? 1 : 0;
    if (above >= 3 + changes / 10) large |= bit;
  }
  return SPIKE_ROOM * as_float(large);
}

// Cuts down the spikes, and sets the values and their sizes.
FUNCTION void read_values(struct Recipe recipe, struct Past past) {
  const float room = spike_room(recipe, past);
  float least = INFINITY, most = -INFINITY;
  for (int step = 0; step < past.count; ++step) {
    int from = step;
    float offset = 0;
    if (room < INFINITY && fabs(difference(past, step, step > 0 ? step - 1 : 1)) > room) {
      int lowest = -1, highest = -1;
      for (int i = 0; i < 4; ++i) {
        const int near = step + (i % 2 * 2 - 1) * (i < 2 ? 1 : past.season);
        if (near < 0 || near >= past.count) continue;
        if (lowest < 0 || difference(past, near, lowest) < 0) lowest = near;
        if (highest < 0 || difference(past, near, highest) > 0) highest = near;
      }
      if (difference(past, step, highest) > room) from = highest, offset = room;
      if (difference(past, lowest, step) > room) from = lowest, offset = -room;
    }
    VALUE(step) = past.highs[from] + offset;
    VIEW(step) = difference(past, from, past.reference) + offset;
    least = fmin(least, VIEW(step));
    most = fmax(most, VIEW(step));
  }
  const float zero = -past.highs[past.reference], reach = FARTHEST_ZERO * (most - least);
  const float base = reach > 0 ? limited(zero, least - reach, most + reach) : zero;
  float size = 0;
  for (int step = 0; step < past.count; ++step) {
    if (base != zero) VALUE(step) = VIEW(step) - base;
    size += fabs(VALUE(step));
  }
  size /= (float)past.count;
  float low = INFINITY, high = -INFINITY;
  for (int step = 0; step < past.count; ++step) {
    VALUE(step) = size > 0 ? VALUE(step) / size : 0.0f;
    low = fmin(low, VALUE(step));
    high = fmax(high, VALUE(step));
  }
  BASE = base;
  SIZE = size;
  LOW = low;
  HIGH = high;
  SHIFT = LOG_SHIFT - fmin(low, 0.0f);
}

FUNCTION bool has_index(struct Past past, int view) {
  return past.season > 1 && past.count > past.season && cycle_decay(view) != 0;
}

// What PlainForecasts::adjust() does. Its sums are of distances from the first value.
FUNCTION void remove_season(struct Recipe recipe, struct Past past, int view) {
  const int season = past.season, last = past.count - season;
  const float first_value = VIEW(0), cycle = (float)season;
  float sum = 0, excess = 0;
  for (int step = 0; step <= past.count; ++step) {
    SUM(step) = sum;
    if (step < past.count) add_compensated(VIEW(step) - first_value, &sum, &excess);
  }
  const float slope = (SUM(past.count) - SUM(last) - SUM(season)) / cycle / (float)(last > season ? last : season);
  float mean = 0;
  for (int place = 0; place < season; ++place) {
    float total = 0, weights = 0, cycle_weight = 1;
    for (int step = last + place; step >= 0; step -= season, cycle_weight *= cycle_decay(view)) {
      const int centred = step - season / 2, first = centred < 0 ? 0 : LESSER(centred, last);
      const float weight = centred == first ? cycle_weight : cycle_weight * EDGE_WEIGHT;
      total += weight * (VIEW(step) - first_value - (SUM(first + season) - SUM(first)) / cycle - (float)(centred - first) * slope);
      weights += weight;
    }
    INDEX(view, place) = total / weights;
    mean += total / weights / cycle;
  }
  for (int place = 0; place < season; ++place) {
    INDEX(view, place) -= mean;
    for (int step = last + place; step >= 0; step -= season) VIEW(step) -= INDEX(view, place);
  }
}

// Makes that view, and runs its smoothers.
FUNCTION void smooth_view(struct Recipe recipe, struct Past past, int view) {
  for (int step = 0; step < past.count; ++step)
    VIEW(step) = view < FIRST_LOG_VIEW ? VALUE(step) : log(VALUE(step) + SHIFT);
  if (has_index(past, view)) remove_season(recipe, past, view);
  const float count = (float)past.count;
  float slope = 0;
  for (int step = 1; step < past.count; ++step) slope += (VIEW(step) - VIEW(0)) * ((float)step - (count - 1) / 2);
  if (past.count > 1) slope *= 12 / (count * (count * count - 1));

  float levels[EACH_VIEW], trends[EACH_VIEW], recent[EACH_VIEW], lasting[EACH_VIEW];
  UNROLL for (int i = 0; i < EACH_VIEW; ++i) {
    levels[i] = VIEW(0);
    trends[i] = damping_of(i) > 0 ? slope : 0.0f;
    recent[i] = lasting[i] = 0;
  }
  for (int step = 1; step < past.count; ++step) {
    const float value = VIEW(step), least_gain = 1 / (float)(step + 1);
    UNROLL for (int i = 0; i < EACH_VIEW; ++i) {
      const float error = value - levels[i] - trends[i];
      levels[i] = fma(fmax(level_gain(i), least_gain) - 1, error, value);
      trends[i] = fma(trend_gain(i), error, trends[i]);
      recent[i] = fma(recent[i], RECENT_DECAY, fabs(error));
      lasting[i] = fma(lasting[i], LASTING_DECAY, fabs(error));
    }
  }
  UNROLL for (int i = 0; i < EACH_VIEW; ++i) {
    LEVEL(view * EACH_VIEW + i) = levels[i];
    TREND(view * EACH_VIEW + i) = trends[i];
    ERROR(view * EACH_VIEW + i) = recent[i];
    ERROR(SMOOTHERS + view * EACH_VIEW + i) = lasting[i];
  }
}

// The value so many cycles back from the latest one at that step's place in the season.
FUNCTION float same_phase(struct Recipe recipe, struct Past past, int ahead, int back) {
  const int latest = past.count - past.season + ahead % past.season, step = latest - back * past.season;
  return VALUE(step >= 0 ? step : latest >= 0 ? latest : past.count - 1);
}

// Of an odd number of values: the largest that at most half of the others lie below.
FUNCTION float median_at(GLOBAL const float* values, int count) {
  float median = -INFINITY;
  for (int i = 0; i < count; ++i) {
    int below = 0;
    for (int other = 0; other < count; ++other) below += values[other] < values[i] ? 1 : 0;
    if (below <= count / 2) median = fmax(median, values[i]);
  }
  return median;
}

// What PlainForecasts::forecast() does. It works in the five floats after the forecasts too.
FUNCTION void write_forecasts(struct Recipe recipe, struct Past past, int ahead, GLOBAL float* forecasts) {
  const float steps = (float)(ahead + 1), most_log = log(HIGH + SHIFT) + LOG_ROOM;
  for (int i = 0; i < EACH_VIEW; ++i) {
    const float damping = damping_of(i);
    const float reach = damping == 0 ? 0.0f : damping == 1 ? steps : damping * (1 - pow(damping, steps)) / (1 - damping);
    for (int view = 0, at = i; view < VIEWS; ++view, at += EACH_VIEW) {
      const float value = LEVEL(at) + TREND(at) * reach + (has_index(past, view) ? INDEX(view, ahead % past.season) : 0.0f);
      forecasts[at] = view < FIRST_LOG_VIEW ? value : exp(limited(value, LEAST_LOG, most_log)) - SHIFT;
    }
  }
  for (int back = 0; back < 5; ++back) forecasts[CANDIDATES + back] = same_phase(recipe, past, ahead, back);
  for (int i = 0; i < 3; ++i) forecasts[SMOOTHERS + i] = median_at(forecasts + CANDIDATES, 1 + 2 * i);
  for (int i = 0; i < CANDIDATES && LOW >= 0; ++i) forecasts[i] = fmax(forecasts[i], 0.0f);
}
