#include "data/table/schema.h"

#include "base/append.h"
#include "data/table/preprocessing.h"

namespace shoal {

Index Feature::inputs() const {
  Index count = 0;
  for_each_step(*this, [&](const FeatureStep& step) { count += step.inputs; });
  return count;
}

Index Target::choose_class(std::span<const double> probabilities) const {
  const Index apart = class_threshold ? class_threshold->label : -1;
  if (class_threshold && probabilities[apart] >= class_threshold->probability) return apart;
  Index best = apart == 0 ? 1 : 0;
  for (Index label = best + 1; label < std::ssize(probabilities); ++label) {
    if (label != apart && probabilities[label] > probabilities[best]) best = label;
  }
  return best;
}

std::vector<double> Target::class_factors(std::span<const double> shares) const {
  std::vector<double> factors = class_weights;
  double mean = 0;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    if (!(shares[i] > 0)) continue;
    if (is_balanced) factors[i] /= shares[i];
    mean += shares[i] * factors[i];
  }
  for (double& factor : factors) factor /= mean > 0 ? mean : 1;
  return factors;
}

Target& Schema::add_target(Target target) {
  target.is_input = forecasts();
  return targets.emplace_back(std::move(target));
}

void Schema::add_feature(Feature feature) {
  if (forecasts()) {
    feature.timing = feature.timing.value_or(Timing::past);
    feature.imputation = Imputation::previous;
  }
  features.push_back(std::move(feature));
}

void Schema::leave_out(const std::string& feature, std::string reason) {
  left_out.push_back({feature, std::move(reason)});
  std::erase_if(features, [&](const Feature& one) { return one.name == left_out.back().name; });
}

Index Schema::dense_inputs() const {
  if (recording) return recording->inputs();
  Index count = 0;
  for (const Feature& feature : features) count += feature.dense_inputs();
  return count;
}

Index Schema::inputs() const {
  if (recording) return recording->inputs();
  Index count = 0;
  for (const Feature& feature : features) count += feature.inputs();
  return count;
}

Volume Schema::volume() const {
  if (!clock || reach() != Reach::row) return image.value_or(Volume{inputs()});
  return {.channels = inputs(), .width = lags, .axes = 1, .channels_last = true};
}

Index Schema::answers() const {
  Index count = 0;
  for (const Target& target : targets) count += target.answers();
  return count;
}

void Schema::request_columns(Use use, CsvRequest& request) const {
  request.every_row = use == Use::predict || recording;
  request.likely_decimal = decimal;
  if (by_position) return;
  request.skip_others = true;
  request.as_text = by;
  if (clock) append(request.as_text, clock->columns);
  request.ids = by;
  if (clock) request.times = clock->columns;
  if (sequence) request.as_text.push_back(*sequence);
  for (const Feature& feature : features) {
    (feature.kind == FeatureKind::number ? request.as_numbers : request.as_text)
        .push_back(feature.name);
  }
  if (!needs_targets(use) && use != Use::align) return;
  for (const Target& target : targets) {
    (task == Task::regression ? request.as_numbers : request.as_text).push_back(target.name);
    request.targets.push_back(target.name);
  }
  if (weight && (use == Use::train || use == Use::score)) request.as_numbers.push_back(*weight);
}

std::string probability_name(const Schema& schema, const Target& target, std::string_view label) {
  return schema.targets.size() > 1 ? fmt::format("p_{}_{}", target.name, label)
                                   : fmt::format("p_{}", label);
}

}  // namespace shoal
