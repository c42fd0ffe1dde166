#pragma once

#include <span>
#include <string>

#include "api/train_job.h"
#include "io/frame.h"

// The steps of one training job whose ids are divided over processes, as
// docs/internals/divided-jobs.md describes. Each takes the options of the whole job.

namespace shoal {

/// JSON that tells which of the table's columns such a job must look at. It needs no rows. With a
/// `model`, which may be null, the job applies that.
std::string part_roles(const Table& table, const Model* model, const Options& options);

/// For each row: its `id`, and in `has_target` 1 or 0.
Table part_ids(const Table& table, const Model* model, const Options& options);

struct PartPlan {
  std::string bytes;  ///< Only the same release can read them.
  Report report;      ///< It has nothing but warnings.
};

/// Chooses the schema from the `tallies` that make_tally() takes, and trains what a forecaster's
/// series share on `sample`, which has whole ids.
PartPlan plan_parts(const Table& sample, std::span<const Table> tallies, const Options& options);

/// Trains some whole ids by a plan. Its report says only whether any was `trained`.
Training train_part(const Table& part, std::string_view plan, const Options& options);

/// Joins the models of parts that followed one plan. The report describes the result.
Training join_parts(std::span<const Model> parts);

}  // namespace shoal
