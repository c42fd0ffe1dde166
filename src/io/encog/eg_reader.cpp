#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/file.h"
#include "base/limits.h"
#include "io/encog/eg_file.h"
#include "io/encog/eg_sections.h"

namespace shoal {
namespace {

bool is_connection_limit(double value) {
  return std::abs(value - kEgConnectionLimit) < 1e-13;
}

/// Works in the file's order, output layer first. It sizes nothing by a count that the file only
/// claims.
class EgReader {
 public:
  EgReader(EgSections sections, const std::string& source)
      : sections_(std::move(sections)), source_(source) {}

  EgNetwork run() {
    if (!sections_.last_ended && !sections_.last.text.ends_with('"')) refuse_last_line();
    read_units();
    read_values();
    read_context_copies();
    read_weights();
    read_trained_range();
    read_activations();
    std::ranges::reverse(layers_);
    EgNetwork network{std::move(layers_), std::move(sections_.properties)};
    read_limit(network);
    return network;
  }

 private:
  [[noreturn]] void refuse_last_line() const {
    fail("{} is cut off within line {}, which has no line break; save or copy it again", source_,
         sections_.last.number);
  }

  [[noreturn]] void refuse(std::string_view key, const std::string& problem) const {
    fail("{}, line {}: '{}' {}; the file is damaged, so save the network again", source_,
         value_of(key).line, key, problem);
  }

  [[nodiscard]] const EgValue& value_of(std::string_view key) const {
    const auto place = sections_.keys.find(key);
    if (place != sections_.keys.end()) return place->second;
    fail("{} has no key '{}' in [BASIC:NETWORK] up to its end on line {}; it is cut off or damaged",
         source_, key, sections_.last.number);
  }

  /// `because` is the key that implies `count`.
  [[nodiscard]] const EgValue& value_of(std::string_view key, Index count,
                                        std::string_view because = "layerCounts") const {
    const EgValue& value = value_of(key);
    if (value.count == count) return value;
    refuse(key,
           fmt::format("has {}, but {} needs {}", count_of(value.count, "value"), because, count));
  }

  [[nodiscard]] double real(std::string_view key, const EgLine& item) const {
    if (const auto value = parse_double(item.text)) return *value;
    fail("{}, line {}: '{}' holds {}, which is not a finite number; {}", source_, item.number, key,
         quote(item.text), "if training diverged, save an earlier or a new network");
  }

  [[nodiscard]] std::vector<Index> integers(std::string_view key, Index count) const {
    std::vector<Index> all;
    value_of(key, count, count == 1 ? "it" : "layerCounts").for_each([&](const EgLine& item) {
      const double value = parse_double(item.text).value_or(-1);
      // Encog's own limit, under which the product of two cannot overflow.
      if (value < 0 || value > std::numeric_limits<int>::max() || value != std::floor(value)) {
        refuse(key, fmt::format("holds {}, which is not a count", quote(item.text)));
      }
      all.push_back(static_cast<Index>(value));
    });
    return all;
  }

  [[nodiscard]] Index integer(std::string_view key) const { return integers(key, 1)[0]; }

  void expect(std::string_view key, Index found, Index implied) const {
    if (found == implied) return;
    refuse(key, fmt::format("has {} where the layers' sizes imply {}", found, implied));
  }

  void read_units() {
    const Index depth = value_of("layerCounts").count;
    if (depth < 2) refuse("layerCounts", "needs at least an input and an output layer");
    if (depth - 2 > kMostHiddenLayers) {
      fail("{} has {} hidden layers, beyond the limit of {}", source_, depth - 2,
           kMostHiddenLayers);
    }
    counts_ = integers("layerCounts", depth);
    const std::vector<Index> units = integers("layerFeedCounts", depth);
    const std::vector<Index> contexts = integers("layerContextCount", depth);
    layers_.resize(depth);
    for (Index l = 0; l < depth; ++l) {
      if (units[l] == 0) refuse("layerFeedCounts", "has a layer without units");
      const Index biases = counts_[l] - units[l] - contexts[l];
      if (biases != 0 && biases != 1) {
        refuse("layerCounts", fmt::format("has {} for a layer of {} in 'layerFeedCounts', {} in "
                                          "'layerContextCount' and at most one bias unit",
                                          counts_[l], count_of(units[l], "unit"), contexts[l]));
      }
      layers_[l].units = units[l];
      layers_[l].has_bias = biases == 1;
    }
    expect("inputCount", integer("inputCount"), units.back());
    expect("outputCount", integer("outputCount"), units.front());
  }

  void read_values() {
    starts_ = integers("layerIndex", std::ssize(layers_));
    Index total = 0;
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      expect("layerIndex", starts_[l], total);
      total += counts_[l];
    }
    starts_.push_back(total);
    std::size_t l = 0;
    Index position = 0;
    value_of("output", total).for_each([&](const EgLine& item) {
      if (position == starts_[l + 1]) ++l;
      EgLayer& layer = layers_[l];
      const Index unit = position++ - starts_[l];
      // Ordinary units hold what the last row left behind, which may be anything.
      if (unit < layer.units) return;
      (unit < layer.first_context() ? layer.bias : layer.context.emplace_back()) =
          real("output", item);
    });
    auto layer = layers_.begin();
    value_of("biasActivation", std::ssize(layers_)).for_each([&](const EgLine& item) {
      const double value = real("biasActivation", item);
      if (layer->has_bias) layer->bias_after_reset = value;
      ++layer;
    });
  }

  void read_context_copies() {
    const Index depth = std::ssize(layers_);
    const std::vector<Index> sizes = integers("contextTargetSize", depth);
    const std::vector<Index> offsets = integers("contextTargetOffset", depth);
    (void)value_of("hasContext");
    for (Index l = 0; l < depth; ++l) {
      if (sizes[l] == 0) continue;
      const Index to = std::ranges::upper_bound(starts_, offsets[l]) - starts_.begin() - 1;
      if (to == depth || offsets[l] < starts_[to] + layers_[to].first_context() ||
          offsets[l] + sizes[l] > starts_[to + 1]) {
        refuse("contextTargetSize",
               fmt::format("and 'contextTargetOffset' copy {} to position {} of 'output', where no "
                           "layer has that many context units",
                           count_of(sizes[l], "value"), offsets[l]));
      }
      if (starts_[std::max<Index>(l - 1, 0)] + sizes[l] > starts_.back())
        refuse("contextTargetSize",
               fmt::format("has {}, which would copy from beyond the end of 'output'", sizes[l]));
      layers_[l].fills = {offsets[l], sizes[l]};
    }
  }

  void read_weights() {
    const std::vector<Index> starts = integers("weightIndex", std::ssize(layers_));
    expect("weightIndex", starts[0], 0);
    for (std::size_t l = 1; l < layers_.size(); ++l) {
      expect("weightIndex", starts[l], starts[l - 1] + layers_[l - 1].units * layers_[l].feeds());
    }
    std::size_t l = 0;
    Index position = 0;
    value_of("weights", starts.back()).for_each([&](const EgLine& item) {
      layers_[l].weights.push_back(real("weights", item));
      if (++position == starts[l + 1]) ++l;
    });
  }

  void read_trained_range() {
    const Index blocks = std::ssize(layers_) - 1;
    const auto bound = [&](std::string_view key) {
      const Index value = integer(key);
      if (value > blocks) refuse(key, fmt::format("is {}, but can be at most {}", value, blocks));
      return value;
    };
    const Index begin = bound("beginTraining");
    const Index end = bound("endTraining");
    for (Index l = 0; l < blocks; ++l) layers_[l].trains = l >= begin && l < end;
  }

  [[nodiscard]] EgActivation activation_named(std::string_view name, Index line) const {
    constexpr std::string_view kPackage = "org.encog.engine.network.activation.";
    const std::string_view bare = name.substr(name.starts_with(kPackage) ? kPackage.size() : 0);
    for (std::size_t i = 0; i < kEgActivations.spellings.size(); ++i) {
      const auto activation = static_cast<EgActivation>(i);
      if (bare == fmt::format("Activation{}", kEgActivations[activation])) return activation;
    }
    fail("{}, line {}: the activation {} is not one of Encog's own, which are Activation + {}",
         source_, line, quote(name), fmt::join(kEgActivations.spellings, ", "));
  }

  void read_activations() {
    if (sections_.activations.size() != layers_.size()) {
      fail(
          "{} has {} in [BASIC:ACTIVATION] up to its end on line {}, but {}; it is cut off or "
          "damaged",
          source_, count_of(std::ssize(sections_.activations), "line"), sections_.last.number,
          count_of(std::ssize(layers_), "layer"));
    }
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      const EgLine& line = sections_.activations[l];
      const bool open_ended = line.number == sections_.last.number && !sections_.last_ended;
      const std::vector<std::string> fields = split(line.text, ',');
      std::string_view name = fields[0];
      if (name.size() > 1 && name.starts_with('"') && name.ends_with('"')) {
        name = name.substr(1, name.size() - 2);
      } else if (open_ended) {
        refuse_last_line();
      }
      EgLayer& layer = layers_[l];
      layer.activation = activation_named(name, line.number);
      std::vector<double> given;
      for (std::size_t i = 1; i < fields.size(); ++i) {
        given.push_back(real(name, {fields[i], line.number}));
      }
      layer.parameters = eg_parameters(layer.activation, given);
      if (open_ended && !layer.parameters.empty()) refuse_last_line();
    }
  }

  /// Java goes by the property and .NET by the key.
  void read_limit(EgNetwork& network) const {
    const EgLine& key = value_of("connectionLimit", 1, "it").lines[0];
    const auto by_property = std::erase_if(network.properties, [](const auto& property) {
      return property.first == kEgLimitProperty &&
             is_connection_limit(parse_double(property.second).value_or(0));
    });
    if (is_connection_limit(real("connectionLimit", key)) || by_property > 0) {
      network.connection_limit = kEgConnectionLimit;
    }
  }

  EgSections sections_;
  const std::string& source_;
  std::vector<EgLayer> layers_;
  std::vector<Index> counts_;  ///< Of all of each layer's units.
  std::vector<Index> starts_;  ///< Of each layer in `output`, and then the end of that.
};

}  // namespace

bool is_eg_file(const std::string& path) {
  return has_extension(path, ".eg") || starts_as_eg(first_bytes(path, 16));
}

EgNetwork parse_eg(std::string_view text, const std::string& source) {
  return EgReader(split_eg(text, source), source).run();
}

EgNetwork read_eg(const std::string& path) {
  InputFile file(path);
  std::string text;
  std::string piece(1 << 16, '\0');
  while (const std::size_t count = file.read(piece)) {
    // A large file of another kind is not read to its end.
    if (text.empty()) check_eg_header({piece.data(), count}, file.name());
    text.append(piece, 0, count);
  }
  return parse_eg(text, file.name());
}

}  // namespace shoal
