// Windows for a dense net as a RowRecipe. window_recipe.cpp compiles the structs as C++ too, and
// defines the constants.

// The Timing of each channel follows it, and then the segments.
struct WindowPlan {
  int segments, channels;
  int lags, input_lags, season, horizon, changes, waves, anchor;
  int counts, window_scaled, favours_recent;
  float window_gain, gain_power, pull;
};

// The windows on one series. Its arrays are the values, truths, weights, waves and channels.
struct WindowSegment {
  int end_row;
  int first, count, stride, end;
  int arrays, has_weights, is_steady;
  float deviation, weight;
};

#ifdef KERNEL

FUNCTION float mean_at(GLOBAL const float* values, int count, int stride) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i * stride];
  return count > 0 ? sum / (float)count : 0.0f;
}

// What write_anchors() does, after the `known` values that precede `end`.
FUNCTION void write_anchors(GLOBAL const struct WindowPlan* plan, GLOBAL const float* end, int known,
                            GLOBAL float* ahead) {
  const int anchor = plan->anchor, season = plan->season, seasons = known / season;
  GLOBAL const float* last = end - season;
  GLOBAL const float* from = end - seasons * season;
  float shift = 0, rise = 0;
  if (anchor == ANCHOR_drift || (anchor == ANCHOR_trend && seasons == 1)) {
    for (int i = season; i < known; ++i) rise += end[i - known] - end[i - known - season];
    shift = rise = known > season ? rise / (float)(known - season) : 0.0f;
  } else if (anchor == ANCHOR_trend) {
    const float count = (float)seasons;
    for (int i = 0; i < seasons; ++i) rise += ((float)i - (count - 1) / 2) * mean_at(from + i * season, season, 1);
    rise *= 12 / (count * (count * count - 1));
    shift = rise * (count + 1) / 2;
  } else if (anchor == ANCHOR_shifted_season) {
    shift = known > season ? end[-1] - last[-1] : 0.0f;
  } else if (anchor == ANCHOR_profile) {
    shift = mean_at(last, season, 1) - mean_at(from, seasons * season, 1);
  } else if (anchor >= ANCHOR_pinned) {
    float left = 1;
    for (int back = 0; back < season * seasons && left > LEAST_PULL_SHARE; ++back, left *= 1 - plan->pull)
      shift += left * plan->pull * (end[-1 - back] - mean_at(end - 1 - back % season, seasons, -season));
  }
  float level = anchor == ANCHOR_mean ? mean_at(end - known, known, 1) : anchor == ANCHOR_series_mean ? 0.0f : end[-1];
  for (int h = 0; h < plan->horizon; ++h) {
    if (anchor == ANCHOR_reverting) level *= ANCHOR_REVERSION;
    if (anchor == ANCHOR_last_value || (anchor >= ANCHOR_mean && anchor <= ANCHOR_reverting)) {
      ahead[h] = level;
    } else if (anchor == ANCHOR_week_before && seasons >= 7) {
      ahead[h] = end[h % (7 * season) - 7 * season];
    } else if (h >= season) {
      ahead[h] = ahead[h - season] + rise;
    } else {
      ahead[h] = (anchor >= ANCHOR_mean_season ? mean_at(last + h, seasons, -season) : last[h]) + shift;
    }
  }
}

// Place `i` of the window that ends at `origin`. Before the series begins, its first season repeats.
FUNCTION float in_window(GLOBAL const struct WindowPlan* plan, GLOBAL const float* values, int origin, int i) {
  const int step = origin - plan->lags + i;
  return values[step >= 0 ? step : plan->season - 1 - (-step - 1) % plan->season];
}

// What WindowEncoder::frame() does, but for the anchors. Returns the gain, and moves `*record` on.
FUNCTION float write_window(struct Recipe recipe, GLOBAL const struct WindowPlan* plan,
                            GLOBAL const struct WindowSegment* own, int origin, GLOBAL float** record) {
  GLOBAL const float* values = array_of(recipe, own->arrays);
  const int lags = plan->lags, season = plan->season, known = LESSER(lags, origin);
  const int centred = plan->counts ? known : season;
  const float center = mean_at(values + origin - centred, centred, 1);
  float gain = 1;
  if (plan->counts) {
    gain += (float)known / (float)(known + 12) * (fmax(center, 0.0f) - 1);
  } else if (plan->window_scaled && known > season) {
    float sum = 0;
    for (int step = origin - known + season; step < origin; ++step) sum += fabs(values[step] - values[step - season]);
    gain = (1 + sum / (float)(known - season)) / 2;
  }
  float size = own->deviation;
  if (plan->window_scaled) {
    float sum = 0;
    for (int i = 0; i < lags; ++i) sum += fabs(in_window(plan, values, origin, i) - center);
    size = 1.25f * sum / (float)lags;
  }
  GLOBAL float* out = *record;
  const float per_size = plan->window_gain / (size + 0.05f);
  for (int i = 0; i < lags; ++i) *out++ = (in_window(plan, values, origin, i) - center) * per_size;
  for (int i = lags - plan->changes; i < lags; ++i)
    *out++ = (in_window(plan, values, origin, i) - in_window(plan, values, origin, i - season)) * (0.5f / gain);
  *out++ = own->is_steady ? limited(center, -12.0f, 12.0f) / gain : 0.0f;

  const float factor = plan->counts ? 1.0f : 1 / gain;
  for (int c = 0; c < plan->channels; ++c) {
    GLOBAL const float* channel = array_of(recipe, own->arrays + 4 + c);
    const int timing = ((GLOBAL const int*)(plan + 1))[c];
    if (timing == TIMING_fixed) {
      *out++ = channel[origin - 1] / 2;
      continue;
    }
    const int first = origin - plan->input_lags, end = origin + (timing == TIMING_known ? plan->horizon : 0);
    float mean = 0;
    for (int step = first; step < end && timing == TIMING_past && end - first >= 4; ++step)
      mean += channel[step < 0 ? 0 : step];
    mean /= (float)(end - first);
    for (int step = first; step < end; ++step) *out++ = (channel[step < 0 ? 0 : step] - mean) * factor;
  }
  for (int i = 0; i < plan->waves; ++i) *out++ = array_of(recipe, own->arrays + 3)[(i64)(origin - 1) * plan->waves + i];
  *record = out;
  return gain;
}

// What Windows::write() does.
FUNCTION void make_window_row(struct Recipe recipe, int row, bool is_first, GLOBAL float* record) {
  GLOBAL const struct WindowPlan* plan = (GLOBAL const struct WindowPlan*)recipe.words;
  GLOBAL const struct WindowSegment* own =
      (GLOBAL const struct WindowSegment*)((GLOBAL const int*)(plan + 1) + plan->channels);
  for (int count = plan->segments; count > 1; count -= count / 2) {
    if (own[count / 2 - 1].end_row <= row) own += count / 2;
  }
  i64 place = row - (own->end_row - own->count);
  if (plan->favours_recent) {
    const i64 twice_square = (2 * place + 1) * own->count;
    place = (i64)sqrt((float)twice_square / 2);
    while (2 * place * place > twice_square) --place;
    while (2 * (place + 1) * (place + 1) <= twice_square) ++place;
  }
  const int origin = own->first + (int)place * own->stride;

  const float gain = write_window(recipe, plan, own, origin, &record);
  if (!plan->counts) write_anchors(plan, array_of(recipe, own->arrays) + origin, LESSER(plan->lags, origin), record);
  const int seen = LESSER(own->end - origin, plan->horizon);
  for (int h = 0; h < plan->horizon; ++h)
    record[h] = h < seen ? (array_of(recipe, own->arrays + 1)[origin + h] - (plan->counts ? 0.0f : record[h])) * (1 / gain) : NAN;
  float weight = plan->gain_power == 1 ? gain : pow(gain, plan->gain_power);
  if (own->has_weights && seen > 0) weight *= own->weight * mean_at(array_of(recipe, own->arrays + 2) + origin, seen, 1);
  record[plan->horizon] = weight;
}

#endif
