#include "data/series/windows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/table/table_rows.h"

namespace shoal {

Windows::Windows(WindowEncoder encoder, const Head& head, bool favour_recent,
                 const std::vector<ScaledSeries>* all_series)
    : encoder_(std::move(encoder)),
      gain_power_(head.loss == Loss::mse       ? 2
                  : head.loss == Loss::tweedie ? 2 - head.tweedie_power
                                               : 1),
      favour_recent_(favour_recent),
      all_series_(all_series) {}

std::string Windows::bytes() const {
  std::string all = pack(encoder_, gain_power_, favour_recent_);
  for (const Segment& own : segments_) {
    all += pack(Index{own.scaled - all_series_->data()}, own.origins.first, own.origins.count,
                own.origins.stride, own.end);
  }
  return all;
}

Windows Windows::read(Archive& archive, const std::vector<ScaledSeries>& all_series) {
  Windows windows({}, {}, false, &all_series);
  archive(windows.encoder_, windows.gain_power_, windows.favour_recent_);
  while (!archive.is_read()) {
    Index series = 0;
    Origins origins;
    Index end = 0;
    archive(series, origins.first, origins.count, origins.stride, end);
    windows.add(all_series.at(series), origins, end);
  }
  return windows;
}

void Windows::add(const ScaledSeries& scaled, Origins origins, Index end) {
  if (origins.count <= 0) return;
  const double total = scaled.weights.empty() ? 0
                                              : std::accumulate(scaled.weights.begin(),
                                                                scaled.weights.begin() + end, 0.0);
  segments_.push_back({&scaled, origins, end,
                       total > 1e-30 ? static_cast<float>(static_cast<double>(end) / total) : 1,
                       step_count_});
  ends_.push_back(size() + origins.count);
  if (encoder_.spec().reach == Reach::row) return;
  const Index last = origins[origins.count - 1];
  steps_.resize((step_count_ + last) * encoder_.step_inputs() + kVectorPad);
  for (Index origin = 1; origin <= last; ++origin)
    encoder_.frame_step(scaled, origin, &steps_[step_count_++ * encoder_.step_inputs()]);
}

std::pair<const Windows::Segment&, Index> Windows::locate(Index row) const {
  const Index which = std::ranges::upper_bound(ends_, row) - ends_.begin();
  return {segments_[which], row - (ends_[which] - segments_[which].origins.count)};
}

History Windows::history(Index row) const {
  const auto [segment, place] = locate(row);
  return {segment.first_step, segment.first_step + segment.origins[place] - 1};
}

std::pair<const Windows::Segment*, Index> Windows::draw(Index row) const {
  auto [segment, place] = locate(row);
  if (favour_recent_ && encoder_.spec().reach != Reach::series)
    place = static_cast<Index>(
        std::sqrt((static_cast<double>(place) + 0.5) * static_cast<double>(segment.origins.count)));
  const Index origin = segment.origins[place];
  const Index known = std::min(encoder_.spec().lags, origin);
  if (known > 0) prefetch_record(&segment.scaled->values[origin - known], known);
  if (const Index seen = std::min(segment.end - origin, encoder_.horizon()); seen > 0)
    prefetch_record(&segment.scaled->truths[origin], seen);
  return {&segment, place};
}

void Windows::write(const Segment& segment, Index place, float* record) const {
  const auto& [scaled, origins, end, unit_weight, first_step] = segment;
  const bool in_order = encoder_.spec().reach == Reach::series;
  const Index origin = origins[place];

  const float gain = encoder_.frame(*scaled, origin, record);
  float* targets = record + encoder_.inputs();
  const Index seen = std::clamp<Index>(end - origin, 0, encoder_.horizon());
  const float* truths = scaled->truths.data() + origin;
  const float per_gain = 1 / gain;
  for (Index h = 0; h < seen; ++h) targets[h] = (truths[h] - targets[h]) * per_gain;
  std::fill(targets + seen, targets + encoder_.horizon(), NAN);
  float weight = gain_power_ == 1 ? gain : std::pow(gain, gain_power_);
  if (!scaled->weights.empty() && seen > 0) {
    const float* weights = scaled->weights.data() + origin;
    weight *=
        unit_weight * std::accumulate(weights, weights + seen, 0.0F) / static_cast<float>(seen);
  }
  if (favour_recent_ && in_order)
    weight *= static_cast<float>(2 * place + 1) / static_cast<float>(origins.count);
  targets[encoder_.horizon()] = weight;
}

void Windows::fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  // A vector's worth of records stays in the first cache until it is turned into the tile.
  static constexpr auto kInOrder = [] {
    std::array<Index, kVectorPad> order{};
    std::iota(order.begin(), order.end(), 0);
    return order;
  }();
  const Index fields = encoder_.inputs() + encoder_.horizon() + 1;
  thread_local std::vector<float> scratch;
  if (const Index needed = kVectorPad * fields + Records::kSlack; std::ssize(scratch) < needed)
    scratch.resize(needed);
  float* const records = scratch.data();
  for (Index first = 0; first < std::ssize(rows); first += kVectorPad) {
    const Index count = std::min(kVectorPad, std::ssize(rows) - first);
    std::array<std::pair<const Segment*, Index>, kVectorPad> drawn;
    for (Index i = 0; i < count; ++i) drawn[i] = draw(rows[first + i]);
    for (Index i = 0; i < count; ++i) write(*drawn[i].first, drawn[i].second, &records[i * fields]);
    ops.gather({records, fields, fields}, std::span(kInOrder).first(count),
               {tile.data + first, tile.stride});
  }
}

std::vector<bool> Windows::live_inputs() const {
  std::vector<bool> live;
  for (const Segment& segment : segments_) encoder_.mark_live(*segment.scaled, segment.end, live);
  return live;
}

}  // namespace shoal
