#include "data/table/target_means.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "data/table/sampling.h"

namespace shoal {
namespace {

/// What a mean is taken of: a target, or whether it is one of its classes, standardised.
struct Signal {
  const ColumnValues* target;
  double label;  ///< NaN for a number.
  Scale scale;
  Scaler scaler{scale};

  /// NaN if the row has no target.
  [[nodiscard]] double at(Index row) const {
    const double value = (*target)[row];
    return scaler(std::isnan(label) || std::isnan(value) ? value : value == label ? 1 : 0, NAN);
  }
};

std::vector<Signal> signals_of(const MeanRows& data) {
  constexpr Index kMostClasses = 32;
  std::vector<Signal> signals;
  Index answer = 0;
  for (std::size_t t = 0; t < data.encoder.schema().targets.size(); ++t) {
    const Target& target = data.encoder.schema().targets[t];
    const ColumnValues* values = &data.encoder.fitted_targets()[t];
    if (target.classes.empty()) signals.push_back({values, NAN, values->measure(data.rows)});
    const Index classes = std::ssize(target.classes);
    for (Index label = classes == 2 ? 1 : 0; label < std::min(classes, kMostClasses); ++label) {
      const double share = data.scaling.baseline[answer + label];
      signals.push_back(
          {values, static_cast<double>(label), {share, std::sqrt(share * (1 - share))}});
    }
    answer += target.answers();
  }
  return signals;
}

struct Sum {
  double weight = 0;
  double sum = 0;

  void add(double value, double own_weight) {
    weight += own_weight;
    sum += own_weight * value;
  }
  void remove(const Sum& some) {
    weight -= some.weight;
    sum -= some.sum;
  }
};

/// A one-way analysis of variance.
struct Variances {
  Variances(std::span<const Sum> groups, double squares) {
    Sum all;
    double explained = 0;
    double sizes = 0;
    for (const Sum& group : groups) {
      if (group.weight <= 0) continue;
      ++count;
      all.add(group.sum / group.weight, group.weight);
      explained += group.sum * group.sum / group.weight;
      sizes += group.weight * group.weight;
    }
    spare = all.weight - count;
    if (count < 2 || spare < 1) return;
    within = std::max(0.0, squares - explained) / spare;
    between = (explained - all.sum * all.sum / all.weight) / (count - 1);
    usual_size = (all.weight - sizes / all.weight) / (count - 1);
  }

  /// The rows' worth of zeros that each mean should be shrunk by.
  [[nodiscard]] double prior_weight() const {
    constexpr double kMost = 1000;
    return between > within ? std::clamp(within * usual_size / (between - within), 0.01, kMost)
                            : kMost;
  }

  /// Whether the F ratio is over five deviations above what chance gives.
  [[nodiscard]] bool groups_differ() const {
    return between > 0 && between > within * (1 + 5 * std::sqrt(2 / (count - 1) + 2 / spare));
  }

  double count = 0;
  double spare = 0;  ///< The degrees of freedom within the groups.
  double within = 0;
  double between = 0;
  double usual_size = 1;
};

std::vector<double> distinct_values(const ColumnValues& column, std::span<const Index> rows) {
  std::vector<double> values = sorted_values(column, rows, std::ssize(rows));
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.shrink_to_fit();
  return values;
}

/// Each row's place among the keys, or -1.
std::vector<Index> keys_of_rows(const MeanRows& data, const TargetMeans& means) {
  const ColumnValues& column = values_at(data.encoder, means.source);
  std::vector<Index> places(data.rows.size());
  std::ranges::transform(data.rows, places.begin(),
                         [&](Index row) { return means.find(column[row]); });
  return places;
}

/// Takes a line out of each run of groups, where the runs have equal numbers of groups. Returns the
/// squares that the lines explain.
double remove_lines(std::span<const double> keys, std::span<Sum> groups, Index runs) {
  double explained = 0;
  for (Index run = 0; run < runs; ++run) {
    const Index first = run * std::ssize(keys) / runs;
    const Index end = (run + 1) * std::ssize(keys) / runs;
    Sum x;
    double y = 0;
    for (Index i = first; i < end; ++i) {
      x.add(keys[i], groups[i].weight);
      y += groups[i].sum;
    }
    if (x.weight <= 0) continue;
    const double center = x.sum / x.weight;
    double xx = 0;
    double xy = 0;
    for (Index i = first; i < end; ++i) {
      xx += groups[i].weight * (keys[i] - center) * (keys[i] - center);
      xy += groups[i].sum * (keys[i] - center);
    }
    const double slope = xx > 0 ? xy / xx : 0;
    explained += y * y / x.weight + slope * xy;
    for (Index i = first; i < end; ++i)
      groups[i].sum -= groups[i].weight * (y / x.weight + slope * (keys[i] - center));
  }
  return explained;
}

/// Whether a dense input holds whole numbers whose means its ramps could not follow.
bool acts_as_code(const MeanRows& data, Index source, Index ramps,
                  std::span<const Signal> signals) {
  const ColumnValues& column = values_at(data.encoder, source);
  const auto has_fraction = [&](Index row) { return column[row] - std::floor(column[row]) > 0; };
  if (std::ranges::any_of(data.rows, has_fraction)) return false;
  const TargetMeans means{source, distinct_values(column, data.rows)};
  const Index count = std::ssize(means.keys);
  if (count <= std::max<Index>(2, ramps + 1) || 3 * count > std::ssize(data.rows)) return false;
  const std::vector<Index> keys = keys_of_rows(data, means);
  return std::ranges::any_of(signals, [&](const Signal& signal) {
    std::vector<Sum> groups(count);
    double squares = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const double value = signal.at(data.rows[i]);
      if (keys[i] < 0 || std::isnan(value)) continue;
      groups[keys[i]].add(value, 1);
      squares += value * value;
    }
    squares -= remove_lines(means.keys, groups,
                            std::clamp<Index>(ramps, 1, std::max<Index>(1, count / 3)));
    return Variances(groups, squares).groups_differ();
  });
}

/// Adds the keys that the rows have to those that `means` has, with no weight.
void add_keys(const MeanRows& data, Index width, TargetMeans& means) {
  const TargetMeans earlier = std::exchange(means, {means.source});
  std::ranges::set_union(earlier.keys,
                         distinct_values(values_at(data.encoder, means.source), data.rows),
                         std::back_inserter(means.keys));
  // A category's negative value stands for any that the schema lacks.
  if (means.source >= std::ssize(data.encoder.inputs()))
    std::erase(means.keys, Encoder::kUnknownClass);
  means.means.resize(means.keys.size() * width);
  means.weights.resize(means.keys.size());
  for (Index i = 0; i < std::ssize(earlier.keys); ++i) {
    const Index key = means.find(earlier.keys[i]);
    std::copy_n(&earlier.means[i * width], width, &means.means[key * width]);
    means.weights[key] = earlier.weights[i];
  }
}

}  // namespace

void choose_target_means(const MeanRows& data, ThreadPool& pool, TableEncoding& encoding) {
  const std::vector<Signal> signals = signals_of(data);
  encoding.mean_width = std::ssize(signals);

  const Index dense = std::ssize(encoding.ramps);
  constexpr Index kFewLevels = 10;
  std::vector<char> needs(encoding.values());
  pool.for_each(encoding.values(), [&](Index source) {
    needs[source] = static_cast<char>(
        source < dense ? acts_as_code(data, source, encoding.ramps[source], signals)
                       : encoding.one_hots[source - dense] > kFewLevels);
  });
  for (Index source = 0; source < encoding.values(); ++source) {
    if (needs[source] != 0) encoding.means.push_back({source});
  }
  if (encoding.means.empty()) return;
  for (const Signal& signal : signals) {
    encoding.mean_centers.push_back(signal.scale.center);
    encoding.mean_spreads.push_back(signal.scale.spread);
  }
}

std::vector<std::vector<float>> fit_target_means(const MeanRows& data, bool keeps_earlier,
                                                 ThreadPool& pool, TableEncoding& encoding) {
  const RowFolds& folds = data.folds;
  const Index count = std::ssize(data.rows);
  const Index width = encoding.mean_width;
  const Index fields = encoding.mean_fields();
  if (fields == 0) return {};
  std::vector by_fold(folds.count, std::vector<float>(count * fields + Records::kSlack));
  std::vector<Signal> signals = signals_of(data);
  // Rows that come later must be measured as the first were.
  if (std::ssize(signals) != width) fail("the target means of --init do not suit its targets");
  for (Index i = 0; i < width; ++i)
    signals[i].scaler = Scaler({encoding.mean_centers[i], encoding.mean_spreads[i]});
  pool.for_each(std::ssize(encoding.means), [&](Index column) {
    TargetMeans& means = encoding.means[column];
    add_keys(data, width, means);
    const std::vector<Index> keys = keys_of_rows(data, means);
    const std::vector<float> earlier_weights = means.weights;
    for (Index place = 0; place < width; ++place) {
      std::vector<Sum> totals(means.keys.size());
      std::vector<Sum> parts(means.keys.size() * folds.parts);
      double squares = 0;
      for (Index i = 0; i < count; ++i) {
        const double value = signals[place].at(data.rows[i]);
        if (keys[i] < 0 || std::isnan(value)) continue;
        totals[keys[i]].add(value, data.weights[i]);
        parts[keys[i] * folds.parts + folds.part_of[i]].add(value, data.weights[i]);
        squares += data.weights[i] * value * value;
      }
      const double prior = Variances(totals, squares).prior_weight();
      for (Index key = 0; key < std::ssize(totals); ++key) {
        float& mean = means.means[key * width + place];
        const double earlier = keeps_earlier || totals[key].weight == 0 ? earlier_weights[key] : 0;
        means.weights[key] = static_cast<float>(totals[key].weight + earlier);
        totals[key].add(earlier > 0 ? mean : 0, earlier + prior);
        mean = static_cast<float>(totals[key].sum / totals[key].weight);
      }
      for (Index i = 0; i < count; ++i) {
        for (Index fold = 0; fold < folds.count && keys[i] >= 0; ++fold) {
          Sum rest = totals[keys[i]];
          for (Index part = 0; part < folds.parts; ++part) {
            if (part == folds.part_of[i] || folds.holds_out(fold, part))
              rest.remove(parts[keys[i] * folds.parts + part]);
          }
          by_fold[fold][i * fields + column * width + place] =
              static_cast<float>(rest.sum / rest.weight);
        }
      }
    }
  });
  return by_fold;
}

}  // namespace shoal
