#include "data/series/mixing_rows.h"

#include <algorithm>
#include <cmath>

#include "data/table/table_rows.h"

namespace shoal {
namespace {

float as_real(Index count) {
  return static_cast<float>(count);
}

/// Room for one more record before the slack.
std::span<float> add_record(std::vector<float>& records, Index fields) {
  records.resize(records.size() + fields);
  return std::span(records).last(fields + Records::kSlack).first(fields);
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

}  // namespace

void MixingRows::begin_origin(std::span<const double> history, Index season) {
  plain_.read(history, season);
  const std::span<const float> values = plain_.values;
  const Index count = std::ssize(values);
  is_constant_ = plain_.low == plain_.high && count >= kConstantSteps;
  change_ = plain_.low == plain_.high
                ? kUnseenChange / as_real(count)
                : std::max(kLeastChange,
                           std::min(recent_change(values, 1), recent_change(values, season)));

  const std::span<float> inputs = add_record(histories_, kHistoryInputs);
  for (Index age = 1; age <= kLatest; ++age)
    inputs[age - 1] = values[std::max<Index>(count - 1 - age, 0)] - values.back();
  // The blocks are of the history without its season.
  const auto latest = std::span(plain_.views[PlainForecasts::kFirstLogView])
                          .last(std::min(count, kBlockAges.back()));
  levels_.assign(latest.rbegin(), latest.rend());
  take_exps(levels_);
  const auto distances = inputs.first(kLatest + kBlockAges.size() - 1);
  for (std::size_t block = 0; block + 1 < kBlockAges.size(); ++block) {
    const Index end = std::min(kBlockAges[block + 1], count);
    float sum = 0;
    for (Index age = kBlockAges[block]; age < end; ++age) sum += levels_[age] - levels_[0];
    distances[kLatest + block] = sum / as_real(std::max<Index>(1, end - kBlockAges[block]));
  }
  for (float& distance : distances) distance /= change_;
  take_asinhs(distances);
  for (float& distance : distances) distance /= 2;
  const auto errors =
      inputs.subspan(distances.size(), Smoothers::kErrorDecays.size() * Smoothers::kCount);
  write_errors(plain_, change_, errors);
  write_summaries(plain_, change_, inputs.subspan(distances.size() + errors.size()));
}

MixingRows::Frame MixingRows::add_row(Index ahead, std::span<const float> further, double truth,
                                      double weight) {
  constexpr Index kCount = PlainForecasts::kCount;
  origin_of_.push_back(origins() - 1);
  const std::span<float> record = add_record(steps_, step_fields());
  const auto forecasts = record.first<kCount>();
  const auto candidates = record.subspan(kStepInputs + further_, kCount);
  plain_.forecast(ahead, forecasts);
  const float centre = median_of_few(forecasts);
  for (Index i = 0; i < kCount; ++i) candidates[i] = std::abs(forecasts[i] - centre);
  const float unit = change_ + median_of_few(candidates);

  const PlainForecasts::SamePhase same = plain_.same_phase(ahead);
  const std::array marks{same[1],    same[2],     same[3], same[4], plain_.values.back(),
                         plain_.low, plain_.high, 0.0F};
  std::ranges::copy(marks, record.begin() + kCount);
  const auto distances = record.first(kCount + marks.size());
  for (float& value : distances) value = std::clamp((value - centre) / unit, -kFarthest, kFarthest);
  std::ranges::copy(forecasts, candidates.begin());
  take_asinhs(distances);
  const float steps = as_real(ahead + 1);
  std::ranges::copy(
      std::array{std::log(std::min(steps, 168.0F)) - 2, 1 / steps,
                 std::log(std::min(steps / as_real(plain_.season), 64.0F)) / 2,
                 std::log(unit / change_), as_real(std::ranges::count(same, 0.0F)) / same.size()},
      record.begin() + std::ssize(distances));
  std::ranges::copy(further, record.begin() + kStepInputs);

  const Frame frame{plain_.base + plain_.size * centre, is_constant_ ? 0 : plain_.size * unit,
                    plain_.low == plain_.high};
  const double target = std::clamp((truth - frame.centre) / frame.unit, -100.0, 100.0);
  record[step_fields() - 2] = frame.unit > 0 ? static_cast<float>(target) : NAN;
  record[step_fields() - 1] = static_cast<float>(weight);
  return frame;
}

void MixingRows::append(const MixingRows& other) {
  const Index before = origins();
  for (const Index origin : other.origin_of_) origin_of_.push_back(before + origin);
  for (const auto records : {&MixingRows::histories_, &MixingRows::steps_}) {
    (this->*records)
        .insert((this->*records).end() - Records::kSlack, (other.*records).begin(),
                (other.*records).end() - Records::kSlack);
  }
}

void MixingRows::reserve(Index origins, Index rows) {
  histories_.reserve(origins * kHistoryInputs + Records::kSlack);
  steps_.reserve(rows * step_fields() + Records::kSlack);
  origin_of_.reserve(rows);
}

void MixingRows::clear() {
  histories_.resize(Records::kSlack);
  steps_.resize(Records::kSlack);
  origin_of_.clear();
}

void MixingRows::fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  std::vector<Index> origins(rows.size());
  std::ranges::transform(rows, origins.begin(), [&](Index row) { return origin_of_[row]; });
  ops.gather({histories_.data(), kHistoryInputs, kHistoryInputs}, origins, tile);
  ops.gather({steps_.data(), step_fields(), step_fields()}, rows, tile.from_unit(kHistoryInputs));
}

void MixingRows::prefetch(std::span<const Index> rows) const {
  for (const Index row : rows) {
    prefetch_record(&histories_[origin_of_[row] * kHistoryInputs], kHistoryInputs);
    prefetch_record(&steps_[row * step_fields()], step_fields());
  }
}

}  // namespace shoal
