#include "model/core/shapley.h"

#include <algorithm>

namespace shoal {

std::vector<std::vector<double>> shapley_parts(Index inputs, Index calls,
                                               const PartialAnswers& answers) {
  std::vector<std::vector<double>> parts{answers(std::vector(inputs, false))};
  if (inputs == 0) return parts;
  const std::vector<double> whole = answers(std::vector(inputs, true));
  parts.resize(1 + inputs, std::vector<double>(whole.size()));
  const Index orders = inputs <= 2   ? inputs
                       : inputs == 3 ? 6
                                     : 2 * std::clamp<Index>(calls / (2 * inputs), 1, inputs);
  for (Index order = 0; order < orders; ++order) {
    const Index first = order / 2 * inputs / ceil_div(orders, 2);
    std::vector present(inputs, false);
    std::vector<double> before = parts.front();
    for (Index turn = 0; turn < inputs; ++turn) {
      const Index input = (first + (order % 2 == 0 ? turn : inputs - 1 - turn)) % inputs;
      present[input] = true;
      std::vector<double> after = turn + 1 < inputs ? answers(present) : whole;
      for (std::size_t i = 0; i < after.size(); ++i)
        parts[1 + input][i] += (after[i] - before[i]) / static_cast<double>(orders);
      before = std::move(after);
    }
  }
  return parts;
}

}  // namespace shoal
