#include "shoal/ctc.h"

#include "api/bench/workload.h"
#include "base/random.h"

namespace shoal {

Measurement measure_ctc(const Workload& workload, Engine& engine) {
  const Index classes = workload.inputs.channels;
  const Index steps = workload.inputs.width;
  RandomStream random(0, Draw::bench);
  std::vector<CtcTarget> targets(workload.rows);
  for (CtcTarget& target : targets) {
    while (std::ssize(target.labels) < workload.targets)
      target.labels.push_back(static_cast<std::int32_t>(1 + random.bits() % (classes - 1)));
  }
  const fcube logits(classes, workload.rows, steps, fill::randn,
                     engine.gpu() != nullptr ? engine.gpu()->id : "cpu");
  fcube gradient;
  const auto run = [&] { ctc_loss(logits, targets, gradient, {.threads = engine.pool.size()}); };
  // Each way two multiply-adds for a state, and two for a class's softmax and gradient.
  const Index work = workload.rows * steps * (4 * (2 * workload.targets + 1) + 2 * classes);
  return {median_seconds(run), 2 * static_cast<double>(work),
          fmt::format("the CTC loss and gradient of {} sequences of {} steps, {} labels and {} "
                      "classes",
                      workload.rows, steps, workload.targets, classes)};
}

}  // namespace shoal
