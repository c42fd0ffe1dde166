#include <algorithm>

#include "nn/layers/stage.h"
#include "nn/layers/step_buffer.h"

namespace shoal {
namespace {

/// Picks for each route, of which none is taken at first.
class PickList {
 public:
  void reset(Index routes, Index count) {
    steps_.assign(routes * count, -1);
    count_ = count;
    is_shared_ = routes == 1;
  }
  Index& operator()(Index route, Index step) { return steps_[route * count_ + step]; }

  void copy(const Ops& ops, Index nets, Index units, const StepTile& in, bool add,
            const StepTile& out) const {
    ops.copy_steps({nets, units, count_}, {steps_.data(), is_shared_ ? 0 : count_}, in, add, out);
  }

 private:
  std::vector<Index> steps_;
  Index count_ = 0;
  bool is_shared_ = true;
};

class TapStage final : public Stage {
 public:
  TapStage(const Ops& ops, const LayerConfig& convolution, Index carried)
      : ops_(ops),
        along_(convolution.along),
        units_(convolution.scan.in.channels),
        carried_(carried),
        taps_(along_.taps) {}

  void load(std::span<const Route> routes, Index steps) override {
    steps_ = steps;
    const Index count = std::ssize(routes);
    const Index past = along_.reach() - 1;
    for (Tap& tap : taps_) {
      tap.there.reset(count, steps);
      tap.back.reset(count, steps);
      tap.earlier.reset(count, std::min(steps, past));
    }
    for (PickList* list : {&all_carried_, &latest_, &still_carried_}) list->reset(count, past);
    for (Index route = 0; route < count; ++route) {
      for (const Span& span : routes[route].spans) load_span(route, span);
    }
  }

  StepTile forward(const StepContext& ctx, const StepTile& in) override {
    const Index nets = ctx.pass.nets;
    const StepTile out = out_.resize(ops_, nets, steps_, along_.taps * units_);
    for (Index tap = 0; tap < along_.taps; ++tap)
      taps_[tap].there.copy(ops_, nets, units_, in, false, out.from_unit(tap * units_));
    if (ctx.carry.data == nullptr) return out;

    const StepTile carry{ctx.carry.data + carried_, units_, ctx.carry.net_stride};
    const StepTile earlier = earlier_.resize(ops_, nets, along_.reach() - 1, units_);
    all_carried_.copy(ops_, nets, units_, carry, false, earlier);
    for (Index tap = 0; tap < along_.taps; ++tap)
      taps_[tap].earlier.copy(ops_, nets, units_, earlier, true, out.from_unit(tap * units_));
    latest_.copy(ops_, nets, units_, in, false, carry);
    still_carried_.copy(ops_, nets, units_, earlier, true, carry);
    return out;
  }

  StepTile backward(const StepContext& ctx, const StepTile& delta, bool to_inputs) override {
    if (!to_inputs) return {};
    const StepTile out = in_delta_.resize(ops_, ctx.pass.nets, steps_, units_);
    for (Index tap = 0; tap < along_.taps; ++tap)
      taps_[tap].back.copy(ops_, ctx.pass.nets, units_, delta.from_unit(tap * units_), tap > 0,
                           out);
    return out;
  }

 private:
  struct Tap {
    PickList there;
    PickList back;
    PickList earlier;  ///< From the carry.
  };

  void load_span(Index route, const Span& span) {
    const Index past = along_.reach() - 1;
    for (Index tap = 0; tap < along_.taps; ++tap) {
      for (Index step = 0; step < span.count; ++step) {
        const Index seen = step + tap * along_.dilation - along_.before;
        if (seen < 0 && span.resumes) taps_[tap].earlier(route, step) = past + seen;
        if (seen < 0 || seen >= span.count) continue;
        taps_[tap].there(route, span.first + step) = span.first + seen;
        taps_[tap].back(route, span.first + seen) = span.first + step;
      }
    }
    for (Index i = 0; i < past; ++i) {
      const Index step = span.count - past + i;
      if (span.resumes) all_carried_(route, i) = i;
      if (span.saves && step >= 0) latest_(route, i) = span.first + step;
      if (span.saves && step < 0 && span.resumes) still_carried_(route, i) = past + step;
    }
  }

  const Ops& ops_;
  Slide along_;
  Index units_;
  Index carried_;
  Index steps_ = 0;
  std::vector<Tap> taps_;
  PickList all_carried_;
  PickList latest_;
  PickList still_carried_;
  StepBuffer earlier_;
  StepBuffer out_;
  StepBuffer in_delta_;
};

class RowStage final : public Stage {
 public:
  RowStage(const Ops& ops, Index units, Index reversed)
      : ops_(ops), units_(units), reversed_(reversed), ways_(reversed > 0 ? 2 : 1) {}

  void load(std::span<const Route> routes, Index steps) override {
    steps_ = steps;
    is_idle_ = reversed_ == 0 && std::ranges::all_of(routes, [](const Route& route) {
                 return std::ssize(route.lasts) == route.steps;
               });
    if (is_idle_) return;
    rows_ = 0;
    for (const Route& route : routes) rows_ = std::max<Index>(rows_, std::ssize(route.lasts));
    for (Way& way : ways_) {
      way.there.reset(std::ssize(routes), rows_);
      way.back.reset(std::ssize(routes), steps);
      for (Index route = 0; route < std::ssize(routes); ++route) {
        const Route& own = routes[route];
        for (Index row = 0; row < std::ssize(own.lasts); ++row) {
          const Index step = &way == ways_.data() ? own.lasts[row] : own.spans[row].first;
          way.there(route, row) = step;
          way.back(route, step) = row;
        }
      }
    }
  }

  StepTile forward(const StepContext& ctx, const StepTile& in) override {
    return is_idle_ ? in
                    : move(ctx, &Way::there, in, out_.resize(ops_, ctx.pass.nets, rows_, units_));
  }

  StepTile backward(const StepContext& ctx, const StepTile& delta, bool /*to_inputs*/) override {
    return is_idle_ ? delta
                    : move(ctx, &Way::back, delta,
                           in_delta_.resize(ops_, ctx.pass.nets, steps_, units_));
  }

 private:
  struct Way {
    PickList there;
    PickList back;
  };

  StepTile move(const StepContext& ctx, PickList Way::*list, const StepTile& in,
                const StepTile& out) const {
    const Index first = units_ - reversed_;
    (ways_.front().*list).copy(ops_, ctx.pass.nets, first, in, false, out);
    if (reversed_ > 0)
      (ways_.back().*list)
          .copy(ops_, ctx.pass.nets, reversed_, in.from_unit(first), false, out.from_unit(first));
    return out;
  }

  const Ops& ops_;
  Index units_;
  Index reversed_;
  std::vector<Way> ways_;
  Index steps_ = 0;
  Index rows_ = 0;
  bool is_idle_ = false;  ///< Every step is a row.
  StepBuffer out_;
  StepBuffer in_delta_;
};

}  // namespace

std::unique_ptr<Stage> make_tap_stage(const Ops& ops, const LayerConfig& convolution,
                                      Index carried) {
  return std::make_unique<TapStage>(ops, convolution, carried);
}

std::unique_ptr<Stage> make_row_stage(const Ops& ops, Index units, Index reversed) {
  return std::make_unique<RowStage>(ops, units, reversed);
}

}  // namespace shoal
