#include "shoal/ctc_cuda.h"

#include <algorithm>

#include "backend/gpu/guest_lattice.h"
#include "backend/matrix/ctc_check.h"
#include "base/system.h"

namespace shoal {

template <class T>
Index ctc_workspace_bytes(const CudaCtcBatch<T>& batch, const std::vector<CtcTarget>& targets) {
  Index labels = 0;
  for (const CtcTarget& target : targets)
    labels = std::max<Index>(labels, std::ssize(target.labels));
  const double bytes =
      GuestLattice::most_bytes({batch.items, batch.steps, labels, batch.classes, sizeof(T)});
  if (std::min({batch.steps, batch.items, batch.classes}) < 0 || bytes > 1e18)
    fail_usage("no scores are {} x {} x {}", batch.steps, batch.items, batch.classes);
  return static_cast<Index>(bytes);
}

template <class T>
CtcLosses ctc_loss(const CudaCtcBatch<T>& batch, const std::vector<CtcTarget>& targets,
                   const CtcOptions& options) {
  const FloatMode mode(FloatMode::Subnormals::kKeep);
  if (const Index needed = ctc_workspace_bytes(batch, targets);
      batch.workspace == nullptr || batch.workspace_bytes < needed) {
    fail_usage("this batch needs a workspace of {} bytes, not {}", needed,
               batch.workspace == nullptr ? 0 : batch.workspace_bytes);
  }
  detail::CtcCheck check({batch.classes, batch.items, batch.steps}, options, std::ssize(targets),
                         "targets");
  // One with a problem gets no steps, so that all of its gradient is padding.
  std::vector<CtcItem> items(batch.items);
  for (Index item = 0; item < batch.items; ++item) {
    items[item].first = item * batch.classes;
    if (!check.admits(item, targets[item])) continue;
    items[item].steps = check.steps_of(targets[item]);
    items[item].labels = targets[item].labels;
  }
  static_cast<void>(check.problems());  // What is to be thrown comes before the gradient changes.

  std::vector<double> losses(batch.items);
  if (batch.steps > 0 && batch.items > 0) {
    if (batch.scores == nullptr) fail_usage("the batch has no scores");
    GuestLattice::run(
        {batch.stream, batch.workspace, batch.steps},
        CtcBatch<T>{batch.scores, batch.classes, batch.items * batch.classes, options.blank,
                    options.scores == CtcScores::logits, items, batch.gradient},
        losses);
  }
  return check.result(std::move(losses));
}

template Index ctc_workspace_bytes(const CudaCtcBatch<float>&, const std::vector<CtcTarget>&);
template Index ctc_workspace_bytes(const CudaCtcBatch<double>&, const std::vector<CtcTarget>&);
template CtcLosses ctc_loss(const CudaCtcBatch<float>&, const std::vector<CtcTarget>&,
                            const CtcOptions&);
template CtcLosses ctc_loss(const CudaCtcBatch<double>&, const std::vector<CtcTarget>&,
                            const CtcOptions&);

}  // namespace shoal
