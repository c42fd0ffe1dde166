// The loss, decoding and alignment of the three steps that docs/tutorials/ctc.md works through.

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include <shoal/ctc.h>

int main() {
  // A row for each class (blank, a, b), a column for each item, a slice for each step.
  const double probabilities[] = {0.5, 0.4, 0.1, 0.5, 0.3, 0.2, 0.4, 0.1, 0.5};
  const shoal::cube logits = log(shoal::cube(probabilities, 3, 1, 3));
  const std::vector<shoal::CtcTarget> targets{{.labels = {1, 2}}};
  const auto text = [](const std::vector<int>& labels) {
    std::string letters;
    for (const int label : labels) letters += "-ab"[label];
    return letters;
  };

  shoal::cube gradient;
  const shoal::CtcLosses losses = shoal::ctc_loss(logits, targets, gradient);
  std::printf("loss %.3f, by a at step 0 %.3f\n", losses.sum, gradient(1, 0, 0));

  std::printf("greedy: %s\n", text(shoal::ctc_greedy(logits).items[0].labels).c_str());
  const auto found = shoal::ctc_beam_search(logits, {}, {.width = 10, .n_best = 3});
  for (const shoal::CtcHypothesis& own : found.items[0])
    std::printf("beam: %s %.3f\n", text(own.labels).c_str(), std::exp(own.log_probability));

  const shoal::CtcPath path = shoal::ctc_align(logits, targets).items[0];
  std::printf("b starts at step %d\n", static_cast<int>(path.spans[1].begin));
}
