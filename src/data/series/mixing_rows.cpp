#include "data/series/mixing_rows.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "base/vector_math.h"
#include "data/table/table_rows.h"

namespace shoal {
namespace {

float as_real(Index count) {
  return static_cast<float>(count);
}

/// The mean size of the changes over `lag` steps, with more weight on later ones; infinite if there
/// are too few.
float recent_change(std::span<const float> values, Index lag) {
  if (std::ssize(values) <= lag + (lag > 1 ? 2 : 0)) return HUGE_VALF;
  float sum = 0;
  float weight = 0;
  float plain_sum = 0;
  for (Index i = lag; i < std::ssize(values); ++i) {
    sum = MixingRows::kChangeDecay * sum + std::abs(values[i] - values[i - lag]);
    weight = MixingRows::kChangeDecay * weight + 1;
    plain_sum += std::abs(values[i] - values[i - lag]);
  }
  // A quiet stretch must not hide that a series has rare large changes.
  return std::max(sum / weight, plain_sum / as_real(2 * (std::ssize(values) - lag)));
}

/// Writes the smoothers' mean one-step errors, as logarithms in units of `change`.
void write_errors(const PlainForecasts& plain, float change, std::span<float> inputs) {
  constexpr Index kFirstLog = PlainForecasts::kFirstLogView * Smoothers::kEach;
  // An error in the logarithm is a share of the level.
  const float level = std::exp(plain.smoothers.levels[kFirstLog + 2]);
  auto next = inputs.begin();
  for (std::size_t i = 0; i < Smoothers::kErrorDecays.size(); ++i) {
    const float decay = Smoothers::kErrorDecays[i];
    const float weight = (1 - std::pow(decay, as_real(std::ssize(plain.values) - 1))) / (1 - decay);
    const float factor = weight > 0 ? 1 / (weight * change) : 0;
    for (Index own = 0; own < Smoothers::kCount; ++own)
      *next++ = plain.smoothers.errors[i][own] * factor * (own >= kFirstLog ? level : 1) +
                MixingRows::kLeastError;
  }
  take_logs(inputs);
}

void write_summaries(const PlainForecasts& plain, float change, std::span<float> inputs) {
  const std::span<const float> values = plain.values;
  const float count = as_real(std::ssize(values));
  const float season = as_real(plain.season);
  Index rises = 0;
  Index falls = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    rises += values[i] > values[i - 1] ? 1 : 0;
    falls += values[i] < values[i - 1] ? 1 : 0;
  }
  const auto flag = [](bool holds) { return holds ? 1.0F : 0.0F; };
  std::ranges::copy(
      std::array{std::log(change) / 3, std::log(std::min(count, 1000.0F)) - 3.5F, 1 / count,
                 std::log(std::clamp(count / season, 0.5F, 16.0F)) - 1.5F,
                 std::log(std::min(season, 168.0F)) / 2, flag(season > 1), flag(plain.low >= 0),
                 as_real(std::ranges::count(values, 0.0F)) / count, flag(values.back() == 0),
                 as_real(rises) / count, as_real(falls) / count},
      inputs.begin());
}

/// Writes the inputs about the history, and returns its usual change.
float write_history(const PlainForecasts& plain, std::span<float> inputs) {
  const std::span<const float> values = plain.values;
  const Index count = std::ssize(values);
  const float change =
      plain.low == plain.high
          ? MixingRows::kUnseenChange / as_real(count)
          : std::max(MixingRows::kLeastChange,
                     std::min(recent_change(values, 1), recent_change(values, plain.season)));
  for (Index age = 1; age <= MixingRows::kLatest; ++age)
    inputs[age - 1] = values[std::max<Index>(count - 1 - age, 0)] - values.back();
  // The blocks are of the history without its season.
  constexpr auto& kAges = MixingRows::kBlockAges;
  std::array<float, kAges.back()> levels{};
  const auto known = std::span(levels).first(std::min(count, kAges.back()));
  std::copy_n(plain.views[PlainForecasts::kFirstLogView].rbegin(), known.size(), known.begin());
  take_exps(known);
  const auto distances = inputs.first(MixingRows::kLatest + kAges.size() - 1);
  for (std::size_t block = 0; block + 1 < kAges.size(); ++block) {
    const Index end = std::min(kAges[block + 1], count);
    float sum = 0;
    for (Index age = kAges[block]; age < end; ++age) sum += levels[age] - levels[0];
    distances[MixingRows::kLatest + block] = sum / as_real(std::max<Index>(1, end - kAges[block]));
  }
  for (float& distance : distances) distance /= change;
  take_asinhs(distances);
  for (float& distance : distances) distance /= 2;
  const auto errors =
      inputs.subspan(distances.size(), Smoothers::kErrorDecays.size() * Smoothers::kCount);
  write_errors(plain, change, errors);
  write_summaries(plain, change, inputs.subspan(distances.size() + errors.size()));
  return change;
}

/// Writes the inputs about a step and its candidates. Returns its centre and unit.
std::pair<float, float> write_step(const PlainForecasts& plain, float change, Index ahead,
                                   std::span<float> inputs, std::span<float> candidates) {
  constexpr Index kCount = PlainForecasts::kCount;
  const auto forecasts = inputs.first<kCount>();
  plain.forecast(ahead, forecasts);
  const float centre = median_of_few(forecasts);
  for (Index i = 0; i < kCount; ++i) candidates[i] = std::abs(forecasts[i] - centre);
  const float unit = change + median_of_few(candidates);

  const PlainForecasts::SamePhase same = plain.same_phase(ahead);
  const std::array marks{same[1],   same[2],    same[3], same[4], plain.values.back(),
                         plain.low, plain.high, 0.0F};
  std::ranges::copy(marks, inputs.begin() + kCount);
  const auto distances = inputs.first(kCount + marks.size());
  for (float& value : distances)
    value = std::clamp((value - centre) / unit, -MixingRows::kFarthest, MixingRows::kFarthest);
  std::ranges::copy(forecasts, candidates.begin());
  take_asinhs(distances);
  const float steps = as_real(ahead + 1);
  std::ranges::copy(
      std::array{std::log(std::min(steps, 168.0F)) - 2, 1 / steps,
                 std::log(std::min(steps / as_real(plain.season), 64.0F)) / 2,
                 std::log(unit / change), as_real(std::ranges::count(same, 0.0F)) / same.size()},
      inputs.begin() + std::ssize(distances));
  return {centre, unit};
}

constexpr Index kHistoryStride = MixingRows::kHistoryInputs + Records::kSlack;

}  // namespace

MixingRows::MixingRows(MixingExamples examples, Purpose purpose)
    : examples_(std::move(examples)),
      purpose_(purpose),
      further_(std::ssize(examples_.further) / std::max<Index>(1, std::ssize(examples_.rows))) {}

void MixingRows::allocate() const {
  std::call_once(made_->is_allocated, [&] {
    const std::size_t origins = examples_.origins.size();
    made_->states = std::make_unique<std::atomic<State>[]>(origins);
    made_->histories = std::make_unique_for_overwrite<float[]>(origins * kHistoryStride);
    made_->steps =
        std::make_unique_for_overwrite<float[]>(size() * (step_fields() + Records::kSlack));
  });
}

/// mixing_recipe.cl does the same on a GPU.
void MixingRows::make(Index origin) const {
  thread_local PlainForecasts plain;
  std::atomic<State>& state = made_->states[origin];
  if (State was = State::absent; !state.compare_exchange_strong(was, State::being_made)) {
    // It takes microseconds. Without Linux's futex, GCC 12's atomic wait can miss its notification.
    while (state == State::being_made) std::this_thread::yield();
    if (state != State::made) make(origin);
    return;
  }
  const MixingExamples::Origin& own = examples_.origins[origin];
  try {
    plain.read(examples_.steps_before(own), own.history.season);
  } catch (...) {
    state = State::absent;
    throw;
  }
  const std::span history(&made_->histories[origin * kHistoryStride], kHistoryStride);
  std::ranges::fill(history.last(Records::kSlack), 0.0F);
  const float change = write_history(plain, history.first(kHistoryInputs));
  const bool is_flat = plain.low == plain.high;
  const bool is_constant = is_flat && std::ssize(plain.values) >= kConstantSteps;
  const Index stride = step_fields() + Records::kSlack;
  for (Index row = own.first_row; row < size() && examples_.rows[row].origin == origin; ++row) {
    const MixingExamples::Row& step = examples_.rows[row];
    const std::span record(&made_->steps[row * stride], stride);
    std::copy_n(examples_.further.begin() + row * further_, further_, &record[kStepInputs]);
    const auto [middle, spread] =
        write_step(plain, change, step.ahead, record.first(kStepInputs),
                   record.subspan(kStepInputs + further_, PlainForecasts::kCount));
    const double centre = is_flat ? 0 : examples_.distance(own, plain.base + plain.size * middle);
    const double unit = is_constant ? 0 : plain.size * spread / own.history.scale;
    const bool trains = purpose_ == Purpose::training;
    const std::span last = record.last(2 + Records::kSlack);
    std::ranges::fill(last, 0.0F);
    last[0] =
        static_cast<float>(!trains    ? centre
                           : unit > 0 ? std::clamp((step.truth - centre) / unit, -100.0, 100.0)
                                      : NAN);
    last[1] = trains ? step.weight : static_cast<float>(unit);
  }
  state = State::made;
}

void MixingRows::fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  allocate();
  std::vector<Index> origins;
  origins.reserve(rows.size());
  for (const Index row : rows) {
    const Index origin = origins.emplace_back(examples_.rows[row].origin);
    if (made_->states[origin].load(std::memory_order_acquire) != State::made) make(origin);
  }
  ops.gather({made_->histories.get(), kHistoryStride, kHistoryInputs}, origins, tile);
  ops.gather({made_->steps.get(), step_fields() + Records::kSlack, step_fields()}, rows,
             tile.from_unit(kHistoryInputs));
}

void MixingRows::prefetch(std::span<const Index> rows) const {
  allocate();
  for (const Index row : rows) {
    prefetch_record(&made_->histories[examples_.rows[row].origin * kHistoryStride], kHistoryInputs);
    prefetch_record(&made_->steps[row * (step_fields() + Records::kSlack)], step_fields());
  }
}

}  // namespace shoal
