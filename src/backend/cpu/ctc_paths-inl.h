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

#include "backend/cpu/ctc_room.h"
#include "backend/cpu/ctc_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// The sums are kept in F, which is no narrower than the scores.
template <class F>
class CtcPaths {
 public:
  /// The labels fit the steps, of which there is at least one.
  CtcPaths(CtcRoom& room, std::span<const Label> labels, Label blank, Index steps, bool goes_back)
      : room_(room),
        rows_{std::ssize(labels), steps, choose_slots(labels, blank), nullptr},
        shifts_(room.arrays<F>().shifts.room(steps)),
        chances_(room.arrays<F>().chances.room(steps * width())),
        leg_(goes_back ? leg_steps() : 0) {
    auto* const places = room.arrays<F>().places.room(rows_.vectors() * kCount);
    std::fill_n(places, rows_.vectors() * kCount, 0);
    for (Index i = 0; i < rows_.labels; ++i) {
      places[i] = Rows::place_of(room.slots[i]);
      if (i > 0 && labels[i] == labels[i - 1]) places[i] = ~places[i];
    }
    rows_.places = places;
    const Index kept = goes_back ? leg_ + ceil_div(steps, leg_) : 0;
    memory_ = room.arrays<F>().rows.room((1 + kept) * rows_.floats());
  }

  /// The logarithm of the sum, with each step's shift() taken off its scores: NaN for scores that
  /// are no numbers, and minus infinity if it is too small for F's powers to be exact.
  template <class T>
  double forward(const T* scores, Index stride) {
    if (!find_chances(scores, stride)) return NAN;
    // Legs are counted from the end, so that the one that need not be run again is whole.
    const Index legs = leg_ > 0 ? ceil_div(rows_.steps, leg_) : 1;
    rows_.start(0, checkpoint(legs - 1));
    for (Index leg = legs - 1; leg > 0; --leg) run_leg(leg, checkpoint(leg - 1), 0);
    const F* end = leg_ > 0 ? run_leg(0, history(), rows_.floats()) : run_leg(0, memory_, 0);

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
    F* const through = room_.arrays<F>().through.room(rows_.vectors() * kCount);
    rows_.start(rows_.labels, memory_);
    for (Index leg = 0; leg_begin(leg - 1) > 0; ++leg) {
      if (leg > 0) run_leg(leg, history(), rows_.floats());
      run_leg_back(leg, through);
    }
  }

  /// They take the place of the chances.
  [[nodiscard]] const F* shares(Index step) const { return chances_ + step * width(); }

 private:
  using Rows = CtcRows<F>;
  using W = Wide<F>;
  using D = TagOf<F>;
  static constexpr Index kCount = W::kCount;

  /// Returns how many there are. Where few labels could share one, looking them up would not pay.
  Index choose_slots(std::span<const Label> labels, Label blank) {
    room_.share_slots(labels, blank);
    const Index shared = std::ssize(room_.classes);
    if (shared > Rows::kMostShuffled * kCount && 2 * shared > std::ssize(labels))
      room_.own_slots(labels, blank);
    return std::ssize(room_.classes);
  }

  [[nodiscard]] Index width() const { return 2 * kCount * rows_.blocks(); }

  /// The rows of one *leg* of steps are kept for the way back, and of the others only the first,
  /// from which they are found again. So they stay in cache, and memory grows with the root of the
  /// steps.
  [[nodiscard]] Index leg_steps() const {
    constexpr Index kCached = Index{1} << 19;
    const auto root = static_cast<Index>(std::sqrt(static_cast<double>(rows_.steps)));
    return std::min(rows_.steps, std::max(root, kCached / rows_.floats() / Index{sizeof(F)}));
  }
  [[nodiscard]] Index leg_begin(Index leg) const {
    if (leg < 0) return rows_.steps;
    return leg_ > 0 ? std::max<Index>(0, rows_.steps - (leg + 1) * leg_) : 0;
  }
  [[nodiscard]] F* history() const { return memory_ + rows_.floats(); }
  /// The row before a leg's first step.
  [[nodiscard]] F* checkpoint(Index leg) const {
    return leg_ > 0 ? history() + (leg_ + leg) * rows_.floats() : memory_;
  }

  /// Each step's chances are taken over the largest of them. Returns whether all are numbers.
  template <class T>
  bool find_chances(const T* scores, Index stride) {
    const std::span<const Label> classes = room_.classes;
    const Index half = width() / 2;
    for (Index step = 0; step < rows_.steps; ++step) {
      F* const own = chances_ + step * width() + half;
      hn::Store(W::all(-HUGE_VALF), D(), own + half - kCount);
      for (Index slot = 0; slot < std::ssize(classes); ++slot)
        own[slot] = scores[step * stride + classes[slot]];
    }
    auto is_bad = hn::FirstN(D(), 0);
    for (Index step = 0; step < rows_.steps; ++step) {
      F* const own = chances_ + step * width();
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

  /// Writes the leg's rows `stride` apart, and returns the last.
  HWY_NOINLINE const F* run_leg(Index leg, F* to, Index stride) const {
    const Rows rows = rows_;  // A copy, which the stores cannot alias.
    const Index width = this->width();
    const F* const chances = chances_;
    const F* from = checkpoint(leg);
    for (Index step = leg_begin(leg), end = leg_begin(leg - 1); step < end; ++step, to += stride) {
      rows.forward(step, chances + step * width, from, to);
      from = to;
    }
    return from;
  }

  HWY_NOINLINE void run_leg_back(Index leg, F* through) const {
    const Rows rows = rows_;
    const Index width = this->width();
    const Index begin = leg_begin(leg);
    const Label* const slots = room_.slots.data();
    for (Index step = leg_begin(leg - 1) - 1; step >= begin; --step) {
      F* const own = chances_ + step * width;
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
    for (Index step = begin, end = leg_begin(leg - 1); step < end; ++step) {
      F* const own = chances_ + step * width;
      auto total = hn::Zero(D());
      for (Index at = 0; at < width / 2; at += kCount)
        total = hn::Add(total, hn::Load(D(), own + at));
      const auto factor = hn::Div(W::all(1), hn::SumOfLanes(D(), total));
      for (Index at = 0; at < width / 2; at += kCount)
        hn::Store(hn::Mul(hn::Load(D(), own + at), factor), D(), own + at);
    }
  }

  CtcRoom& room_;
  Rows rows_;
  F* shifts_;
  F* chances_;
  Index leg_;            ///< Its steps; 0 if there is no way back.
  F* memory_ = nullptr;  ///< One row to work in, the history of a leg, and the checkpoints.
  F unit_ = 0;           ///< The power of the whole sum.
};

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
