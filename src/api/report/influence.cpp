#include "api/report/influence.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/page_parts.h"

namespace shoal {

Json influences_json(std::span<const Influences> all) {
  Json json = Json::array();
  for (Influences own : all) {
    if (own.inputs.empty()) continue;
    std::ranges::stable_sort(own.inputs, std::greater(), [](const Influence& input) {
      return std::isnan(input.size) ? 0 : input.size;
    });
    Json inputs = Json::array();
    for (const Influence& input : own.inputs) {
      inputs.push_back({{"name", input.name},
                        {"size", input.size},
                        {"values", plotted(input.values)},
                        {"labels", input.labels},
                        {"effects", plotted(input.effects)}});
    }
    json.push_back({{"target", own.target}, {"unit", own.unit}, {"inputs", std::move(inputs)}});
  }
  return json;
}

}  // namespace shoal
