#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/append.h"
#include "base/fail.h"
#include "io/encog/eg_file.h"

namespace shoal {
namespace {

/// The shortest that gives `value` back. Java misreads most exponents, so there is none.
std::string plain_decimal(double value, std::string_view what) {
  if (!std::isfinite(value)) fail("an EG file cannot hold {} in '{}'", value, what);
  std::array<char, 400> text;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr};
}

/// The network as Encog flattens it, output layer first.
struct EgLists {
  std::vector<Index> counts, units, contexts, starts, weight_starts, copy_offsets, copy_sizes;
  std::vector<double> output, weights, biases;
  Index begin_training = 0;
  Index end_training = 0;

  explicit EgLists(const std::vector<EgLayer>& layers) {
    if (layers.size() < 2) fail("an EG network needs an input and an output layer");
    for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
      const Index l = std::ssize(counts);
      counts.push_back(layer->feeds());
      units.push_back(layer->units);
      contexts.push_back(layer->contexts());
      copy_offsets.push_back(layer->fills.first);
      copy_sizes.push_back(layer->fills.count);
      starts.push_back(std::ssize(output));
      weight_starts.push_back(std::ssize(weights));
      output.resize(output.size() + layer->units);
      if (layer->has_bias) output.push_back(layer->bias);
      append(output, layer->context);
      biases.push_back(layer->has_bias ? layer->bias_after_reset : 0);
      if (layer + 1 == layers.rend()) break;

      if (const Index needed = layer->units * layer[1].feeds();
          std::ssize(layer->weights) != needed) {
        fail("a layer of an EG network has {} weights but needs {}", layer->weights.size(), needed);
      }
      append(weights, layer->weights);
      if (!layer->trains) continue;
      if (end_training == 0) begin_training = end_training = l;
      if (end_training++ != l) fail("an EG file cannot freeze a layer between two that train");
    }
  }
};

class EgWriter {
 public:
  std::string run(const EgNetwork& network) {
    const EgLists lists(network.layers);
    // The last field is a time, fixed so that one job always writes the same bytes.
    text_ = "encog,BasicNetwork,c++,3.0,1,0\n[BASIC]\n[BASIC:PARAMS]\n";
    properties(network);
    text_ += "[BASIC:NETWORK]\n";
    line("beginTraining", lists.begin_training);
    reals("connectionLimit", {network.connection_limit});
    integers("contextTargetOffset", lists.copy_offsets);
    integers("contextTargetSize", lists.copy_sizes);
    line("endTraining", lists.end_training);
    line("hasContext", network.is_recurrent() ? 't' : 'f');
    line("inputCount", lists.units.back());
    integers("layerCounts", lists.counts);
    integers("layerFeedCounts", lists.units);
    integers("layerContextCount", lists.contexts);
    integers("layerIndex", lists.starts);
    reals("output", lists.output);
    line("outputCount", lists.units.front());
    integers("weightIndex", lists.weight_starts);
    reals("weights", lists.weights);
    reals("biasActivation", lists.biases);
    text_ += "[BASIC:ACTIVATION]\n";
    std::for_each(network.layers.rbegin(), network.layers.rend(),
                  [&](const EgLayer& layer) { activation(layer); });
    return std::move(text_);
  }

 private:
  void line(std::string_view key, const auto& value) {
    text_ += fmt::format("{}={}\n", key, value);
  }

  void integers(std::string_view key, const std::vector<Index>& values) {
    text_ += fmt::format("{}={}\n", key, fmt::join(values, ","));
  }

  void reals(std::string_view key, const std::vector<double>& values) {
    constexpr std::size_t kLine = 2048;
    const bool block = values.size() >= kLine;
    text_ += fmt::format("{}=", key);
    if (block) text_ += fmt::format("##{}\n##double#{}", blocks_++, values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      text_ += i % kLine > 0 ? "," : block ? "\n   " : "";
      text_ += plain_decimal(values[i], key);
    }
    text_ += block ? "\n##end\n" : "\n";
  }

  void properties(const EgNetwork& network) {
    const bool limited = network.connection_limit != 0;
    for (const auto& [key, value] : network.properties) {
      if (key.find_first_of("=\r\n") != std::string::npos || key.starts_with('[') ||
          key.starts_with("//") || value.find_first_of("\r\n") != std::string::npos) {
        fail("an EG file, which has no escapes, cannot hold the property {}", quote(key));
      }
      if (!limited || key != kEgLimitProperty) line(key, value);
    }
    if (limited) line(kEgLimitProperty, plain_decimal(network.connection_limit, kEgLimitProperty));
  }

  /// By its short name: Java's long one stops Encog for .NET and C.
  void activation(const EgLayer& layer) {
    const std::string_view name = kEgActivations[layer.activation];
    text_ += fmt::format("\"Activation{}\"", name);
    for (const double parameter : eg_parameters(layer.activation, layer.parameters)) {
      text_ += ',' + plain_decimal(parameter, name);
    }
    text_ += '\n';
  }

  std::string text_;
  int blocks_ = 0;
};

}  // namespace

std::string format_eg(const EgNetwork& network) {
  return EgWriter().run(network);
}

}  // namespace shoal
