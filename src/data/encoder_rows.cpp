// The Encoder's scaling and encoding of one id's rows.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/encoder.h"

namespace shoal {

std::vector<Scale> Encoder::measure_inputs(std::span<const Index> rows, ThreadPool& pool) const {
  std::vector<Scale> scales(inputs_.size());
  pool.for_each(std::ssize(inputs_), [&](Index i) {
    const Scale scale = inputs_[i].channel.measure(rows);
    constexpr double kRounding = 1e-6;  // Of a sine that should be constant.
    scales[i] = !inputs_[i].bounded ? scale : scale.spread > kRounding ? kAsIs : Scale{};
  });
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    // A cycle can be learned if these rows go round it about twice, and see it at several points.
    const double period = inputs_[i].period;
    const double span = std::sqrt(12.0) * scales[inputs_[i].days].spread;
    if (period > 0 && (span < 1.9 * period || 3 * span > period * static_cast<double>(rows.size())))
      scales[i] = {};
  }
  return scales;
}

Scaling Encoder::measure(std::span<const Index> rows, bool from_zero, ThreadPool& pool) const {
  Scaling scaling{.inputs = measure_inputs(rows, pool), .targets = {}, .baseline = {}};
for (Index t = 0; t < shape_.targets; ++t) {
    const bool classes = schema_.task == Task::classification;
    const Scale scale = classes ? kAsIs : fitted_[t].measure(rows);
    const bool returns = schema_.goal == Goal::sharpe;
    scaling.targets.push_back(returns     ? Scale{0, std::hypot(scale.center, scale.spread)}
                              : from_zero ? Scale{0, scale.center}
                                          : scale);
    std::vector<double> sums(schema_.targets[t].answers());
    double total = 0;
    targets_[t].with_reader([&](const auto& read) {
      for (const Index row : rows) {
        const double value = read(row);
        if (std::isnan(value)) continue;
        total += weight(row);
        sums[classes ? static_cast<Index>(value) : 0] += weight(row) * (classes ? 1 : value);
      }
    });
    // With no value at all, this id gets NaN: no answer for this target.
    for (const double sum : sums) scaling.baseline.push_back((returns ? total : sum) / total);
  }
  if (schema_.tells_next_class()) add_persistence(rows, scaling);
  return scaling;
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
  std::vector<Index> all;
  for (const Index row : rows) {
    const Index before = std::ssize(all);
    all.push_back(row);
    while (std::ssize(all) - before < shape_.lags + shape_.lead) {
      const Index earlier = previous_[all.back()];
      if (earlier == all.back() || (before > 0 && earlier == all[before - 1])) break;
      all.push_back(earlier);
    }
    std::reverse(all.begin() + before, all.end());
    places.push_back(std::ssize(all) - 1);
  }
  return all;
}

TableRows Encoder::encode(std::span<const Index> rows, const Scaling& scaling,
                          ThreadPool& pool) const {
  // Columns are written one by one, so a block of records should stay in the first cache.
  constexpr Index kBlockFloats = 4096;
  constexpr Index kBlocksPerTask = 32;
  const Index stride = shape_.fields();
  const Index block_rows = std::max<Index>(16, kBlockFloats / stride);
  const Scale weight_scale{0, weight_ ? weight_->measure(rows).center : 1};
  std::vector<Index> places;
  std::vector<Index> lagged;
  if (shape_.lags + shape_.lead > 1) rows = lagged = with_lags(rows, places);
  const Index count = std::ssize(rows);

  TableRows encoded(shape_, count, std::move(places));
  const auto write_block = [&](Index first) {
    const auto block = rows.subspan(first, std::min(block_rows, count - first));
    float* field = encoded.record(first);
    const auto write_constant = [&](float value) {
      for (Index row = 0; row < std::ssize(block); ++row) field[row * stride] = value;
      ++field;
    };
    for (Index i = 0; i < shape_.dense; ++i)
      inputs_[i].channel.write(block, scaling.inputs[i], 0, field++, stride);
    for (Index t = 0; t < shape_.targets; ++t) {
      if (targets_.empty()) {
        write_constant(NAN);
      } else {
        fitted_[t].write(block, scaling.targets[t], NAN, field++, stride);
      }
    }
    if (weight_) {
      weight_->write(block, weight_scale, 0, field++, stride);
    } else {
      write_constant(1);
    }
    for (const Channel& category : categories_) category.write(block, kAsIs, -1, field++, stride);
  };
  const Index task_rows = block_rows * kBlocksPerTask;
  pool.for_each(ceil_div(count, task_rows), [&](Index task) {
    for (Index first = task * task_rows; first < std::min(count, (task + 1) * task_rows);
         first += block_rows)
      write_block(first);
  });
  return encoded;
}

}  // namespace shoal
