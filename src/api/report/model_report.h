#pragma once

#include <span>
#include <string>

#include "model/file/schema_json.h"
#include "model/trained_model.h"

namespace shoal {

/// The score of all ids together. Ids scored on their training rows count only if all are.
struct Overall {
  Overall(const Schema& schema, std::span<const Entry> entries);

  /// What it was taken on.
  [[nodiscard]] std::string heading(const TrainedModel& model) const;

  bool validated = false;
  bool in_doubt = false;
  Score score;
  Index ids = 0;
  Index wins = 0;
};

Json net_json(const Outcome& net, bool with_curve);

// Each describes `entries`, which are all of the fleet's or just some.

/// How each column is read, the nets, how their training ended, and their scores.
std::string model_text(const TrainedModel& model, std::span<const Entry> entries);

/// A line for each net.
std::string nets_text(const TrainedModel& model, std::span<const Entry> entries);

Json model_json(const TrainedModel& model, std::span<const Entry> entries, bool with_curves);

}  // namespace shoal
