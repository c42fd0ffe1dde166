#pragma once

#include <span>

#include "data/table/encoder.h"
#include "nn/architecture.h"

namespace shoal {

/// How a target's output becomes its value: any exponential, then the scale, then the inverse of
/// the transform.
struct TargetDecoder {
  /// For the target `t`, whose answers begin at `first_answer`.
  TargetDecoder(const Schema& schema, const Architecture& arch, const Scaling& scaling, Index t,
                Index first_answer);

  bool trained;  ///< If not, the target has no answer.
  bool exponential;
  Scale scale = kAsIs;
  PointTransform transform;
};

/// Turns an ensemble's outputs, as nets x outputs x rows, into rows x answers: values in the
/// target's own units, or class probabilities, averaged over the nets. A target that has no answer
/// gets NaN.
void write_answers(const Schema& schema, const Architecture& arch, const Scaling& scaling,
                   std::span<const float> outputs, std::span<double> answers);

}  // namespace shoal
