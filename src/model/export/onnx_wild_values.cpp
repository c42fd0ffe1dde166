// What wild_steps() finds, as ONNX nodes.

#include "model/export/onnx_wild_values.h"

#include <cmath>
#include <numbers>

#include "data/series/wild_values.h"

namespace shoal::onnx {
namespace {

Tensor is_all_nines(const Tensor& value) {
  const Tensor size = abs(value);
  const Tensor rest = pow(10, floor(log(size) / std::numbers::ln10 + 0.5)) - size;
  const Tensor units = vector_of(value, {1, 0.1, 0.01});
  return both(negated(less(size, 99)), any(less(abs(rest - units), units / 100), 0));
}

class WildNodes {
 public:
  explicit WildNodes(const Tensor& values)
      : values_(values), tame_(head(sorted(values), count(negated(is_nan(values)), 0))) {}

  Tensor find() {
    drop_slips();
    drop_mark(true);
    drop_mark(false);
    drop_slips();
    return where(is_outside(tame_), kNoValue, values_);
  }

 private:
  [[nodiscard]] Tensor is_outside(const Tensor& kept) const {
    return either(less(values_, slice(kept, 0, 0, 1)), less(slice(kept, 0, -1), values_));
  }

  [[nodiscard]] Tensor has_pattern(const Tensor& kept) const {
    const Tensor is_left_out = both(is_outside(kept), negated(is_outside(tame_)));
    const Tensor number = count(is_left_out, 0);
    const Tensor places = range(length(values_));
    const Tensor steps = sorted(where(is_left_out, places, kNoValue));
    const Tensor end = at(steps, number - 1) + 1;
    const Tensor is_stretch = equal(end - slice(steps, 0, 0, 1), number);
    const Tensor has_next = less(places + 1, number);
    const Tensor gaps = at(steps, places + 1) - steps;
    const Tensor is_regular = negated(less(5 * lowest(where(has_next, gaps, HUGE_VAL), 0),
                                           4 * highest(where(has_next, gaps, 0), 0)));
    return either(both(both(less(1, number), is_stretch), equal(end, length(values_))),
                  both(both(less(2, number), negated(is_stretch)), is_regular));
  }

  /// If `drops`, only the tame values from `begin` to before `end` stay so.
  void narrow(const Tensor& drops, const Tensor& begin, const Tensor& end) {
    tame_ = part(tame_, where(drops, begin, 0), where(drops, end, length(tame_)));
  }

  void drop_slips() {
    const Tensor size = length(tame_);
    const Tensor most = where(less(size, WildLimits::kLeastValues), 0,
                              at_most(floor(size / 4), 3 + floor(size / 100)));
    const Tensor far_alone = where(both(negated(less(size, WildLimits::kManyValues)),
                                        less(10 * count(equal(tame_, 0), 0), size)),
                                   vector_of(size, {WildLimits::kFarAlone}), WildLimits::kFar);
    const Tensor middle = abs(at(tame_, floor(size / 2)));
    // The state is the bulk's first and last place, and the edge that grew last: 0 or 1.
    const auto can_grow = [&](const Tensors& now) {
      const Tensor edges = at(tame_, now[0]);
      const Tensor next = now[0] + std::vector{-1.0, 1.0};
      const Tensor extent = at_least(slice(edges, 0, 1) - slice(edges, 0, 0, 1), middle);
      const Tensor far =
          where(either(equal(next, 0), equal(next, size - 1)), far_alone, WildLimits::kFar);
      const Tensor gaps = abs(at(tame_, next, kNoValue) - edges);
      return both(negated(is_nan(gaps)),
                  either(equal(extent, 0), negated(less(far * extent, gaps))));
    };
    const auto grow = [&](const Tensors& now) {
      const Tensor edge = where(at(can_grow(now), now[1]), now[1], 1 - now[1]);
      return Tensors{now[0] + concat({edge - 1, edge}, 0), edge};
    };
    const Tensor bulk = loop(
                            {concat({most, size - 1 - most}, 0), vector_of(size, {1})},
                            [&](const Tensors& now) { return any(can_grow(now), 0); }, grow)
                            .front();
    const Tensor begin = slice(bulk, 0, 0, 1);
    const Tensor end = slice(bulk, 0, 1) + 1;
    narrow(negated(has_pattern(part(tame_, begin, end))), begin, end);
  }

  void drop_mark(bool is_lowest) {
    const Tensor size = length(tame_);
    const Tensor mark = is_lowest ? slice(tame_, 0, 0, 1) : slice(tame_, 0, -1);
    const Tensor repeats = count(equal(tame_, mark), 0);
    const Tensor can_drop = both(less(1, size - repeats), negated(equal(mark, 0)));
    const Tensor dropped = where(can_drop, repeats, 0);
    const Tensor begin = is_lowest ? dropped : vector_of(size, {0});
    const Tensor end = is_lowest ? size : size - dropped;
    const Tensor others = part(tame_, begin, end);
    const Tensor low = slice(others, 0, 0, 1);
    const Tensor high = slice(others, 0, -1);
    const Tensor gap = is_lowest ? low - mark : mark - high;
    const Tensor extent = at_least(high - low, abs(at(others, floor(length(others) / 2))));
    const Tensor is_negative = less(mark, 0);
    const auto lies_beyond = [&](const Tensor& if_negative, const Tensor& otherwise) {
      return both(less(low, high), less(where(is_negative, if_negative, otherwise), gap));
    };
    const Tensor far = WildLimits::kFarMark * extent;
    const Tensor is_nines = is_all_nines(mark);
    const Tensor as_nines = either(both(is_negative, negated(less(low, 0))),
                                   lies_beyond(WildLimits::kFarMark * (high - low), far));
    const Tensor as_repeats =
        both(both(less(1, repeats), lies_beyond(far, WildLimits::kFar * extent)),
             negated(has_pattern(others)));
    narrow(either(both(is_nines, as_nines), both(negated(is_nines), as_repeats)), begin, end);
  }

  Tensor values_;
  Tensor tame_;  ///< The values that are not wild, rising.
};

}  // namespace

Tensor without_wild(const Tensor& values) {
  return WildNodes(values).find();
}

}  // namespace shoal::onnx
