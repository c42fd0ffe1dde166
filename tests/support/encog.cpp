#include "support/encog.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "support/files.h"

namespace shoal::test {
namespace {

double capped_exp(double x) {
  return std::min(std::exp(x), 1e20);
}

double eg_unit(const EgLayer& layer, double x) {
  const std::vector<double>& p = layer.parameters;
  switch (layer.activation) {
    case EgActivation::sigmoid:
      return 1 / (1 + capped_exp(-x));
    case EgActivation::tanh:
      return std::tanh(x);
    case EgActivation::relu:
      return std::max(x, p.at(0));
    case EgActivation::elliott:
      return p.at(0) * x / 2 / (1 + std::abs(p[0] * x)) + 0.5;
    case EgActivation::elliott_symmetric:
      return p.at(0) * x / (1 + std::abs(p[0] * x));
    case EgActivation::log:
      return std::copysign(std::log1p(std::abs(x)), x);
    case EgActivation::sin:
      return std::sin(2 * x);
    case EgActivation::gaussian:
      return std::exp(-6.25 * x * x);
    case EgActivation::softmax:
      return capped_exp(x);
    case EgActivation::steepened_sigmoid:
      return 1 / (1 + std::exp(-4.9 * x));
    case EgActivation::bipolar_steepened_sigmoid:
      return 2 / (1 + std::exp(-4.9 * x)) - 1;
    case EgActivation::clipped_linear:
      return std::clamp(x, -1.0, 1.0);
    case EgActivation::bipolar:
      return x > 0 ? 1 : -1;
    case EgActivation::step:
      return x >= p.at(0) ? p.at(2) : p.at(1);
    case EgActivation::ramp:
      return x < p.at(1) ? p.at(3) : x > p[0] ? p.at(2) : x * (p[0] - p[1]) / (p[2] - p.at(3));
    case EgActivation::smooth_relu:
      return std::log1p(std::exp(x));
    default:
      return x;
  }
}

void eg_activate(const EgLayer& layer, std::vector<double>& values) {
  for (double& value : values) value = eg_unit(layer, value);
  if (layer.activation == EgActivation::competitive) {
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return values[i]; });
    for (auto i = static_cast<std::size_t>(layer.parameters.at(0)); i < order.size(); ++i) {
      values[order[i]] = 0;
    }
  } else if (layer.activation != EgActivation::softmax) {
    return;
  }
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  const bool even = layer.activation == EgActivation::softmax && !(sum >= 1e-13);
  for (double& value : values) value = even ? 1.0 / values.size() : value / sum;
}

}  // namespace

std::string encog_fixture(std::string_view name) {
  return shared_file("encog/fixtures/" + std::string(name));
}

std::vector<std::string> network_fixtures() {
  std::vector<std::string> names;
  if (encog_fixture().empty()) return names;
  for (const auto& entry : std::filesystem::directory_iterator(encog_fixture())) {
    const std::string name = entry.path().stem().string();
    if (entry.path().extension() == ".eg" && !encog_fixture(name + ".out.csv").empty())
      names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::vector<double>> read_numbers(const std::string& path) {
  std::string text = read_file(path);
  std::erase(text, '\r');
  const std::vector<std::string> lines = split(text, '\n');
  std::vector<std::vector<double>> rows;
  for (std::size_t i = 1; i < lines.size() && !lines[i].empty(); ++i) {
    rows.emplace_back();
    for (const std::string& cell : split(lines[i], ',')) {
      rows.back().push_back(parse_double(cell).value_or(NAN));
    }
  }
  return rows;
}

std::string egb_bytes(Index inputs, Index ideals, const std::vector<double>& values) {
  std::vector<double> all{static_cast<double>(inputs), static_cast<double>(ideals)};
  all.insert(all.end(), values.begin(), values.end());
  return "ENCOG-00" + std::string(reinterpret_cast<const char*>(all.data()), 8 * all.size());
}

std::vector<double> eg_step(EgNetwork& network, const std::vector<double>& inputs,
                            std::vector<std::vector<double>>* met) {
  std::vector<EgLayer>& layers = network.layers;
  std::vector<double> all;
  std::vector<Index> starts(layers.size() + 1);
  for (std::size_t l = layers.size(); l-- > 0;) {
    starts[l] = std::ssize(all);
    all.resize(all.size() + layers[l].units, NAN);
    if (layers[l].has_bias) all.push_back(layers[l].bias);
    all.insert(all.end(), layers[l].context.begin(), layers[l].context.end());
  }
  const auto part = [&](Index first, Index count) {
    return std::vector(all.begin() + first, all.begin() + first + count);
  };
  const auto context = [&](std::size_t l) {
    return part(starts[l] + layers[l].first_context(), layers[l].contexts());
  };
  std::ranges::copy(inputs, all.begin() + starts[0]);
  for (std::size_t l = 0; l < layers.size(); ++l) {
    if (met != nullptr) met->push_back(context(l));
    if (l + 1 < layers.size()) {
      const EgLayer& next = layers[l + 1];
      const Index feeds = layers[l].feeds();
      std::vector<double> sums(next.units);
      for (Index to = 0; to < next.units; ++to) {
        for (Index from = 0; from < feeds; ++from)
          sums[to] += next.weights.at(to * feeds + from) * all.at(starts[l] + from);
      }
      eg_activate(next, sums);
      std::ranges::copy(sums, all.begin() + starts[l + 1]);
    }
    std::ranges::copy(part(starts[l + 1], layers[l].fills.count),
                      all.begin() + layers[l].fills.first);
  }
  for (std::size_t l = 0; l < layers.size(); ++l) layers[l].context = context(l);
  return part(0, layers.back().units);
}

std::vector<double> eg_outputs(EgNetwork network, const std::vector<double>& inputs) {
  return eg_step(network, inputs);
}

}  // namespace shoal::test
