#include "api/report/page_parts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

namespace shoal {

Json plotted(std::span<const double> values) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double value : values) {
    if (std::isfinite(value))
      std::tie(least, most) = std::pair(std::min(least, value), std::max(most, value));
  }
  Json json = Json::array();
  for (const double value : values) {
    // A small movement on a large level needs more digits.
    const double lost =
        most > least ? std::log10(std::max(1.0, std::abs(value) / (most - least))) : 0;
    const auto rounded = std::isfinite(value)
                             ? parse_double(fmt::format("{:.{}g}", value,
                                                        5 + static_cast<int>(std::min(lost, 10.0))))
                             : std::nullopt;
    json.push_back(rounded ? Json(*rounded) : Json());
  }
  return json;
}

Json curves_json(std::span<const Curve> curves, std::string_view name) {
  Json json = Json::array();
  for (const Curve& curve : curves.first(std::min<std::size_t>(curves.size(), 6))) {
    std::array<std::vector<double>, 2> losses;
    for (std::size_t i = 0; i < curve.losses.size(); ++i) losses[i % 2].push_back(curve.losses[i]);
    if (curve.points() == 0) continue;
    json.push_back({{"name", curves.size() > 1 ? fmt::format("{} {}", name, json.size() + 1)
                                               : std::string(name)},
                    {"stride", curve.stride},
                    {"training", plotted(losses[0])},
                    {"validation", plotted(losses[1])}});
  }
  return json;
}

std::string subject_of(const Schema& schema) {
  return fmt::format("{}{}{}", fmt::join(names_of(schema.targets), ", "),
                     schema.by.empty() ? "" : " by ", fmt::join(schema.by, ", "));
}

std::vector<bool> choose_plotted(std::span<const double> ratios, Json& warnings) {
  constexpr std::size_t kWorst = 9000;
  constexpr std::size_t kBest = 1000;
  std::vector<bool> chosen(ratios.size(), true);
  if (ratios.size() <= kWorst + kBest) return chosen;
  std::vector<std::size_t> order(ratios.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t i) { return std::isnan(ratios[i]) ? HUGE_VAL : ratios[i]; });
  for (std::size_t i = kBest; i + kWorst < order.size(); ++i) chosen[order[i]] = false;
  warnings.push_back(fmt::format(
      "Only the worst {} and the best {} nets have plots here; shoal report --id draws any other.",
      kWorst, kBest));
  return chosen;
}

}  // namespace shoal
