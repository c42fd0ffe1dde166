#pragma once

#include <algorithm>
#include <vector>

#include "data/series/window_encoder.h"
#include "nn/architecture.h"
#include "nn/outcome.h"
#include "shoal/options.h"

namespace shoal {

/// One form of net, with the members of its ensemble.
struct SeriesNet {
  WindowSpec form{};
  std::vector<LayerSpec> hidden{};
  Loss loss = Loss::mae;
  std::vector<Outcome> members{};
  std::vector<float> weights{};  ///< Of the members that have some, end to end.

  /// A head for each step, with the constants of `head`, and a linear skip past any hidden layers.
  [[nodiscard]] Architecture arch(const WindowEncoder& encoder, Head head = {}) const {
    head.loss = loss;
    Architecture arch = Architecture::make(encoder.volume(), hidden,
                                           std::vector(encoder.horizon(), head), form.reach);
    arch.side = encoder.side_inputs();
    arch.skip = !hidden.empty();
    return arch;
  }
};

/// Nets that see the same signal: a series' own one, or those that all series share.
struct Ensemble {
  SeriesTransform view{};
  Options::Values point{};  ///< Of the sweep.
  double trust = 1;         ///< The share of each net's correction that is added to its anchor.
  std::vector<SeriesNet> nets{};

  [[nodiscard]] bool has_weights() const {
    return std::ranges::any_of(nets, [](const SeriesNet& net) { return !net.weights.empty(); });
  }
  /// Whether a job was stopped before some member's turn.
  [[nodiscard]] bool is_incomplete() const {
    return std::ranges::any_of(nets, [](const SeriesNet& net) {
      return std::ranges::count(net.members, Status::not_started, &Outcome::status) > 0;
    });
  }
  /// That of the member which fared worst; `completed` with none.
  [[nodiscard]] Status status() const {
    Status worst = Status::completed;
    for (const SeriesNet& net : nets) {
      for (const Outcome& member : net.members) worst = std::max(worst, member.status);
    }
    return worst;
  }
};

}  // namespace shoal
