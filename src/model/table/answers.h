#pragma once

#include <span>

#include "data/table/encoder.h"
#include "model/table/table_member.h"
#include "nn/architecture.h"

namespace shoal {

/// The scale of a target for a net with that loss. With a logarithmic link it is not centred.
inline Scale scale_for(Loss loss, Scale scale) {
  return has_log_link(loss) && scale.center != 0 ? Scale{0, scale.center} : scale;
}

/// How a target's output becomes its value: any exponential, then the scale and the bounds, then
/// the inverse of the transform.
struct TargetDecoder {
  /// For the target `t`, whose answers begin at `first_answer`.
  TargetDecoder(const Schema& schema, Loss loss, const Scaling& scaling, Index t,
                Index first_answer);

  bool trained;  ///< If not, the target has no answer.
  bool exponential;
  Scale scale = kAsIs;
  Bounds bounds;
  PointTransform transform;
};

/// Turns an ensemble's outputs, as nets x outputs x rows, into rows x answers: values in the
/// target's own units, or class probabilities, averaged over the nets. A target that has no answer
/// gets NaN.
void write_answers(const Schema& schema, std::span<const NetShare> shares, const Scaling& scaling,
                   std::span<const float> outputs, std::span<double> answers);

}  // namespace shoal
