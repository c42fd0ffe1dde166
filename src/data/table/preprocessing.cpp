#include "data/table/preprocessing.h"

namespace shoal {

Preprocessing::Preprocessing(const Schema& schema) {
  Index dense = 0;
  Index one_hot = schema.dense_inputs();
  for (Index feature = 0; feature < std::ssize(schema.features); ++feature) {
    for_each_step(schema.features[feature], [&](FeatureStep step) {
      Index& next = step.kind == FeatureStep::Kind::one_hot ? one_hot : dense;
      step.imputation = schema.features[feature].imputation;
      step.feature = feature;
      step.first_input = next;
      next += step.inputs;
      steps_.push_back(step);
    });
    starts_.push_back(std::ssize(steps_));
  }
}

std::vector<Timing> input_timings(const Schema& schema) {
  std::vector<Timing> timings;
  for (const Feature& feature : schema.features)
    timings.insert(timings.end(), feature.inputs(), feature.timing.value_or(Timing::past));
  return timings;
}

}  // namespace shoal
