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
  CellStage(const Ops& ops, const LayerConfig& arch, Index carried, ThreadPool* pool)
      : ops_(ops), arch_(arch), cells_(ops, arch), carried_(carried), pool_(pool) {}

  void load(std::span<const Route> routes, Index steps) override {
    routes_ = routes;
    steps_ = steps;
  }

  StepTile forward(const Trip& trip, const StepTile& in) override {
    const Index nets = trip.pass.nets;
    spans_.clear();
    for (Index net = 0; net < nets; ++net) {
      for (const Span& span : routes_[net % routes_.size()].spans)
        spans_.emplace_back(span).net = net;
    }
    in_ = in;
    out_.resize(ops_, nets, steps_, arch_.outputs);
    if (std::ranges::any_of(routes_, [&](const Route& own) { return own.steps < steps_; }))
      out_.clear(ops_);
    cells_.forward(walk_for(trip), in, out_.tile());
    return out_.tile();
  }

  StepTile backward(const Trip& trip, const StepTile& delta, bool to_inputs) override {
    if (to_inputs) {
      in_delta_.resize(ops_, trip.pass.nets, steps_, arch_.inputs);
      in_delta_.clear(ops_);
    }
    cells_.backward(walk_for(trip), in_, out_.tile(), delta, in_delta_.tile());
    return in_delta_.tile();
  }

 private:
  [[nodiscard]] Walk walk_for(const Trip& trip) const {
    return {.nets = trip.pass.nets,
            .steps = steps_,
            .spans = spans_,
            .weights = trip.pass.weights,
            .net_stride = trip.pass.net_stride,
            .same_weights = trip.same_weights,
            .gradient = trip.pass.gradient,
            .carry = trip.carry.data != nullptr ? trip.carry.from_unit(carried_) : StepTile{},
            .sweeps = trip.sweeps,
            .pool = pool_};
  }

  const Ops& ops_;
  LayerConfig arch_;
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
