#include "backend/matrix/ctc_check.h"

#include <cmath>
#include <limits>

#include "backend/matrix/expression.h"
#include "base/fail.h"
#include "nn/ops/ctc.h"

namespace shoal::detail {

CtcCheck::CtcCheck(const Size& size, const CtcOptions& options, Index count, std::string_view what)
    : size_(size), options_(options) {
  const auto refuse_call = [&](std::string_view reason) {
    fail_usage("CTC scores of {} are classes x batch x steps, so {}", describe(size), reason);
  };
  if (count != size.cols)
    refuse_call(fmt::format("they need {} {}, not {}", size.cols, what, count));
  if (size.rows < 1 || size.rows > std::numeric_limits<Label>::max())
    refuse_call(fmt::format("they need from 1 to {} rows", std::numeric_limits<Label>::max()));
  if (options.blank < 0 || options.blank >= size.rows)
    refuse_call(fmt::format("the blank must be 0 to {}, not {}", size.rows - 1, options.blank));
  if (options.threads < 0)
    fail_usage("threads must be positive, or 0 for every core, not {}", options.threads);
  problems_.resize(count);
}

bool CtcCheck::refuse(Index item, CtcProblem::Kind kind, std::string_view reason) {
  problems_[item] = {item, kind, fmt::format("item {}: {}", item, reason)};
  return false;
}

bool CtcCheck::admits(Index item, Index steps) {
  if (steps >= 0 && steps <= size_.slices) return true;
  return refuse(
      item, CtcProblem::Kind::bad_length,
      fmt::format("its length is {}, but the scores allow 0 to {} steps", steps, size_.slices));
}

bool CtcCheck::admits(Index item, const CtcTarget& target) {
  const Index steps = steps_of(target);
  if (!admits(item, steps)) return false;
  for (std::size_t place = 0; place < target.labels.size(); ++place) {
    const Label label = target.labels[place];
    if (is_label(label, size_.rows, options_.blank)) continue;
    const std::string why = label == options_.blank
                                ? "which is the blank"
                                : fmt::format("but the classes are 0 to {}", size_.rows - 1);
    return refuse(item, CtcProblem::Kind::bad_label,
                  fmt::format("labels[{}] is {}, {}", place, label, why));
  }
  const Index least = least_steps(target.labels);
  if (least <= steps) return true;
  const bool repeats = least > std::ssize(target.labels);
  return refuse(
      item, CtcProblem::Kind::impossible,
      fmt::format("its labels need {} step{}{}, but it has {}", least, least == 1 ? "" : "s",
                  repeats ? " with a blank between repeats" : "", steps));
}

void CtcCheck::check_result(Index item, double log_probability) {
  if (log_probability == -HUGE_VAL) {
    refuse(item, CtcProblem::Kind::impossible, "its scores rule out every path");
  } else if (!std::isfinite(log_probability)) {
    refuse(item, CtcProblem::Kind::bad_scores,
           options_.scores == CtcScores::logits
               ? "its logits hold NaN or plus infinity, or are all minus infinity at some step"
               : "its log-probabilities hold NaN or plus infinity");
  }
}

double CtcCheck::log_probability(Index item) const {
  return problems_[item]->kind == CtcProblem::Kind::impossible ? -HUGE_VAL : NAN;
}

std::vector<CtcProblem> CtcCheck::problems() const {
  std::vector<CtcProblem> all;
  for (const std::optional<CtcProblem>& problem : problems_) {
    if (problem) all.push_back(*problem);
  }
  if (all.empty() || options_.skip_problems) return all;
  fail("{}; the option skip_problems would list and skip such items", all.front().message);
}

CtcLosses CtcCheck::result(std::vector<double> losses) {
  CtcLosses all;
  for (Index item = 0; item < size_.cols; ++item) {
    check_result(item, -losses[item]);
    if (has_problem(item)) losses[item] = std::abs(log_probability(item));
    if (!has_problem(item)) all.sum += losses[item];
  }
  all.items = std::move(losses);
  all.problems = problems();
  return all;
}

}  // namespace shoal::detail
