#include "data/table/table_encoding.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/append.h"
#include "data/table/sampling.h"

namespace shoal {
namespace {

/// Up to `ramps` + 1 of the sorted values, with about as many values between each two. One that
/// many rows have counts for little more than one that few have, or it would take up most ramps.
std::vector<float> choose_edges(std::span<const float> sorted, Index ramps) {
  std::vector<float> values;
  std::vector<double> counts;
  for (const float value : sorted) {
    constexpr float kRounding = 1e-6F;  // Such as a sine has.
    if (values.empty() || value - values.back() > kRounding) {
      values.push_back(value);
      counts.push_back(0);
    }
    ++counts.back();
  }
  if (values.size() <= 2 || ramps < 2) return {};
  if (std::ssize(values) <= ramps + 1) return values;
  double step = static_cast<double>(sorted.size()) / static_cast<double>(ramps);
  for (int round = 0; round < 8; ++round) {
    for (double& count : counts) count = std::min(count, step);
    step = std::reduce(counts.begin(), counts.end()) / static_cast<double>(ramps);
  }
  // Half of each value's rows lie below it.
  std::vector<double> ranks(values.size());
  for (std::size_t i = 1; i < ranks.size(); ++i)
    ranks[i] = ranks[i - 1] + (counts[i - 1] + counts[i]) / 2;
  std::vector<float> edges{values.front()};
  Index place = 0;
  for (Index edge = 1; edge < ramps; ++edge) {
    const double wanted = ranks.back() * static_cast<double>(edge) / static_cast<double>(ramps);
    const Index last = std::ssize(values) - 1 - (ramps - edge);
    ++place;
    while (place < last && ranks[place + 1] - wanted < wanted - ranks[place]) ++place;
    edges.push_back(values[place]);
  }
  edges.push_back(values.back());
  return edges;
}

std::vector<Index> commonest_levels(std::span<const double> sorted, Index most) {
  std::vector<std::pair<Index, Index>> counts;
  for (const double level : sorted) {
    if (level < 0) continue;
    if (counts.empty() || static_cast<double>(counts.back().second) != level)
      counts.emplace_back(0, static_cast<Index>(level));
    --counts.back().first;
  }
  std::ranges::sort(counts);
  std::vector<Index> levels;
  // Beyond the first few, a value must have enough rows to learn more than its mean from.
  constexpr Index kAlways = 32;
  constexpr Index kLeastRows = 10;
  for (Index i = 0; i < std::min<Index>(most, std::ssize(counts)) &&
                    (i < kAlways || -counts[i].first >= kLeastRows);
       ++i)
    levels.push_back(counts[i].second);
  std::ranges::sort(levels);
  return levels;
}

float ramp_position(std::span<const float> edges, float reach, float value) {
  const Index ramps = std::ssize(edges) - 1;
  Index bin = 0;
  for (Index i = 1; i < ramps; ++i) bin += edges[i] <= value ? 1 : 0;
  const float share = (value - edges[bin]) / (edges[bin + 1] - edges[bin]);
  return static_cast<float>(bin) + std::clamp(share, -reach, 1 + reach);
}

/// The place of `value` in `sorted`, or -1.
template <class Values>
Index place_among(const Values& sorted, double value) {
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), value);
  return found != sorted.end() && static_cast<double>(*found) == value ? found - sorted.begin()
                                                                       : -1;
}

}  // namespace

Index TargetMeans::find(double value) const {
  return place_among(keys, value);
}

Bins TableEncoding::bins(bool with_ramps) const {
  Bins all{.dense = std::ssize(ramps) + mean_fields()};
  const auto has_inputs = [](Index count) { return count > 0; };
  std::ranges::copy_if(one_hots, std::back_inserter(all.columns), has_inputs);
  all.one_hot_columns = std::ssize(all.columns);
  if (with_ramps) std::ranges::copy_if(ramps, std::back_inserter(all.columns), has_inputs);
  return all;
}

std::vector<Index> TableEncoding::sources() const {
  const Index dense = std::ssize(ramps);
  std::vector<Index> all(dense);
  std::iota(all.begin(), all.end(), 0);
  for (const TargetMeans& own : means) all.insert(all.end(), mean_width, own.source);
  for (Index i = 0; i < std::ssize(one_hots); ++i) all.insert(all.end(), one_hots[i], dense + i);
  for (Index i = 0; i < dense; ++i) all.insert(all.end(), ramps[i], i);
  return all;
}

void TableEncoding::widen(const TableEncoding& fresh) {
  constexpr Index kMostRamps = 128;
  std::vector<float> all;
  std::span<const float> own = edges;
  std::span<const float> others = fresh.edges;
  for (std::size_t i = 0; i < ramps.size(); ++i) {
    const auto take = [](std::span<const float>& from, Index count) {
      return std::exchange(from, from.subspan(count > 0 ? count + 1 : 0))
          .first(count > 0 ? count + 1 : 0);
    };
    const std::span<const float> had = take(own, ramps[i]);
    const std::span<const float> offered = take(others, fresh.ramps[i]);
    if (had.empty()) continue;
    std::span below(offered.begin(), std::ranges::lower_bound(offered, had.front()));
    std::span above(std::ranges::upper_bound(offered, had.back()), offered.end());
    // One edge alone is just a new extreme.
    if (below.size() < 2 || ramps[i] > kMostRamps) below = {};
    if (above.size() < 2 || ramps[i] > kMostRamps) above = {};
    append(all, below);
    append(all, had);
    append(all, above);
    ramps[i] += std::ssize(below) + std::ssize(above);
  }
  edges = std::move(all);
}

std::vector<Index> TableEncoding::places_in(const TableEncoding& wider) const {
  std::vector<Index> places(bins(false).inputs());
  std::iota(places.begin(), places.end(), 0);
  Index first = std::ssize(places);
  auto own = edges.begin();
  auto others = wider.edges.begin();
  for (std::size_t i = 0; i < ramps.size(); ++i) {
    if (ramps[i] == 0) continue;
    const Index below = std::lower_bound(others, others + wider.ramps[i], *own) - others;
    for (Index ramp = 0; ramp < ramps[i]; ++ramp) places.push_back(first + below + ramp);
    first += wider.ramps[i];
    own += ramps[i] + 1;
    others += wider.ramps[i] + 1;
  }
  return places;
}

bool TableEncoding::suits(const Schema& schema) const {
  const auto rises = [](const auto& values) {
    return std::ranges::adjacent_find(values, [](auto a, auto b) { return !(a < b); }) ==
           values.end();
  };
  // Cuts runs from `all`, each of a count and `extra` more, which must use it up.
  const auto is_cut = [&](auto all, std::span<const Index> counts, Index extra) {
    for (const Index count : counts) {
      if (count == 0) continue;
      if (count < 0 || count > std::ssize(all) - extra || !rises(all.first(count + extra)))
        return false;
      all = all.subspan(count + extra);
    }
    return all.empty();
  };
  const auto is_whole = [&](const TargetMeans& own) {
    return own.source >= 0 && own.source < values() && rises(own.keys) && !own.keys.empty() &&
           own.weights.size() == own.keys.size() &&
           std::ssize(own.means) == std::ssize(own.keys) * mean_width;
  };
  return std::ssize(ramps) == schema.dense_inputs() &&
         std::ssize(one_hots) ==
             std::ranges::count(schema.features, FeatureKind::category, &Feature::kind) &&
         is_cut(std::span(edges), ramps, 1) && is_cut(std::span(levels), one_hots, 0) &&
         std::ssize(reaches) == std::ssize(ramps) - std::ranges::count(ramps, 0) &&
         std::ranges::all_of(reaches, [](float reach) { return reach >= 0; }) &&
         std::ranges::all_of(edges,
                             [](float edge) { return std::abs(edge) <= Scaler::kFarthest; }) &&
         mean_width >= 0 && mean_width <= schema.answers() &&
         std::ranges::all_of(means, is_whole) && mean_centers.size() == mean_spreads.size() &&
         std::ssize(mean_centers) == (means.empty() ? 0 : mean_width);
}

void TableEncoding::encode(const Scaling& scaling, std::span<const double> values,
                           float* record) const {
  const Index dense = std::ssize(ramps);
  float* out = record + dense;
  for (const TargetMeans& own : means) {
    const Index key = own.find(values[own.source]);
    out = key < 0 ? std::fill_n(out, mean_width, 0.0F)
                  : std::copy_n(&own.means[key * mean_width], mean_width, out);
  }
  std::span<const Index> next_levels = levels;
  for (Index i = 0; i < std::ssize(one_hots); next_levels = next_levels.subspan(one_hots[i++])) {
    if (one_hots[i] > 0)
      *out++ = static_cast<float>(place_among(next_levels.first(one_hots[i]), values[dense + i]));
  }
  std::span<const float> next_edges = edges;
  auto reach = reaches.begin();
  for (Index i = 0; i < dense; ++i) {
    const float scaled = Scaler(scaling.inputs[i])(scaling.input_bounds[i].clamp(values[i]), 0);
    record[i] = compressed(scaled);
    if (ramps[i] == 0) continue;
    *out++ = ramp_position(next_edges.first(ramps[i] + 1), *reach++, scaled);
    next_edges = next_edges.subspan(ramps[i] + 1);
  }
}

void TableEncoding::encode(const Encoder& encoder, const Scaling& scaling,
                           std::span<const Index> rows, float* records) const {
  const Index fields = bins().fields();
  const Index width = values();
  constexpr Index kBlockRows = 32;
  std::vector<double> block(kBlockRows * width);
  while (!rows.empty()) {
    const Index count = std::min<Index>(kBlockRows, std::ssize(rows));
    for (Index source = 0; source < width; ++source) {
      values_at(encoder, source).with_reader([&](const auto& read) {
        for (Index i = 0; i < count; ++i) block[i * width + source] = read(rows[i]);
      });
    }
    for (Index i = 0; i < count; ++i, records += fields)
      encode(scaling, std::span(block).subspan(i * width, width), records);
    rows = rows.subspan(count);
  }
}

TableEncoding choose_encoding(const Encoder& encoder, std::span<const Index> rows,
                              const Scaling& scaling, Index most_ramps, Index most_one_hots,
                              ThreadPool& pool) {
  constexpr Index kMostRows = Index{1} << 16;
  const Index dense = std::ssize(encoder.inputs());
  std::vector<std::vector<float>> edges(dense);
  pool.for_each(dense, [&](Index i) {
    const Scaler scaler(scaling.inputs[i]);
    std::vector<float> scaled;
    for (const double value : sorted_values(encoder.inputs()[i], rows, kMostRows))
      scaled.push_back(scaler(scaling.input_bounds[i].clamp(value), 0));
    edges[i] = choose_edges(scaled, most_ramps);
  });
  TableEncoding encoding;
  for (const FeatureStep& step : encoder.preprocessing().steps()) {
    if (step.replaces_value() || step.kind == FeatureStep::Kind::one_hot) continue;
    const std::vector<float>& own = edges[step.first_input];
    encoding.ramps.push_back(std::max<Index>(0, std::ssize(own) - 1));
    append(encoding.edges, own);
    // All later rows lie beyond a date's range, and its last slope says little of them.
    const bool is_date = encoder.schema().features[step.feature].kind == FeatureKind::date;
    if (!own.empty()) encoding.reaches.push_back(is_date ? 0 : TableEncoding::kRampReach);
  }
  for (const ColumnValues& category : encoder.categories()) {
    const auto levels = commonest_levels(sorted_values(category, rows, kMostRows), most_one_hots);
    encoding.one_hots.push_back(std::ssize(levels));
    append(encoding.levels, levels);
  }
  return encoding;
}

}  // namespace shoal
