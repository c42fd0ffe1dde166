// Viterbi's algorithm on the CTC lattice, in double.
//
// The way forward keeps only the sums at the start of each block of steps. The way back runs each
// block again with back-pointers, on the few states that can lead to where the path leaves it. An
// hour of speech then takes megabytes, where pointers for the whole lattice would take gigabytes.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "nn/ctc/decode.h"
#include "nn/ctc/step.h"

namespace shoal {
namespace {

/// How many states back each cell of a block was entered from, in two bits.
class BackPointers {
 public:
  void clear() {
    words_.clear();
    origins_.clear();
    count_ = 0;
  }
  /// Its states are then pushed from `highest` down.
  void start_step(Index highest) { origins_.push_back(count_ + highest); }
  void push(std::uint64_t jump) {
    if (count_ % kEach == 0) words_.push_back(0);
    words_.back() |= jump << (count_++ % kEach * 2);
  }
  [[nodiscard]] Index jump(Index step, Index state) const {
    const Index cell = origins_[step] - state;
    return static_cast<Index>(words_[cell / kEach] >> (cell % kEach * 2) & 3);
  }

 private:
  static constexpr Index kEach = 32;

  std::vector<std::uint64_t> words_;
  std::vector<Index> origins_;
  Index count_ = 0;
};

template <class T>
class Aligner {
 public:
  /// The labels must fit the steps.
  Aligner(const StepScores<T>& scores, std::span<const Label> labels) : scores_(scores) {
    const Index spare = scores.steps - least_steps(labels);
    Index earliest = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const bool repeats = i > 0 && labels[i] == labels[i - 1];
      const Index own = earliest + (repeats ? 1 : 0);
      states_.push_back({scores.blank, false, earliest, own + spare - 1});
      states_.push_back({labels[i], i > 0 && !repeats, own, own + spare});
      earliest = own + 1;
    }
    states_.push_back({scores.blank, false, earliest, scores.steps - 1});

    StepScores<T> raw = scores;
    raw.from_logits = false;
    for (Index step = 0; step < scores.steps; ++step)
      shifts_.push_back(ScoredStep<T>(raw, step).top());
  }

  /// The class of each step; none if every path is ruled out.
  std::vector<Label> path() {
    const Index last = std::ssize(states_) - 1;
    std::vector<Sums> starts(1, Sums(kMargin + last + 1, -HUGE_VAL));
    starts[0][kMargin] = 0;
    for (Index begin = 0; begin + kBlock < scores_.steps; begin += kBlock) {
      starts.push_back(starts.back());
      advance<false>(begin, begin + kBlock, 0, last, starts.back());
    }

    std::vector<Label> path(scores_.steps);
    Index state = last;
    for (Index end = scores_.steps; end > 0; starts.pop_back()) {
      const Index begin = (std::ssize(starts) - 1) * kBlock;
      Sums& sums = starts.back();
      pointers_.clear();
      advance<true>(begin, end, state - 1, state, sums);
      if (end == scores_.steps && sums[kMargin + last - 1] > sums[kMargin + last]) --state;
      if (!(sums[kMargin + state] > -HUGE_VAL)) return {};
      for (; end > begin; --end) {
        path[end - 1] = states_[state].label;
        state -= pointers_.jump(end - 1 - begin, state);
      }
    }
    return path;
  }

 private:
  static constexpr Index kBlock = 1024;
  static constexpr Index kMargin = 2;
  /// Of the best path into each state, after a margin that stands for the states before the first.
  using Sums = std::vector<double>;

  struct State {
    Label label = 0;
    bool skips = false;  ///< Whether the blank before it may be left out.
    Index earliest = 0;  ///< The steps at which a whole path can be in it.
    Index latest = 0;
  };

  /// Takes `sums` through the steps begin .. end-1, as far as the states low .. high then need.
  /// A tie goes to the path that came sooner.
  template <bool kPointers>
  void advance(Index begin, Index end, Index low, Index high, Sums& sums) {
    double* sum = sums.data() + kMargin;
    const State* states = states_.data();
    for (Index step = begin, first = 0, last = 0; step < end; ++step) {
      while (states[first].latest < step) ++first;
      while (last < high && states[last + 1].earliest <= step) ++last;
      const Index lowest = std::max(first, low - 2 * (end - 1 - step));
      const T* row = scores_.data + step * scores_.stride;
      const double shift = shifts_[step];
      if (kPointers) pointers_.start_step(last);
      for (Index s = last; s >= lowest; --s) {
        const double near = std::max(sum[s], sum[s - 1]);
        const double far = states[s].skips ? sum[s - 2] : -HUGE_VAL;
        if (kPointers) pointers_.push(far > near ? 2 : sum[s - 1] > sum[s] ? 1 : 0);
        sum[s] = std::max(near, far) + (row[states[s].label] - shift);
      }
    }
  }

  const StepScores<T>& scores_;
  std::vector<State> states_;
  std::vector<T> shifts_;  ///< Taken off each step's scores, to keep the sums small.
  BackPointers pointers_;
};

}  // namespace

template <class T>
BestPath align_labels(const StepScores<T>& scores, std::span<const Label> labels) {
  if (least_steps(labels) <= scores.steps) {
    const std::vector<Label> path = Aligner<T>(scores, labels).path();
    if (std::ssize(path) == scores.steps)
      return follow_path(scores, [&](Index step, const ScoredStep<T>&) { return path[step]; });
  }
  return {{}, std::isnan(decode_greedily(scores).log_probability) ? NAN : -HUGE_VAL};
}

template BestPath align_labels(const StepScores<float>&, std::span<const Label>);
template BestPath align_labels(const StepScores<double>&, std::span<const Label>);

}  // namespace shoal
