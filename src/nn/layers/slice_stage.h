#pragma once

#include "nn/layers/slice.h"
#include "nn/layers/stage.h"
#include "nn/layers/step_buffer.h"

namespace shoal {

/// A slice that runs on all steps. It keeps only its outputs, and finds the rest again on the way
/// back.
class SliceStage final : public Stage {
 public:
  SliceStage(const Ops& ops, const Architecture& arch, Index first, Index last, ThreadPool* pool)
      : ops_(ops), slice_(ops, arch, first, last, pool) {}

  void load(std::span<const Route> /*routes*/, Index steps) override { steps_ = steps; }

  StepTile forward(const StepContext& ctx, const StepTile& in) override {
    in_ = in;
    const Index units = slice_.arch().outputs();
    const StepTile out = out_.resize(ops_, ctx.pass.nets, steps_, units);
    Pass whole = ctx.pass;
    whole.gradient = nullptr;
    const auto run_tile = [&](Network& network, const Pass& pass, Index first, auto) {
      ops_.to_steps({pass.nets, units, pass.rows}, {units}, run(network, pass, first),
                    out.from_step(first));
    };
    slice_.for_each_tile(whole, steps_, {}, std::cref(run_tile));
    return out;
  }

  StepTile backward(const StepContext& ctx, const StepTile& delta, bool to_inputs) override {
    const Index inputs = slice_.arch().inputs();
    const Index units = slice_.arch().outputs();
    if (to_inputs) in_delta_.resize(ops_, ctx.pass.nets, steps_, inputs);
    slice_.for_each_tile(
        ctx.pass, steps_, {}, [&](Network& network, const Pass& pass, Index first, auto) {
          run(network, pass, first);
          ops_.from_steps({pass.nets, units, pass.rows}, {units}, delta.from_step(first),
                          network.output_delta());
          network.backward(pass);
          if (to_inputs) {
            ops_.to_steps({pass.nets, inputs, pass.rows}, {inputs}, network.input_delta(pass),
                          in_delta_.tile().from_step(first));
          }
        });
    return in_delta_.tile();
  }

 private:
  const Tile& run(Network& network, const Pass& pass, Index first) const {
    const Index inputs = slice_.arch().inputs();
    ops_.from_steps({pass.nets, inputs, pass.rows}, {inputs}, in_.from_step(first),
                    network.batch());
    return network.forward(pass);
  }

  const Ops& ops_;
  Slice slice_;
  Index steps_ = 0;
  StepTile in_;
  StepBuffer out_;
  StepBuffer in_delta_;
};

}  // namespace shoal
