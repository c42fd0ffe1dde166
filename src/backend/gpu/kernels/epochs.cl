// Takes many nets through many epochs with no word from the host. A round is
//
//   train, end_steps, evaluate, plan_steps
//
// of which the first and third are the net's fused kernels. A work-group here takes one net, and
// does what Steps, StepTrainer and EarlyStopping do for it on the host.

// The rounding error of a + b, whose sum is given.
FUNCTION float rest_of_sum(float a, float b, float sum) {
  const float taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

FUNCTION i64 step_of(GLOBAL const struct Training* own, struct TrainProgress now) {
  return own->last_step - now.steps_left;
}

// The epoch that the latest step belongs to, from 1.
FUNCTION i64 epoch_of(GLOBAL const struct Training* own, struct TrainProgress now) {
  return (step_of(own, now) + own->epoch_steps - 1) / own->epoch_steps;
}

FUNCTION float pull_in(i64 epoch) {
  return fmax(LEAST_PULL, 2 / (float)epoch);
}

// Whether only the average is scored.
FUNCTION bool skips_weights(GLOBAL const struct Training* own, i64 epoch) {
  return own->by_average && own->validates && epoch > 2 && epoch < own->epochs;
}

FUNCTION struct Step scheduled(GLOBAL const struct Training* own, i64 step) {
  const i64 steps = own->epochs * own->epoch_steps, rise = own->rising_steps;
  float rate = own->rate;
  if (own->schedule != SCHEDULE_constant) {
    const float left = step < rise ? 1.0f : (float)(steps - step) / (float)(steps - rise);
    const float root = sinpi(left / 2);
    rate *= step < rise ? (float)(step + 1) / (float)rise : own->schedule == SCHEDULE_linear ? left : root * root;
  }
  u32 bits[4] = {0, 0, 0, 0};
  if (own->drops) random_bits(own->seed, DRAW_DROPOUT, step, 0, bits);
  const float l1 = own->first_l1 + (own->last_l1 - own->first_l1) * ((float)step / (float)steps);
  const float count = (float)(step + 1);
  const struct Step result = {rate, 1.0f, -1 / expm1(count * own->log_beta1), -1 / expm1(count * own->log_beta2),
                              0.0f, rate * l1, bits[0]};
  return result;
}

// Moves a net's weights at `to` by a `share` of the way to those at `from`, or with 1 copies them.
FUNCTION void pull_weights(int thread, GLOBAL float* to, GLOBAL const float* from, i64 weights, float share) {
  const int fours = (int)((weights + 3) / 4), threads = THREADS_OF(128);
  for (int first = thread; first < fours; first += 8 * threads) {
    float old[8][4], goal[8][4];  // So that the loads overlap.
    UNROLL for (int j = 0; j < 8; ++j) {
      const int four = LESSER(first + j * threads, fours - 1);
      unpack4(((GLOBAL const float4*)from)[four], goal[j]);
      const bool moves = share < 1 && first + j * threads < fours;
      unpack4(moves ? ((GLOBAL const float4*)to)[four] : FLOAT4(0, 0, 0, 0), old[j]);
    }
    UNROLL for (int j = 0; j < 8; ++j) {
      UNROLL for (int i = 0; i < 4; ++i) goal[j][i] = share < 1 ? moved_toward(old[j][i], goal[j][i], share) : goal[j][i];
      if (first + j * threads < fours) ((GLOBAL float4*)to)[first + j * threads] = pack4(goal[j]);
    }
  }
}

// Notes the losses of a round's steps. At the end of an epoch it moves the average, and lets the
// parts that are due be scored. The others have a negative number of rows.
KERNEL(end_steps, 128)(GLOBAL const struct Training* trainings, GLOBAL struct TrainProgress* progress,
                       GLOBAL const struct StepLaunch* launches, GLOBAL const float* results,
                       GLOBAL struct Part* parts, GLOBAL float* states) {
  GLOBAL const struct Training* own = trainings + GROUP_X;
  GLOBAL const struct StepLaunch* launch = launches + GROUP_X;
  struct TrainProgress now = progress[GROUP_X];
  if (launch->count > 0) now.is_unsound = results[launch->results] != 0;
  for (int i = 0; i < launch->count && !now.has_stopped; ++i) {
    const i64 first = launch->part.first + (i64)i * launch->part.rows;
    const float share = (float)LESSER((i64)launch->part.rows, launch->part.size - first) / (float)own->epoch_rows;
    now.step_loss = results[launch->results + 1 + i];
    const float before = first > 0 ? now.epoch_loss : 0.0f, term = fma(now.step_loss, share, 0.0f), sum = before + term;
    const float rest = (first > 0 ? now.epoch_rest : 0.0f) + rest_of_sum(before, term, sum);
    now.epoch_loss = IS_FINITE(sum) ? sum + rest : sum;
    now.epoch_rest = IS_FINITE(sum) ? rest_of_sum(sum, rest, now.epoch_loss) : 0.0f;
    now.has_stopped = now.has_diverged = !IS_FINITE(now.step_loss) || !(now.epoch_loss < own->diverged_above);
    if (!now.has_stopped) --now.steps_left;
  }
  now.is_scoring = own->ends_epochs && launch->count > 0 && !now.has_stopped && step_of(own, now) % own->epoch_steps == 0;
  const i64 epoch = epoch_of(own, now);
  const float pull = now.is_scoring ? pull_in(epoch) : 1.0f;
  if (now.is_scoring && own->validates) {
    now.average_is_unsound = now.is_unsound || (pull < 1 && now.average_is_unsound);
    pull_weights(THREAD, states + own->average, states + launch->part.weights, own->weights, pull);
  }
  for (int i = THREAD; i < own->parts * (own->validates ? 2 : 1); i += THREADS_OF(128)) {
    const bool is_due = now.is_scoring && (i < own->parts ? !skips_weights(own, epoch) : pull < 1);
    GLOBAL struct Part* part = parts + own->first_part + i;
    if (is_due != (part->rows > 0)) part->rows = -part->rows;
  }
  BARRIER();
  if (THREAD == 0) progress[GROUP_X] = now;
}

// The mean loss on the scored rows, from the parts at `first`. LaunchBatcher::evaluate() rounds alike.
FUNCTION float score_at(GLOBAL const struct Training* own, GLOBAL const float* sums, int first) {
  float sum = 0, rest = 0;
  for (int i = first; i < first + own->parts; ++i) {
    const float next = sum + sums[2 * i];
    rest += rest_of_sum(sum, sums[2 * i], next);
    sum = next;
  }
  return (IS_FINITE(sum) ? sum + rest : sum) * own->score_scale;
}

// Returns the place of the weights that are now the best, or -1.
FUNCTION i64 end_epoch(int thread, GLOBAL const struct Training* own, struct TrainProgress* now, i64 weights,
                       GLOBAL const float* sums, GLOBAL float* results) {
  const i64 epoch = epoch_of(own, *now);
  const bool skips = skips_weights(own, epoch);
  const float scored = skips ? INFINITY : own->parts > 0 ? score_at(own, sums, own->first_part) : NAN;
  const float of_weights = own->validates ? scored : now->epoch_loss;
  const float of_average = own->validates && pull_in(epoch) < 1 ? score_at(own, sums, own->first_part + own->parts) : INFINITY;
  const float least = of_average < of_weights ? of_average : of_weights;
  now->is_scoring = 0;
  now->has_stopped = now->has_diverged = !IS_FINITE(skips ? least : of_weights);
  if (now->has_diverged) {
    ++now->steps_left;  // So that the epoch does not count as ended.
    return -1;
  }
  i64 best = -1;
  if (of_weights < now->best_loss && !now->is_unsound) best = weights, now->best_loss = of_weights;
  if (of_average < now->best_loss && !now->average_is_unsound) best = own->average, now->best_loss = of_average;
  now->waited = best < 0 ? now->waited + 1 : 0;
  now->has_stopped = least <= own->target_loss || (own->validates && own->patience > 0 && now->waited >= own->patience);
  if (thread == 0) {
    results[own->log + 2 * (epoch - 1)] = now->epoch_loss;
    results[own->log + 2 * (epoch - 1) + 1] = own->validates ? least : scored;
  }
  return best;
}

// Ends any epoch that has been scored, and writes the next round's steps.
KERNEL(plan_steps, 128)(GLOBAL const struct Training* trainings, GLOBAL struct TrainProgress* progress,
                        GLOBAL struct StepLaunch* launches, GLOBAL struct Step* steps, GLOBAL const float* sums,
                        GLOBAL float* results, GLOBAL float* states) {
  GLOBAL const struct Training* own = trainings + GROUP_X;
  GLOBAL struct StepLaunch* launch = launches + GROUP_X;
  struct TrainProgress now = progress[GROUP_X];
  const i64 best = now.is_scoring ? end_epoch(THREAD, own, &now, launch->part.weights, sums, results) : -1;
  if (best >= 0) pull_weights(THREAD, states + own->best, states + best, own->weights, 1.0f);
  const i64 step = step_of(own, now), in_epoch = step % own->epoch_steps;
  const int count = now.has_stopped ? 0 : (int)LESSER(LESSER(now.steps_left, own->epoch_steps - in_epoch), (i64)own->round_steps);
  for (int i = THREAD; i < count; i += THREADS_OF(128)) steps[launch->steps + i] = scheduled(own, step + i);
  BARRIER();
  if (THREAD == 0) {
    progress[GROUP_X] = now;
    launch->count = count;
    launch->last_loss = now.step_loss;
    launch->part.first = in_epoch * launch->part.rows;
    launch->part.epoch = (u32)(step / own->epoch_steps);
    results[launch->results] = 0;
  }
}
