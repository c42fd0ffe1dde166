// The sum over one sequence's paths, and each class's share of it at each step. The shares do not
// change if a step's scores all rise alike, so logits need no softmax first.

#if defined(SHOAL_CPU_CTC_PATHS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_CTC_PATHS_INL_H
#undef SHOAL_CPU_CTC_PATHS_INL_H
#else
#define SHOAL_CPU_CTC_PATHS_INL_H
#endif

#include <cmath>
#include <numbers>

#include "backend/cpu/ctc_rows-inl.h"
#include "backend/cpu/ctc_workspace.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// The sums are kept in F, which is no narrower than the scores.
template <class F>
class CtcPaths {
 public:
  /// The labels fit the steps, of which there is at least one.
  CtcPaths(CtcWorkspace& work, std::span<const Label> labels, Label blank, Index steps,
           bool goes_back)
      : work_(work),
        rows_{std::ssize(labels), steps, choose_slots(labels, blank), nullptr},
        shifts_(work.arrays<F>().shifts.reserve(steps)),
        probs_(work.arrays<F>().probs.reserve(steps * width())),
        part_(goes_back ? part_steps() : 0) {
    auto* const places = work.arrays<F>().places.reserve(rows_.vectors() * kCount);
    std::fill_n(places, rows_.vectors() * kCount, 0);
    for (Index i = 0; i < rows_.labels; ++i) {
      places[i] = Rows::place_of(work.slots[i]);
      if (i > 0 && labels[i] == labels[i - 1]) places[i] = ~places[i];
    }
    rows_.places = places;
    const Index kept = goes_back ? part_ + ceil_div(steps, part_) : 0;
    memory_ = work.arrays<F>().rows.reserve((1 + kept) * rows_.floats());
  }

  /// The logarithm of the sum, with each step's shift() taken off its scores: NaN for scores that
  /// are no numbers, and minus infinity if it is too small for F's powers to be exact.
  template <class T>
  double forward(const T* scores, Index stride) {
    if (!find_probs(scores, stride)) return NAN;
    // Parts are counted from the end, so that the one that need not be run again is whole.
    const Index parts = part_ > 0 ? ceil_div(rows_.steps, part_) : 1;
    rows_.start(0, checkpoint(parts - 1));
    for (Index part = parts - 1; part > 0; --part) run_part(part, checkpoint(part - 1), 0);
    const F* end = part_ > 0 ? run_part(0, history(), rows_.floats()) : run_part(0, memory_, 0);

    const auto logarithm = [&](Index pair, Index offset) {
      const F* own = end + pair / kCount * Rows::kPairs + offset + pair % kCount;
      return pair < 0 ? -HUGE_VAL : own[kCount] + std::log2(static_cast<double>(own[0]));
    };
    const double blank = logarithm(rows_.labels, 0);
    const double label = rows_.labels > 0 ? logarithm(rows_.labels - 1, 2 * kCount) : -HUGE_VAL;
    const double power =
        std::max(blank, label) + std::log2(1 + std::exp2(-std::abs(blank - label)));
    unit_ = static_cast<F>(std::round(power));
    return power < -W::kWhole / 2 ? -HUGE_VAL : power * std::numbers::ln2;
  }

  /// The largest score of the classes in use.
  [[nodiscard]] double shift(Index step) const { return shifts_[step]; }

  /// Follows a forward() that gave a finite sum. Leaves each slot's share of each step in shares().
  void backward() {
    F* const through = work_.arrays<F>().through.reserve(rows_.vectors() * kCount);
    rows_.start(rows_.labels, memory_);
    for (Index part = 0; begin_of(part - 1) > 0; ++part) {
      if (part > 0) run_part(part, history(), rows_.floats());
      run_part_back(part, through);
    }
  }

  /// They take the place of the probabilities.
  [[nodiscard]] const F* shares(Index step) const { return probs_ + step * width(); }

 private:
  using Rows = CtcRows<F>;
  using W = Wide<F>;
  using D = TagOf<F>;
  static constexpr Index kCount = W::kCount;

  /// Returns how many there are. Where few labels could share one, looking them up would not pay.
  Index choose_slots(std::span<const Label> labels, Label blank) {
    work_.share_slots(labels, blank);
    const Index shared = std::ssize(work_.classes);
    if (shared > Rows::kMostShuffled * kCount && 2 * shared > std::ssize(labels))
      work_.own_slots(labels, blank);
    return std::ssize(work_.classes);
  }

  [[nodiscard]] Index width() const { return 2 * kCount * rows_.blocks(); }

  /// The rows of one *part* of steps are kept for the way back, and of the others only the
  /// first, from which they are found again. So they stay in cache, and memory grows with the root
  /// of the steps.
  [[nodiscard]] Index part_steps() const {
    constexpr Index kCached = Index{1} << 19;
    const auto root = static_cast<Index>(std::sqrt(static_cast<double>(rows_.steps)));
    return std::min(rows_.steps, std::max(root, kCached / rows_.floats() / Index{sizeof(F)}));
  }
  [[nodiscard]] Index begin_of(Index part) const {
    if (part < 0) return rows_.steps;
    return part_ > 0 ? std::max<Index>(0, rows_.steps - (part + 1) * part_) : 0;
  }
  [[nodiscard]] F* history() const { return memory_ + rows_.floats(); }
  /// The row before a part's first step.
  [[nodiscard]] F* checkpoint(Index part) const {
    return part_ > 0 ? history() + (part_ + part) * rows_.floats() : memory_;
  }

  /// Divides each step's probabilities by the largest. Returns whether all are numbers.
  template <class T>
  bool find_probs(const T* scores, Index stride) {
    const std::span<const Label> classes = work_.classes;
    const Index half = width() / 2;
    for (Index step = 0; step < rows_.steps; ++step) {
      F* const own = probs_ + step * width() + half;
      hn::Store(W::all(-HUGE_VALF), D(), own + half - kCount);
      for (Index slot = 0; slot < std::ssize(classes); ++slot)
        own[slot] = scores[step * stride + classes[slot]];
    }
    auto is_bad = hn::FirstN(D(), 0);
    for (Index step = 0; step < rows_.steps; ++step) {
      F* const own = probs_ + step * width();
      auto top = W::all(std::numeric_limits<F>::lowest());
      for (Index at = 0; at < half; at += kCount)
        top = hn::Max(top, hn::Load(D(), own + half + at));
      top = hn::MaxOfLanes(D(), top);
      shifts_[step] = hn::GetLane(top);
      for (Index at = 0; at < half; at += kCount) {
        const auto score = hn::Load(D(), own + half + at);
        is_bad = hn::Or(is_bad, hn::IsNaN(hn::Sub(score, top)));
        W::exp_below(score, top).store(own + 2 * at);
      }
    }
    return hn::AllFalse(D(), is_bad);
  }

  /// Writes the part's rows `stride` apart, and returns the last.
  HWY_NOINLINE const F* run_part(Index part, F* to, Index stride) const {
    const Rows rows = rows_;  // A copy, which the stores cannot alias.
    const Index width = this->width();
    const F* const probs = probs_;
    const F* from = checkpoint(part);
    for (Index step = begin_of(part), end = begin_of(part - 1); step < end; ++step, to += stride) {
      rows.forward(step, probs + step * width, from, to);
      from = to;
    }
    return from;
  }

  HWY_NOINLINE void run_part_back(Index part, F* through) const {
    const Rows rows = rows_;
    const Index width = this->width();
    const Index begin = begin_of(part);
    const Label* const slots = work_.slots.data();
    for (Index step = begin_of(part - 1) - 1; step >= begin; --step) {
      F* const own = probs_ + step * width;
      const auto blanks = rows.backward(step, own, history() + (step - begin) * rows.floats(),
                                        unit_, memory_, through);
      for (Index at = 0; at < width / 2; at += kCount) hn::Store(hn::Zero(D()), D(), own + at);
      const Index end = std::min(rows.labels, (rows.last(step) + 1) * kCount);
      if (rows.has_own_slots()) {
        for (Index at = rows.first(step) * kCount; at < end; at += kCount)
          hn::Store(hn::Load(D(), through + at), D(), own + at);
      } else {
        for (Index i = rows.first(step) * kCount; i < end; ++i) own[slots[i]] += through[i];
      }
      own[rows.slots - 1] = hn::GetLane(hn::SumOfLanes(D(), blanks));
    }
    // Each step's own total has the roundings that its parts have, and so takes them out.
    for (Index step = begin, end = begin_of(part - 1); step < end; ++step) {
      F* const own = probs_ + step * width;
      auto total = hn::Zero(D());
      for (Index at = 0; at < width / 2; at += kCount)
        total = hn::Add(total, hn::Load(D(), own + at));
      const auto factor = hn::Div(W::all(1), hn::SumOfLanes(D(), total));
      for (Index at = 0; at < width / 2; at += kCount)
        hn::Store(hn::Mul(hn::Load(D(), own + at), factor), D(), own + at);
    }
  }

  CtcWorkspace& work_;
  Rows rows_;
  F* shifts_;
  F* probs_;
  Index part_;           ///< Its steps; 0 if there is no way back.
  F* memory_ = nullptr;  ///< One row to work in, the history of a part, and the checkpoints.
  F unit_ = 0;           ///< The power of the whole sum.
};

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
