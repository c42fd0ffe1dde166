// One step of CTC's forward and backward sums.
//
// The states come in pairs: pair i is the blank before label i, and that label. The last pair has
// only its blank. Vectors run along the pairs, and a row holds for each vector its blanks, then its
// labels.

#if defined(SHOAL_CPU_CTC_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_CTC_ROWS_INL_H
#undef SHOAL_CPU_CTC_ROWS_INL_H
#else
#define SHOAL_CPU_CTC_ROWS_INL_H
#endif

#include <algorithm>

#include "backend/cpu/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// A step's `probs` are the probabilities of a CtcWorkspace's slots, as Wide vectors.
template <class F>
struct CtcRows {
  using W = Wide<F>;
  using D = TagOf<F>;
  using Slot = hwy::MakeSigned<F>;
  static constexpr Index kCount = W::kCount;
  static constexpr Index kPairs = 4 * kCount;  ///< The floats in a vector of pairs.
  /// In so many steps a mantissa drifts by less than 2^40, and two can still be multiplied.
  static constexpr Index kTidyEvery = 16;

  /// For so many vectors of slots, shuffles take less time than a gather.
  static constexpr Index kMostShuffled = kCount < 4 ? 0 : 4;

  Index labels;
  Index steps;
  Index slots;
  /// For each pair: where its label's mantissa lies in `probs`. It is negated, and less 1,
  /// if the label before is the same, and so cannot be left without a blank.
  const Slot* places;

  /// Of a slot's mantissa among the probabilities.
  static Index place_of(Index slot) { return slot / kCount * 2 * kCount + slot % kCount; }
  [[nodiscard]] bool has_own_slots() const { return slots > labels; }
  [[nodiscard]] Index blocks() const { return ceil_div(slots, kCount); }
  [[nodiscard]] Index vectors() const { return labels / kCount + 1; }
  [[nodiscard]] Index floats() const { return vectors() * kPairs; }
  /// The vectors that a path can be in at this step: it has had time to come, and has time to end.
  [[nodiscard]] Index first(Index step) const {
    return std::max<Index>(0, labels - steps + step - 1) / kCount;
  }
  [[nodiscard]] Index last(Index step) const { return std::min(labels, step + 1) / kCount; }

  /// Makes a row in which one pair's blank is 1, and all else is 0.
  void start(Index pair, F* row) const {
    for (Index at = 0; at < floats(); at += 2 * kCount) W::zero().store(row + at);
    row[pair / kCount * kPairs + kCount + pair % kCount] = 0;
  }

  /// The sums over the paths up to this step, from those up to the one before. They may be one row.
  HWY_INLINE void forward(Index step, const F* probs, const F* from, F* to) const {
    const auto up = turn(-1);
    const auto is_first = hn::FirstN(D(), 1);
    const W blank_prob = prob_of_blank(probs);
    const Index end = last(step) + 1;
    W below = W::zero();
    for (Index v = first(step); v < end; ++v) {
      const W blank = W::load(from + v * kPairs);
      const W label = W::load(from + v * kPairs + 2 * kCount);
      const W turned = label.pick(up);
      const W into_blank = blank + select(is_first, below, turned);
      const W into_label = label + select(repeats(v), blank, into_blank);
      below = turned;
      keep(step, into_blank * blank_prob, into_label * prob(v, probs), to + v * kPairs);
    }
    if (end < vectors()) keep(1, W::zero(), W::zero(), to + end * kPairs);
  }

  /// Takes `row`, the sums over the paths from the next step on, back to this one. `before` is what
  /// forward() gave for it. Writes the sum over all paths through each label to `through`, in units
  /// of two to the power `unit`, and returns that through the blanks.
  HWY_INLINE VecOf<F> backward(Index step, const F* probs, const F* before, F unit, F* row,
                               F* through) const {
    const auto down = turn(1);
    const auto is_inner = hn::FirstN(D(), kCount - 1);
    const W blank_prob = prob_of_blank(probs);
    const Index begin = first(step);
    W above = W::zero();
    auto blanks = hn::Zero(D());
    for (Index v = last(step); v >= begin; --v) {
      const W blank = W::load(row + v * kPairs);
      const W label = W::load(row + v * kPairs + 2 * kCount);
      const W from_blank = blank + label;
      const W turned = select(repeats(v), blank, from_blank).pick(down);
      const W from_label = label + select(is_inner, turned, above);
      above = turned;
      blanks = hn::Add(blanks, (W::load(before + v * kPairs) * from_blank).over(W::all(unit)));
      hn::Store((W::load(before + v * kPairs + 2 * kCount) * from_label).over(W::all(unit)), D(),
                through + v * kCount);
      keep(step, from_blank * blank_prob, from_label * prob(v, probs), row + v * kPairs);
    }
    return blanks;
  }

 private:
  using Slots = hn::RebindToSigned<D>;

  /// For Wide::pick(): lane i takes lane i + by, around the ends.
  static HWY_INLINE auto turn(Slot by) {
    return hn::IndicesFromVec(D(), hn::And(hn::Iota(Slots(), by), hn::Set(Slots(), kCount - 1)));
  }

  [[nodiscard]] HWY_INLINE auto repeats(Index v) const {
    return hn::RebindMask(D(), hn::Lt(hn::Load(Slots(), places + v * kCount), hn::Zero(Slots())));
  }

  [[nodiscard]] HWY_INLINE W prob_of_blank(const F* probs) const {
    const F* own = probs + place_of(slots - 1);
    return {W::all(own[0]), W::all(own[kCount])};
  }

  [[nodiscard]] HWY_INLINE W prob(Index v, const F* probs) const {
    if (has_own_slots()) return W::load(probs + 2 * v * kCount);
    auto own = hn::Load(Slots(), places + v * kCount);
    own = hn::Xor(own, hn::BroadcastSignBit(own));
    if (blocks() > kMostShuffled)
      return {hn::GatherIndex(D(), probs, own), hn::GatherIndex(D(), probs + kCount, own)};
    const auto lanes = hn::IndicesFromVec(D(), hn::And(own, hn::Set(Slots(), kCount - 1)));
    W found = W::load(probs).pick(lanes);
    SHOAL_UNROLL for (Index block = 1; block < kMostShuffled; ++block) {
      if (block == blocks()) break;
      const auto is_here = hn::Gt(own, hn::Set(Slots(), static_cast<Slot>(2 * block * kCount - 1)));
      found = select(hn::RebindMask(D(), is_here), W::load(probs + 2 * block * kCount).pick(lanes),
                     found);
    }
    return found;
  }

  static HWY_INLINE void keep(Index step, const W& blank, const W& label, F* to) {
    if (HWY_UNLIKELY(step % kTidyEvery == 0)) {
      blank.normalised().store(to);
      label.normalised().store(to + 2 * kCount);
    } else {
      blank.store(to);
      label.store(to + 2 * kCount);
    }
  }
};

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
