#include "api/report/page_parts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

namespace shoal {

Json rounded(double value, int digits) {
  const auto number =
      std::isfinite(value) ? parse_double(fmt::format("{:.{}g}", value, digits)) : std::nullopt;
  if (!number) return {};
  // A whole number is written without its ".0".
  return std::abs(*number) < 1e15 && *number == std::floor(*number)
             ? Json(static_cast<std::int64_t>(*number))
             : Json(*number);
}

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
    // The page shows every whole digit.
    const double digits =
        std::min(15.0, std::max(5 + lost, 1 + std::log10(std::max(1.0, std::abs(value)))));
    json.push_back(rounded(value, static_cast<int>(digits)));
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

std::vector<bool> choose_plotted(std::span<const double> badness, std::span<const double> sizes,
                                 Json& warnings) {
  constexpr std::size_t kWorst = 9000;
  constexpr std::size_t kOthers = 1000;
  std::vector<bool> chosen(badness.size(), true);
  if (badness.size() <= kWorst + kOthers) return chosen;
  std::vector<std::size_t> order(badness.size());
  std::iota(order.begin(), order.end(), 0);
  const auto falling = [](std::span<const double> keys) {
    return [keys](std::size_t i) { return std::isnan(keys[i]) ? HUGE_VAL : -keys[i]; };
  };
  std::ranges::stable_sort(order, {}, falling(badness));
  const auto rest = std::span(order).subspan(kWorst);
  if (sizes.empty()) {
    std::ranges::reverse(rest);
    std::stable_partition(rest.begin(), rest.end(),
                          [&](std::size_t i) { return !std::isnan(badness[i]); });
  } else {
    std::ranges::stable_sort(rest, {}, falling(sizes));
  }
  for (const std::size_t i : rest.subspan(kOthers)) chosen[i] = false;
  warnings.push_back(fmt::format(
      "Only the worst {} and the {} {} have plots here; shoal report --id draws any other.", kWorst,
      sizes.empty() ? "best" : "largest", kOthers));
  return chosen;
}

}  // namespace shoal
