#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "nn/layers/ctc_head.h"
#include "nn/layers/slice.h"
#include "nn/layers/stage.h"
#include "nn/layers/step_buffer.h"

namespace shoal {

/// What Network is, for an architecture that reads steps. The layers up to the last that looks
/// along the steps run on all of them, as stages. The rest, its *head*, runs on the rows alone. In
/// an architecture that labels steps, all layers are stages.
///
/// Its memory grows with the steps that it is given. One thread calls it at a time.
class StepNetwork {
 public:
  /// Takes the outputs of `rows` rows from `first` on. Many threads may call it.
  using Sink = std::function<void(const Tile& outputs, Index first, Index rows)>;

  /// The pool is the CPU's, and null on a GPU.
  StepNetwork(const Ops& ops, const Architecture& arch, ThreadPool* pool);

  /// For the calls that follow, which all of these must outlive. There is a route for each net, or
  /// one for all. `inputs` are those of their steps, with zeros beyond a net's own. `source` fills
  /// the head's tiles for `rows`, which a source that knows its rows may leave empty.
  void load(std::span<const Route> routes, const StepTile& inputs, const RowSource& source,
            std::span<const Index> rows);

  /// As Network::run(). The outputs go to `sink`, if there is one.
  void run(const StepContext& ctx, float scale, std::span<double> sums, const Sink& sink = {});

  /// After run() of an architecture that labels steps, which calls no sink: the packed outputs of
  /// all steps.
  [[nodiscard]] const StepTile& step_outputs() const { return outputs_; }

  [[nodiscard]] const Architecture& arch() const { return arch_; }

 private:
  /// Returns the gradient by `outputs_`, if the pass has one.
  StepTile run_head(const StepContext& ctx, float scale, std::span<double> sums, const Sink& sink);

  const Ops& ops_;
  Architecture arch_;
  std::vector<std::unique_ptr<Stage>> stages_;
  Index first_trained_ = 0;  ///< The stages below it have no weights.
  std::optional<Slice> head_;
  std::optional<CtcHead> ctc_;  ///< In its place.
  StepTile inputs_;
  StepTile outputs_;  ///< Of the last stage.
  const RowSource* source_ = nullptr;
  std::span<const Index> rows_;
  StepBuffer delta_;
};

}  // namespace shoal
