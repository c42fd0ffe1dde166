#include "data/schema.h"

namespace shoal {

Index Schema::dense_inputs() const {
  Index count = 0;
  for (const Feature& feature : features) count += feature.dense_inputs();
  return count;
}

Index Schema::inputs() const {
  Index count = dense_inputs();
  for (const Feature& feature : features) count += std::ssize(feature.levels);
  return count;
}

Index Schema::answers() const {
  Index count = 0;
  for (const Target& target : targets) count += target.answers();
  return count;
}

void Schema::request_columns(bool with_targets, CsvRequest& request) const {
  request.skip_others = true;
  request.every_row = !with_targets;
  request.likely_decimal = decimal;
  request.as_text = by;
  for (const Feature& feature : features) {
    (feature.kind == FeatureKind::number ? request.as_numbers : request.as_text)
        .push_back(feature.name);
  }
  if (!with_targets) return;
  for (const Target& target : targets) {
    (task == Task::regression ? request.as_numbers : request.as_text).push_back(target.name);
  }
  if (weight) request.as_numbers.push_back(*weight);
}

}  // namespace shoal
