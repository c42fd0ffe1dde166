#pragma once

#include <span>
#include <string>

#include "api/report/model_report.h"

namespace shoal {

/// The score of all ids together. Ids scored on their training rows count only if all are.
struct Overall {
  Overall(const Schema& schema, std::span<const GroupModel> groups);

  /// What it was taken on.
  [[nodiscard]] std::string heading(const TrainedModel& model) const;

  bool validated = false;
  bool in_doubt = false;
  Score score;
  Index ids = 0;
  Index wins = 0;
};

}  // namespace shoal
