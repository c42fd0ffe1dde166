#pragma once

#include <algorithm>

#include "nn/layers/cells.h"
#include "nn/layers/stage.h"
#include "nn/layers/step_buffer.h"

namespace shoal {

/// A recurrent layer along whole sequences.
class CellStage final : public Stage {
 public:
  /// Its states begin at the unit `carried` of a carry.
  CellStage(const Ops& ops, const LayerConfig& config, Index carried, ThreadPool* pool)
      : ops_(ops), config_(config), cells_(ops, config), carried_(carried), pool_(pool) {}

  void load(std::span<const Route> routes, Index steps) override {
    routes_ = routes;
    steps_ = steps;
  }

  StepTile forward(const StepContext& ctx, const StepTile& in) override {
    const Index nets = ctx.pass.nets;
    spans_.clear();
    for (Index net = 0; net < nets; ++net) {
      for (const Span& span : routes_[net % routes_.size()].spans)
        spans_.emplace_back(span).net = net;
    }
    in_ = in;
    out_.resize(ops_, nets, steps_, config_.outputs);
    if (std::ranges::any_of(routes_, [&](const Route& own) { return own.steps < steps_; }))
      out_.clear(ops_);
    cells_.forward(batch_for(ctx), in, out_.tile());
    return out_.tile();
  }

  StepTile backward(const StepContext& ctx, const StepTile& delta, bool to_inputs) override {
    if (to_inputs) {
      in_delta_.resize(ops_, ctx.pass.nets, steps_, config_.inputs);
      in_delta_.clear(ops_);
    }
    cells_.backward(batch_for(ctx), in_, out_.tile(), delta, in_delta_.tile());
    return in_delta_.tile();
  }

 private:
  [[nodiscard]] SpanBatch batch_for(const StepContext& ctx) const {
    return {.nets = ctx.pass.nets,
            .steps = steps_,
            .spans = spans_,
            .weights = ctx.pass.weights,
            .net_stride = ctx.pass.net_stride,
            .same_weights = ctx.same_weights,
            .gradient = ctx.pass.gradient,
            .carry = ctx.carry.data != nullptr ? ctx.carry.from_unit(carried_) : StepTile{},
            .stats = ctx.stats,
            .pool = pool_};
  }

  const Ops& ops_;
  LayerConfig config_;
  Cells cells_;
  Index carried_;
  ThreadPool* pool_;
  std::span<const Route> routes_;
  Index steps_ = 0;
  std::vector<Span> spans_;
  StepTile in_;
  StepBuffer out_;
  StepBuffer in_delta_;
};

}  // namespace shoal
