#include "support/reference_ctc.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace shoal::test {
namespace {

double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == -HUGE_VAL || a - b > 40 ? a : a + std::log1p(std::exp(b - a));
}

std::vector<double> log_probabilities(const CtcCase& own) {
  std::vector<double> logs = own.scores;
  for (Index step = 0; step < own.steps() && own.from_logits; ++step) {
    const auto row = std::span(logs).subspan(step * own.classes, own.classes);
    const double top = *std::ranges::max_element(row);
    double sum = 0;
    for (const double score : row) sum += std::exp(score - top);
    for (double& score : row) score = (score - top) - std::log(sum);
  }
  return logs;
}

/// For each step and state, the logarithm of the sum over the paths that enter it there, without
/// that step's own score. One more step follows, whose last state has the sum over all.
std::vector<double> entering(const std::vector<double>& logs, Index classes,
                             const std::vector<Label>& states, bool backward) {
  const Index steps = std::ssize(logs) / classes;
  const Index count = std::ssize(states);
  const auto label = [&](Index state) { return states[backward ? count - 1 - state : state]; };
  std::vector<double> sums((steps + 1) * count, -HUGE_VAL);
  std::fill_n(sums.begin(), std::min<Index>(2, count), 0);
  for (Index step = 0; step < steps; ++step) {
    const double* scores = &logs[(backward ? steps - 1 - step : step) * classes];
    double* next = &sums[(step + 1) * count];
    for (Index state = 0; state < count; ++state) {
      const double own = sums[step * count + state] + scores[label(state)];
      for (Index to = state; to < std::min(count, state + 3); ++to) {
        if (to < state + 2 || label(to) != label(state)) next[to] = log_add(next[to], own);
      }
    }
  }
  return sums;
}

}  // namespace

CtcCase CtcCase::random(Index steps, Index labels, Index classes, Look look, std::uint64_t seed,
                        Label blank) {
  RandomStream draws(seed, Draw::bench);
  CtcCase own{classes, blank, true, std::vector<double>(steps * classes), {}};
  std::vector<Label> path;
  for (Index i = 0, spare = steps - labels; i < labels; ++i) {
    Index other = draws.bits() % (classes - 1);
    const auto label = [&] { return static_cast<Label>((blank + 1 + other) % classes); };
    if (i > 0 && label() == own.labels.back() && spare <= 0) other = (other + 1) % (classes - 1);
    if (i > 0 && label() == own.labels.back()) {
      path.push_back(blank);
      --spare;
    }
    own.labels.push_back(label());
    path.push_back(label());
  }
  for (Index step = 0; step < steps; ++step) {
    const auto row = std::span(own.scores).subspan(step * classes, classes);
    for (double& score : row) score = draws.normal();
    if (look == Look::peaked) row[path.empty() ? blank : path[step * path.size() / steps]] += 25;
    if (look == Look::misled) row[draws.bits() % classes] += 40;
    if (look == Look::blank_heavy) row[blank] += 12;
    for (double& score : row) score = static_cast<float>(score);
  }
  return own;
}

CtcCase CtcCase::normalised() const {
  CtcCase own{classes, blank, false, log_probabilities(*this), labels};
  for (double& score : own.scores) score = static_cast<float>(score);
  return own;
}

CtcCase::Answer CtcCase::answer() const {
  std::vector<Label> states{blank};
  for (const Label label : labels) states.insert(states.end(), {label, blank});
  const Index count = std::ssize(states);
  const std::vector<double> logs = log_probabilities(*this);
  const std::vector<double> before = entering(logs, classes, states, false);
  Answer answer{-before.back(), std::vector<double>(scores.size())};
  if (std::isinf(answer.loss)) return answer;

  const std::vector<double> after = entering(logs, classes, states, true);
  for (Index step = 0; step < steps(); ++step) {
    for (Index state = 0; state < count; ++state) {
      const Index place = step * classes + states[state];
      answer.gradient[place] -= std::exp(before[step * count + state] + logs[place] +
                                         after[(steps() - step) * count - 1 - state] + answer.loss);
    }
  }
  for (std::size_t i = 0; i < logs.size() && from_logits; ++i)
    answer.gradient[i] += std::exp(logs[i]);
  return answer;
}

double CtcCase::brute_force() const {
  const std::vector<double> logs = log_probabilities(*this);
  std::vector<Label> path(steps());
  double sum = -HUGE_VAL;
  for (bool is_done = false; !is_done;) {
    double own = 0;
    for (Index step = 0; step < steps(); ++step) own += logs[step * classes + path[step]];
    if (collapse(path, blank) == labels) sum = log_add(sum, own);
    auto digit = path.begin();
    for (; digit != path.end() && ++*digit == classes; ++digit) *digit = 0;
    is_done = digit == path.end();
  }
  return -sum;
}

std::vector<Label> collapse(std::span<const Label> path, Label blank) {
  std::vector<Label> labels(path.begin(), path.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  std::erase(labels, blank);
  return labels;
}

}  // namespace shoal::test
