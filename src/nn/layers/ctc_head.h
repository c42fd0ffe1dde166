#pragma once

#include <memory>
#include <vector>

#include "nn/layers/stage.h"
#include "nn/layers/step_buffer.h"

namespace shoal {

/// Holds the outputs of all steps against their routes' transcripts.
class CtcHead {
 public:
  CtcHead(const Ops& ops, Index classes, ThreadPool* pool)
      : ops_(ops), classes_(classes), lattice_(ops.lattice(pool)) {}

  /// As Stage::load().
  void load(std::span<const Route> routes, Index steps) {
    routes_ = routes;
    steps_ = steps;
  }

  /// Adds each net's loss to `sums`. `logits` are packed, as a StepBuffer's are. If the pass has a
  /// gradient, returns that of the losses times `scale` by them.
  StepTile run(const Pass& pass, const StepTile& logits, float scale, std::span<double> sums) {
    items_.clear();
    Index covered = 0;
    for (Index net = 0; net < pass.nets; ++net) {
      const Route& route = routes_[net % routes_.size()];
      for (std::size_t row = 0; row < route.spans.size(); ++row) {
        const auto& [labels, weight] = route.transcripts[row];
        if (weight == 0) continue;
        const Span& span = route.spans[row];
        items_.push_back({net * logits.net_stride + span.first * classes_, span.count, labels,
                          weight * scale, weight, net});
        covered += span.count;
      }
    }
    StepTile delta;
    if (pass.gradient != nullptr) {
      delta = delta_.resize(ops_, pass.nets, steps_, classes_);
      if (covered < pass.nets * steps_) delta_.clear(ops_);
    }
    lattice_->add({logits.data, classes_, classes_, kBlank, true, items_, delta.data}, sums);
    return delta;
  }

 private:
  const Ops& ops_;
  Index classes_;
  std::unique_ptr<CtcLattice> lattice_;
  std::span<const Route> routes_;
  Index steps_ = 0;
  std::vector<CtcItem> items_;
  StepBuffer delta_;
};

}  // namespace shoal
