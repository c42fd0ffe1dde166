#include "nn/ops/shooting.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace shoal {

Shooting::Shooting(const CellConfig& cell, Index width, Index kept, Rules rules)
    : is_scan_(!cell.has_feedback()),
      has_gates_(cell.gates() > 1),
      width_(width),
      kept_(kept),
      rules_(std::move(rules)) {}

void Shooting::add_chain(Index span, Index first, Index count, bool descends, bool serial) {
  const Index chunks = serial ? 1 : rules_.chunks(count);
  chains_.push_back(
      {.begin = std::ssize(chunks_), .end = std::ssize(chunks_) + chunks, .is_done = chunks == 1});
  for (Index done = 0, chunk = 0; chunk < chunks; ++chunk) {
    const Index steps = count / chunks + (chunk < count % chunks ? 1 : 0);
    chunks_.push_back({span, descends ? first + count - 1 - done : first + done, steps});
    chain_of_.push_back(std::ssize(chains_) - 1);
    done += steps;
  }
}

void Shooting::begin(std::span<const Span> spans, bool descends, bool deltas) {
  deltas_ = deltas;
  chains_.clear();
  chunks_.clear();
  chain_of_.clear();
  for (Index i = 0; i < std::ssize(spans); ++i) {
    const Span& span = spans[i];
    const Index piece = deltas && span.bptt > 0 ? span.bptt : span.count;
    for (Index done = 0; done < span.count; done += piece)
      add_chain(i, span.first + done, std::min(piece, span.count - done), descends, span.serial);
  }
  starts_.assign(chunks_.size() * width_, 0);
  ends_.resize(starts_.size());
  gains_.resize(chunks_.size() * kept_);
  due_.resize(chunks_.size());
  std::iota(due_.begin(), due_.end(), 0);
}

double Shooting::mismatch(const Chain& chain, Index chunk, const float* state) {
  const float* used = start(chunk);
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
  const Index chunks = chain.end - chain.begin;
  guesses_.resize(chunks * width_);
  std::copy_n(start(chain.begin), width_, guesses_.begin());
  for (Index chunk = chain.begin; chunk + 1 < chain.end; ++chunk) {
    const float* guess = &guesses_[(chunk - chain.begin) * width_];
    float* next = &guesses_[(chunk + 1 - chain.begin) * width_];
    std::copy_n(end(chunk), width_, next);
    for (Index i = width_ - kept_; i < width_; ++i)
      next[i] += gains(chunk)[i - (width_ - kept_)] * (guess[i] - start(chunk)[i]);
  }
  const float largest =
      std::abs(std::ranges::max(guesses_, {}, [](float x) { return std::abs(x); }));
  chain.scale = deltas_ ? largest : has_gates_ ? 1 : std::min(1.0F, largest);

  const std::size_t others = due_.size();
  double worst = 0;
  for (Index chunk = chain.begin + 1; chunk < chain.end; ++chunk) {
    const double apart = mismatch(chain, chunk, &guesses_[(chunk - chain.begin) * width_]);
    if (apart > kSettled) due_.push_back(chunk);
    worst = std::max(worst, apart);
  }
  const Index iteration = chain.stats.iterations;
  const double before =
      std::exchange(chain.mismatch_before, std::exchange(chain.last_mismatch, worst));
  chain.is_done = due_.size() == others;
  if (chain.is_done) return;
  if (std::isinf(worst) || iteration >= rules_.limit || (iteration > 2 && worst > before / 2)) {
    due_.resize(others);
    chain.stats.fallbacks = 1;
    chain.exact = 1;
    return correct_next(chain);
  }
  for (const Index chunk : std::span(due_).subspan(others))
    std::copy_n(&guesses_[(chunk - chain.begin) * width_], width_, start(chunk));
}

void Shooting::correct_next(Chain& chain) {
  while (chain.begin + chain.exact < chain.end) {
    const Index chunk = chain.begin + chain.exact++;
    if (mismatch(chain, chunk, end(chunk - 1)) == 0) continue;
    std::copy_n(end(chunk - 1), width_, start(chunk));
    return due_.push_back(chunk);
  }
  chain.is_done = true;
}

bool Shooting::correct(std::span<const Index> steps) {
  for (std::size_t i = 0; i < due_.size();) {
    const Index own = chain_of_[due_[i]];
    Index longest = 0;
    for (; i < due_.size() && chain_of_[due_[i]] == own; ++i) longest = std::max(longest, steps[i]);
    chains_[own].stats.depth += longest;
    if (chains_[own].exact == 0) ++chains_[own].stats.iterations;
  }
  due_.clear();
  for (Chain& chain : chains_) {
    // A scan's first correction is exact.
    chain.is_done = chain.is_done || (is_scan_ && chain.stats.iterations == 2);
    if (!chain.is_done) chain.exact > 0 ? correct_next(chain) : correct_all(chain);
  }
  return !due_.empty();
}

void Shooting::report(std::span<Span> spans, std::span<ChunkStats> stats) const {
  for (const Chain& chain : chains_) {
    if (chain.end - chain.begin == 1) continue;
    Span& span = spans[chunks_[chain.begin].span];
    span.serial = span.serial || chain.stats.fallbacks > 0;
    if (stats.empty()) continue;
    stats[span.net] += chain.stats;
    ++stats[span.net].passes;
  }
}

}  // namespace shoal
