#include "nn/ops/shooting.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace shoal {
namespace {

constexpr double kSettled = 2e-6;

}  // namespace

Shooting::Shooting(const CellConfig& cell, Index width, Index kept, Rules rules)
    : is_scan_(!cell.has_feedback()),
      has_gates_(cell.gates() > 1),
      width_(width),
      kept_(kept),
      rules_(std::move(rules)) {}

void Shooting::add_chain(Index span, Index first, Index count, bool descends, bool serial) {
  const Index legs = serial ? 1 : rules_.legs(count);
  chains_.push_back(
      {.begin = std::ssize(legs_), .end = std::ssize(legs_) + legs, .is_done = legs == 1});
  for (Index done = 0, leg = 0; leg < legs; ++leg) {
    const Index steps = count / legs + (leg < count % legs ? 1 : 0);
    legs_.push_back({span, descends ? first + count - 1 - done : first + done, steps});
    chain_of_.push_back(std::ssize(chains_) - 1);
    done += steps;
  }
}

void Shooting::begin(std::span<const Span> spans, bool descends, bool deltas) {
  deltas_ = deltas;
  chains_.clear();
  legs_.clear();
  chain_of_.clear();
  for (Index i = 0; i < std::ssize(spans); ++i) {
    const Span& span = spans[i];
    const Index piece = deltas && span.bptt > 0 ? span.bptt : span.count;
    for (Index done = 0; done < span.count; done += piece)
      add_chain(i, span.first + done, std::min(piece, span.count - done), descends, span.serial);
  }
  starts_.assign(legs_.size() * width_, 0);
  ends_.resize(starts_.size());
  gains_.resize(legs_.size() * kept_);
  due_.resize(legs_.size());
  std::iota(due_.begin(), due_.end(), 0);
}

double Shooting::mismatch(const Chain& chain, Index leg, const float* state) {
  const float* used = start(leg);
  float worst = 0;
  for (Index i = 0; i < width_; ++i) {
    if (state[i] == used[i]) continue;
    const float apart = std::abs(state[i] - used[i]) / (chain.scale + std::abs(used[i]));
    if (std::isnan(apart)) return HUGE_VAL;
    worst = std::max(worst, apart);
  }
  return worst;
}

void Shooting::correct_all(Chain& chain) {
  const Index legs = chain.end - chain.begin;
  guesses_.resize(legs * width_);
  std::copy_n(start(chain.begin), width_, guesses_.begin());
  for (Index leg = chain.begin; leg + 1 < chain.end; ++leg) {
    const float* guess = &guesses_[(leg - chain.begin) * width_];
    float* next = &guesses_[(leg + 1 - chain.begin) * width_];
    std::copy_n(end(leg), width_, next);
    for (Index i = width_ - kept_; i < width_; ++i)
      next[i] += gains(leg)[i - (width_ - kept_)] * (guess[i] - start(leg)[i]);
  }
  const float largest =
      std::abs(std::ranges::max(guesses_, {}, [](float x) { return std::abs(x); }));
  chain.scale = deltas_ ? largest : has_gates_ ? 1 : std::min(1.0F, largest);

  const std::size_t others = due_.size();
  double worst = 0;
  for (Index leg = chain.begin + 1; leg < chain.end; ++leg) {
    const double apart = mismatch(chain, leg, &guesses_[(leg - chain.begin) * width_]);
    if (apart > kSettled) due_.push_back(leg);
    worst = std::max(worst, apart);
  }
  const Index sweeps = chain.sweeps.sweeps;
  const double before =
      std::exchange(chain.mismatch_before, std::exchange(chain.last_mismatch, worst));
  chain.is_done = due_.size() == others;
  if (chain.is_done) return;
  if (std::isinf(worst) || sweeps >= rules_.most_sweeps || (sweeps > 2 && worst > before / 2)) {
    due_.resize(others);
    chain.sweeps.fallbacks = 1;
    chain.exact = 1;
    return correct_next(chain);
  }
  for (const Index leg : std::span(due_).subspan(others))
    std::copy_n(&guesses_[(leg - chain.begin) * width_], width_, start(leg));
}

void Shooting::correct_next(Chain& chain) {
  while (chain.begin + chain.exact < chain.end) {
    const Index leg = chain.begin + chain.exact++;
    if (mismatch(chain, leg, end(leg - 1)) == 0) continue;
    std::copy_n(end(leg - 1), width_, start(leg));
    return due_.push_back(leg);
  }
  chain.is_done = true;
}

bool Shooting::correct(std::span<const Index> steps) {
  for (std::size_t i = 0; i < due_.size();) {
    const Index own = chain_of_[due_[i]];
    Index longest = 0;
    for (; i < due_.size() && chain_of_[due_[i]] == own; ++i) longest = std::max(longest, steps[i]);
    chains_[own].sweeps.depth += longest;
    if (chains_[own].exact == 0) ++chains_[own].sweeps.sweeps;
  }
  due_.clear();
  for (Chain& chain : chains_) {
    // A scan's first correction is exact.
    chain.is_done = chain.is_done || (is_scan_ && chain.sweeps.sweeps == 2);
    if (!chain.is_done) chain.exact > 0 ? correct_next(chain) : correct_all(chain);
  }
  return !due_.empty();
}

void Shooting::report(std::span<Span> spans, std::span<Sweeps> sweeps) const {
  for (const Chain& chain : chains_) {
    if (chain.end - chain.begin == 1) continue;
    Span& span = spans[legs_[chain.begin].span];
    span.serial = span.serial || chain.sweeps.fallbacks > 0;
    if (sweeps.empty()) continue;
    sweeps[span.net] += chain.sweeps;
    ++sweeps[span.net].passes;
  }
}

}  // namespace shoal
