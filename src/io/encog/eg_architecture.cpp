#include <algorithm>
#include <cmath>
#include <limits>

#include "base/limits.h"
#include "io/encog/eg_file.h"

namespace shoal {

EgNetwork parse_eg_architecture(std::string_view text, Index inputs, Index ideals) {
  constexpr double kMostWeights = std::numeric_limits<int>::max();
  const auto refuse = [&](const std::string& problem) {
    fail_usage(
        "the architecture {} {}; write it in quotes, as in \"2:B->SIGMOID->4:B->SIGMOID->1\"",
        quote(text), problem);
  };
  EgNetwork network;
  EgActivation activation = EgActivation::linear;
  int marks = 0;
  double weights = 0;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find("->", start), text.size());
    const std::string_view item = text.substr(start, end - start);
    start = end + 2;
    const auto& names = kEgActivations.spellings;
    if (const auto* name = std::ranges::find(names, fold(item), fold); name != names.end()) {
      activation = static_cast<EgActivation>(name - names.begin());
      continue;
    }

    const std::vector<std::string> parts = split(item, ':');
    const bool has_bias = parts.size() == 2 && fold(parts[1]) == "b";
    double units = parse_double(parts[0]).value_or(0);
    if (parts[0] == "?") {
      if (++marks > 2) refuse("has more than two '?'");
      units = static_cast<double>(marks == 1 ? inputs : ideals);
      if (units < 1)
        refuse(fmt::format("needs /{}:COUNT for a '?'", marks == 1 ? "input" : "ideal"));
    }
    if (units < 1 || units != std::floor(units) || (parts.size() > 1 && !has_bias)) {
      refuse(fmt::format(
          "has {}, which is not a COUNT, COUNT:B or activation such as LINEAR, SIGMOID or TANH",
          quote(item)));
    }
    if (!network.layers.empty())
      weights += units * static_cast<double>(network.layers.back().feeds());
    if (std::max(units, weights) > kMostWeights) refuse("has more weights than Encog can count");
    if (std::ssize(network.layers) == kMostHiddenLayers + 2)
      refuse(fmt::format("is beyond the limit of {} hidden layers", kMostHiddenLayers));
    const double bias = has_bias ? 1 : 0;
    network.layers.push_back(
        {static_cast<Index>(units), activation, eg_parameters(activation), has_bias, bias, bias});
  }
  if (network.layers.size() < 2) refuse("needs at least an input and an output layer");
  return network;
}

}  // namespace shoal
