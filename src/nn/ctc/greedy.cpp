#include "nn/ctc/decode.h"
#include "nn/ctc/step.h"

namespace shoal {

template <class T>
BestPath decode_greedily(const StepScores<T>& scores) {
  return follow_path(scores, [](Index, const ScoredStep<T>& step) { return step.best(); });
}

template BestPath decode_greedily(const StepScores<float>&);
template BestPath decode_greedily(const StepScores<double>&);

}  // namespace shoal
