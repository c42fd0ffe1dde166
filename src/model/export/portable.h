#pragma once

#include <span>
#include <vector>

#include "model/export/input_columns.h"
#include "model/table/answers.h"
#include "model/trained_model.h"

namespace shoal {

/// One id's nets with all that lies before and after them, as every format needs it.
///
/// A row's inputs are the dense ones, the target means, the one-hot inputs and the ramps.
struct Portable {
  struct Part : PlainNets::Part {
    std::vector<TargetDecoder> decoders;  ///< One for each target.

    /// A net has no weights if `first_sums` is its only layer.
    [[nodiscard]] Index nets() const {
      return weights.empty() ? 1 : std::ssize(weights) / arch.weights();
    }
    [[nodiscard]] std::span<const float> weights_of(Index net) const {
      return std::span(weights).subspan(net * arch.weights(), arch.weights());
    }
    /// Of each of its nets in the answer.
    [[nodiscard]] double net_share() const { return share / static_cast<double>(nets()); }
  };

  /// The target means of one column. A value that has none gets zeros.
  struct Means {
    Index source = 0;  ///< A dense input, or after those a category.
    Index first_input = 0;
    /// A dense input's values before they are bounded or scaled, in rising order.
    std::vector<double> keys{};
    std::vector<float> rows{};  ///< `mean_width` for each key, or for each level of a category.
  };

  /// (x - start) / width within `low` and `high`, for a dense input x that is scaled but not
  /// compressed.
  struct Ramp {
    Index source;
    float start;
    float width;
    float low;
    float high;
  };

  /// Throws for a model that no format can hold exactly. `model` must outlive it.
  Portable(const TrainedModel& model, const GroupModel& group)
      : Portable(model, group.table->scaling, group.member().plain_nets()) {}

  /// The first part's. The others have the same outputs and reach.
  [[nodiscard]] const Architecture& arch() const { return parts.front().arch; }
  /// Whether that target has an answer.
  [[nodiscard]] bool is_trained(Index target) const {
    return parts.front().decoders[target].trained;
  }
  /// The rows whose inputs lie side by side in the net's.
  [[nodiscard]] Index lags() const { return arch().reads_steps() ? 1 : schema.lags; }
  /// Whether the rows belong together, as one series or sequence.
  [[nodiscard]] bool joins_rows() const { return schema.has_series() || arch().reads_steps(); }

  const Schema& schema;
  InputColumns input_columns;
  std::vector<Bounds> bounds;  ///< Of the dense inputs before they are scaled, or empty for none.
  std::vector<Scale> scales;   ///< Of the dense inputs.
  bool compresses;             ///< Whether TableEncoding::compressed() then applies to those.
  Index mean_width = 0;
  std::vector<Means> means;
  std::vector<Ramp> ramps;
  std::vector<double> first_sums;  ///< As in PlainNets.
  Index inputs = 0;                ///< Of one row.
  /// Each has a share, but perhaps for a first one whose outputs others add.
  std::vector<Part> parts;

 private:
  Portable(const TrainedModel& model, const Scaling& scaling, PlainNets nets);
};

/// Whether some of them are not infinite.
bool excludes_any(std::span<const Bounds> bounds);

}  // namespace shoal
