// The Encoder's scaling and encoding of one id's rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/statistics.h"
#include "data/table/encoder.h"
#include "data/table/sampling.h"

namespace shoal {
namespace {

/// Calls body(column, some of the rows) on all threads, with each column's rows in order. A mapped
/// file is thus read once, in pieces that stay in the cache for all of its columns.
template <class Body>
void for_each_piece(const Frame& frame, std::span<const Index> rows, Index columns,
                    ThreadPool& pool, const Body& body) {
  constexpr Index kPieceBytes = Index{1} << 21;
  const MappedNumbers* mapped = frame.mapped();
  const std::size_t step =
      mapped != nullptr ? 2 * ceil_div(kPieceBytes / 2, mapped->stride) : rows.size();
  while (!rows.empty()) {
    const auto piece = rows.first(std::min(step, rows.size()));
    pool.for_each(columns, [&](Index column) { body(column, piece); });
    rows = rows.subspan(piece.size());
  }
}

/// Columns are written one by one, so a block of records should stay in the first cache.
Index rows_in_cache(Index fields) {
  constexpr Index kBlockFloats = 4096;
  return std::max<Index>(16, kBlockFloats / fields);
}

/// The least spread for an input that is quiet but for rare pulses, else 0. Standardised, they
/// would be hundreds of deviations high, and drown all else that a recurrent net takes in with
/// them.
double pulse_spread(const ColumnValues& input, std::span<const Index> steps, Scale scale) {
  constexpr double kHighest = 16;
  Index changes_left = std::ssize(steps) / 100;
  double before = NAN;
  double farthest = 0;
  for (const Index step : steps) {
    const double value = input[step];
    if (std::isnan(value) || value == std::exchange(before, value)) continue;
    if (--changes_left < 0) return 0;
    farthest = std::max(farthest, std::abs(value - scale.center));
  }
  return farthest / kHighest;
}

/// Gives all the inputs of a channel one scale, so that a filter means the same everywhere.
void share_scales(const Volume& image, std::span<const Moments> moments, std::span<Scale> scales) {
  std::vector<Moments> channels(image.channels);
  for (Index i = 0; i < image.units(); ++i) {
    if (moments[i].count == 0) continue;
    Moments& all = channels[image.channel_of(i)];
    if (all.count == 0) all.origin = scales[i].center;
    const auto count = static_cast<double>(moments[i].count);
    const double step = scales[i].center - all.origin;
    all.count += moments[i].count;
    all.sums[0] += count * step;
    all.squares[0] += count * (step * step + scales[i].spread * scales[i].spread);
  }
  for (Index i = 0; i < image.units(); ++i) scales[i] = channels[image.channel_of(i)].scale();
}

}  // namespace

std::vector<Scale> Encoder::measure_inputs(std::span<const Index> rows, ThreadPool& pool) const {
  std::vector<Scale> scales(inputs_.size());
  std::vector<Moments> moments(inputs_.size());
  for_each_piece(frame_, rows, std::ssize(inputs_), pool,
                 [&](Index i, auto piece) { inputs_[i].add_to(moments[i], piece); });
  double span = 0;  // Of the feature's values, if they were spread evenly.
  for (const FeatureStep& step : preprocessing_.steps()) {
    if (step.replaces_value() || step.kind == FeatureStep::Kind::one_hot) continue;
    Scale& scale = scales[step.first_input] = moments[step.first_input].scale();
    if (step.kind == FeatureStep::Kind::value) span = std::sqrt(12.0) * scale.spread;
    constexpr double kRounding = 1e-6;  // Of a sine that should be constant.
    if (step.is_bounded()) scale = scale.spread > kRounding ? kAsIs : Scale{};
    // A cycle can be learned if these rows go round it about twice, and see it at several points.
    if (step.period > 0 &&
        (span < 1.9 * step.period || 3 * span > step.period * static_cast<double>(rows.size())))
      scale = {};
  }
  if (schema_.image) share_scales(*schema_.image, moments, scales);
  return scales;
}

std::vector<Scale> Encoder::measure_steps(std::span<const Index> rows, ThreadPool& pool) const {
  if (recordings_) return recordings_->measure(rows);
  if (schema_.reach() == Reach::row) return measure_inputs(rows, pool);
  std::vector<Index> places;
  const std::vector<Index> steps = with_lags(rows, places);
  std::vector<Scale> scales = measure_inputs(steps, pool);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (Scale& scale = scales[i]; scale.spread > 0)
      scale.spread = std::max(scale.spread, pulse_spread(inputs_[i], steps, scale));
  }
  return scales;
}

Scaling Encoder::measure(std::span<const Index> rows, bool from_zero, ThreadPool& pool) const {
  if (transcripts_) return {measure_steps(rows, pool), {kAsIs}, transcript_baseline(rows)};
  struct Sums {
    Moments fitted{};
    std::vector<double> answers{};  ///< Weighted: of the values, or of each class's rows.
    double weight = 0;
  };
  const bool classes = schema_.task == Task::classification;
  std::vector<Sums> sums;
  for (const Target& target : schema_.targets)
    sums.push_back({.answers = std::vector<double>(target.answers())});
  for_each_piece(frame_, rows, shape_.targets, pool, [&](Index t, auto piece) {
    Sums own = sums[t];  // Other threads write beside the original.
    if (!classes) fitted_[t].add_to(own.fitted, piece);
    targets_[t].with_reader([&](const auto& read) {
      for (const Index row : piece) {
        const double value = read(row);
        if (std::isnan(value)) continue;
        own.weight += weight(row);
        own.answers[classes ? static_cast<Index>(value) : 0] += weight(row) * (classes ? 1 : value);
      }
    });
    sums[t] = std::move(own);
  });

  Scaling scaling{.inputs = measure_steps(rows, pool), .targets = {}, .baseline = {}};
  for (const auto& [fitted, answers, total] : sums) {
    const Scale scale = classes ? kAsIs : fitted.scale();
    const bool returns = schema_.goal == Goal::sharpe;
    scaling.targets.push_back(returns     ? Scale{0, std::hypot(scale.center, scale.spread)}
                              : from_zero ? Scale{0, scale.center}
                                          : scale);
    // With no value at all, this id gets NaN: no answer for this target.
    for (const double sum : answers) scaling.baseline.push_back((returns ? total : sum) / total);
  }
  if (schema_.tells_next_class()) add_persistence(rows, scaling);
  scaling.commonest = commonest_values(rows);
  return scaling;
}

std::vector<Index> Encoder::commonest_values(std::span<const Index> rows) const {
  constexpr Index kMostRows = 4096;
  std::vector<Index> commonest;
  std::vector<double> found;
  for (const ColumnValues& category : categories_) {
    found.clear();
    for (const Index row : some_of(rows, kMostRows))
      found.push_back(category[row] >= 0 ? category[row] : -1);
    sort_values(found);
    Index& best = commonest.emplace_back(-1);
    Index most = 0;
    for (auto first = found.begin(); first != found.end();) {
      const auto end = std::upper_bound(first, found.end(), *first);
      if (end - first > most) best = static_cast<Index>(*first);
      most = std::max<Index>(most, end - first);
      first = end;
    }
  }
  return commonest;
}

std::span<ColumnValues> Encoder::values_of(Index feature) {
  const auto before = std::span(schema_.features).first(feature);
  const Feature& own = schema_.features[feature];
  if (own.kind == FeatureKind::category)
    return {&categories_[std::ranges::count(before, FeatureKind::category, &Feature::kind)], 1};
  const FeatureStep& last = preprocessing_.steps_of(feature).back();
  return std::span(inputs_).subspan(last.first_input + 1 - own.inputs(), own.inputs());
}

void Encoder::add_persistence(std::span<const Index> rows, Scaling& scaling) const {
  Index first = 0;
  for (Index t = 0; t < shape_.targets; first += schema_.targets[t++].answers()) {
    const auto shares = std::span(scaling.baseline).subspan(first, schema_.targets[t].answers());
    const double by_chance = std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
    const auto stays = [&](Index row) { return target(t, row) == target(t, previous_[row]); };
    const double found = static_cast<double>(std::ranges::count_if(rows, stays)) /
                         static_cast<double>(rows.size() + 1);
    scaling.baseline.push_back(found > by_chance ? (found - by_chance) / (1 - by_chance) : 0);
  }
}

std::vector<Index> Encoder::with_lags(std::span<const Index> rows,
                                      std::vector<Index>& places) const {
  const Index most = schema_.reach() == Reach::row ? shape_.lags + shape_.lead : frame_.rows;
  std::vector<Index> all;
  for (const Index row : rows) {
    const Index before = std::ssize(all);
    all.push_back(row);
    while (std::ssize(all) - before < most) {
      const Index earlier = previous_[all.back()];
      if (earlier == all.back() || (before > 0 && earlier == all[before - 1])) break;
      all.push_back(earlier);
    }
    std::reverse(all.begin() + before, all.end());
    places.push_back(std::ssize(all) - 1);
  }
  return all;
}

double Encoder::mean_weight(std::span<const Index> rows) const {
  return weight_ ? weight_->measure(rows).center : 1;
}

void Encoder::write_targets(std::span<const Index> rows, const Scaling& scaling, double mean_weight,
                            float* field, Index stride) const {
  const auto write_constant = [&](float value) {
    for (Index row = 0; row < std::ssize(rows); ++row) field[row * stride] = value;
  };
  for (Index t = 0; t < shape_.targets; ++t, ++field) {
    if (fitted_.empty()) {
      write_constant(NAN);
    } else {
      fitted_[t].write(rows, scaling.targets[t], NAN, field, stride);
    }
  }
  if (weight_) {
    weight_->write(rows, {0, mean_weight}, 0, field, stride);
  } else {
    write_constant(1);
  }
  weigh_classes(rows, scaling.baseline, field, stride);
}

void Encoder::write(std::span<const Index> rows, const Scaling& scaling, double mean_weight,
                    float* records) const {
  const Index stride = shape_.fields();
  const Index block_rows = rows_in_cache(stride);
  for (Index first = 0; first < std::ssize(rows); first += block_rows) {
    const auto block = rows.subspan(first, std::min(block_rows, std::ssize(rows) - first));
    float* field = records + first * stride;
    for (Index i = 0; i < shape_.dense; ++i, ++field) {
      inputs_[i].write(block, scaling.inputs[i], 0, field, stride);
      if (scaling.input_bounds.empty()) continue;
      const Scaler scaler(scaling.inputs[i]);
      const float low = scaler(scaling.input_bounds[i].low, 0);
      const float high = scaler(scaling.input_bounds[i].high, 0);
      for (Index row = 0; row < std::ssize(block); ++row)
        field[row * stride] = std::min(high, std::max(low, field[row * stride]));
    }
    write_targets(block, scaling, mean_weight, field, stride);
    field += shape_.targets + 1;
    for (const ColumnValues& category : categories_)
      category.write(block, kAsIs, -1, field++, stride);
  }
}

TableRows Encoder::encode(std::span<const Index> rows, const Scaling& scaling,
                          ThreadPool& pool) const {
  constexpr Index kTaskFloats = Index{1} << 17;
  const double usual_weight = mean_weight(rows);
  std::vector<Index> places;
  std::vector<Index> lagged;
  if (shape_.lags + shape_.lead > 1) rows = lagged = with_lags(rows, places);
  const Index count = std::ssize(rows);

  TableRows encoded(shape_, count, std::move(places));
  const Index task_rows = std::max<Index>(512, kTaskFloats / shape_.fields());
  pool.for_each(ceil_div(count, task_rows), [&](Index task) {
    const Index first = task * task_rows;
    write(rows.subspan(first, std::min(task_rows, count - first)), scaling, usual_weight,
          encoded.record(first));
  });
  return encoded;
}

std::shared_ptr<StepArray> Encoder::table_steps(std::span<const Index> rows, const Scaling& scaling,
                                                ThreadPool& pool,
                                                std::vector<Index>& places) const {
  const std::vector<Index> steps = with_lags(rows, places);
  const Index count = std::ssize(steps);
  const Index inputs = shape_.dense + shape_.one_hot;
  auto array = std::make_shared<StepArray>(count, inputs);
  const Index block_rows = rows_in_cache(inputs);
  pool.for_each(ceil_div(count, block_rows), [&](Index task) {
    const Index first = task * block_rows;
    const auto block = std::span(steps).subspan(first, std::min(block_rows, count - first));
    for (Index i = 0; i < shape_.dense; ++i)
      inputs_[i].write(block, scaling.inputs[i], 0, array->record(first) + i, inputs);
    for (const ColumnValues& category : categories_) {
      for (Index step = first; step < first + std::ssize(block); ++step) {
        if (const double unit = category[steps[step]]; unit >= 0)
          array->record(step)[shape_.dense + static_cast<Index>(unit)] = 1;
      }
    }
  });
  return array;
}

std::shared_ptr<StepArray> Encoder::recorded_steps(std::span<const Index> rows,
                                                   const Scaling& scaling, ThreadPool& pool,
                                                   std::vector<Index>& places) const {
  Index count = 0;
  for (const Index row : rows) places.push_back((count += steps(row)) - 1);
  auto array = std::make_shared<StepArray>(count, shape_.dense);
  pool.for_each(std::ssize(rows), [&](Index i) {
    recordings_->write(rows[i], scaling.inputs, array->record(places[i] + 1 - steps(rows[i])));
  });
  return array;
}

SteppedRows Encoder::encode_steps(std::span<const Index> rows, const Scaling& scaling,
                                  ThreadPool& pool) const {
  std::vector<Index> places;
  const auto array = recordings_ ? recorded_steps(rows, scaling, pool, places)
                                 : table_steps(rows, scaling, pool, places);
  std::vector<History> histories;
  histories.reserve(places.size());
  for (const Index place : places) {
    const bool follows = schema_.reach() == Reach::sequence && !histories.empty();
    histories.push_back({follows ? histories.back().last + 1 : 0, place - shape_.lead});
  }
  const TableRows::Shape shape{.targets = shape_.targets};
  const auto targets = std::make_shared<TableRows>(shape, std::ssize(rows));
  write_targets(rows, scaling, mean_weight(rows), targets->record(0), shape.fields());
  return {array, std::move(histories), targets,
          transcripts_ ? weighted_transcripts(rows) : std::vector<Transcript>()};
}

}  // namespace shoal
