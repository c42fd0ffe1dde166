#include "api/apply/influence_tally.h"

#include <algorithm>
#include <cmath>

namespace shoal {

void InfluenceTally::add(double value, double part) {
  if (std::isnan(part)) return;
  sizes_.add({std::abs(part), 1});
  if (!std::isnan(value)) by_value_[value].add({part, 1});
}

void InfluenceTally::add(std::string_view label, double part) {
  add(NAN, part);
  if (!std::isnan(part)) by_label_[std::string(label)].add({part, 1});
}

void InfluenceTally::add(const InfluenceTally& other) {
  sizes_.add(other.sizes_);
  for (const auto& [value, own] : other.by_value_) by_value_[value].add(own);
  for (const auto& [label, own] : other.by_label_) by_label_[label].add(own);
}

Influence InfluenceTally::summary(std::string name) && {
  constexpr Index kMostPoints = 20;
  Influence influence{std::move(name), sizes_.sum / std::max(1.0, sizes_.count)};
  std::vector<std::pair<std::string, Sum>> labels(by_label_.begin(), by_label_.end());
  std::ranges::stable_sort(labels, std::greater(),
                           [](const auto& own) { return std::abs(own.second.sum); });
  labels.resize(std::min<Index>(kMostPoints, std::ssize(labels)));
  for (auto& [label, own] : labels) {
    influence.labels.push_back(std::move(label));
    influence.effects.push_back(own.sum / own.count);
  }

  // A value that most rows have must not take up the ranges of the others.
  const double most = std::max(1.0, sizes_.count / kMostPoints);
  double total = 0;
  for (const auto& [value, own] : by_value_) total += std::min(own.count, most);
  const double least = std::ssize(by_value_) <= kMostPoints ? 0 : total / kMostPoints;
  Sum values;
  Sum parts;
  for (auto next = by_value_.begin(); next != by_value_.end();) {
    const auto [value, own] = *next++;
    values.add({value * own.count, own.count});
    parts.add(own);
    if (parts.count < least && next != by_value_.end() && next->second.count < most) continue;
    influence.values.push_back(values.sum / values.count);
    influence.effects.push_back(parts.sum / parts.count);
    values = parts = {};
  }
  return influence;
}

}  // namespace shoal
