#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/core/fields.h"
#include "model/table/effort.h"
#include "train/train_config.h"

namespace shoal {

/// One kind of net in a blend.
struct NetKind {
  std::string layers;  ///< As --net spells them.
  float first_l1 = 0;  ///< As in an OptimizerConfig.
  float last_l1 = 0;
  float rate = 0;
  /// Where the targets allow: whether it learns the logarithm of the mean, with a Poisson loss,
  bool has_log_link = false;
  /// or else what the linear model leaves, which is then added back.
  bool adds_linear = false;
  /// A later kind trains after the first kind's net of its fold, and each column is scaled by its
  /// importance to that net, to this power.
  float importance_power = 0;
  bool has_ramps = true;
};

void visit_fields(Fields& fields, NetKind& kind);

/// What a blend is made of. docs/internals/blend.md gives the measurements behind these.
struct BlendRecipe {
  /// For an id of so many rows, with so many dense inputs. `validate` is the share of the rows in
  /// one fold, if the user gave it.
  BlendRecipe(Effort effort, Index rows, Index dense_inputs, std::optional<double> validate = {});

  /// How a net of that kind trains on so many rows, where `config` leaves it open.
  [[nodiscard]] OptimizerConfig optimizer(const TrainConfig& config, const NetKind& kind,
                                          const Architecture& arch, Index rows) const;

  Effort effort;
  bool is_lean;
  Index folds = 5;
  Index ramps = 32;      ///< For each number, at most.
  Index one_hots = 256;  ///< For each category, at most.
  std::vector<NetKind> kinds;
};

}  // namespace shoal
