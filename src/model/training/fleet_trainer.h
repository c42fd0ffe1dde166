#pragma once

#include <vector>

#include "data/table/groups.h"
#include "model/predictor.h"
#include "model/training/candidates.h"
#include "train/dist/engine.h"

namespace shoal {

/// An id needs this many rows for a net, unless the user asked to train on every row.
constexpr Index kLeastRows = 4;
/// With fewer rows than this, none is held out unless the user gave a share.
constexpr Index kLeastRowsToValidate = 20;

/// Trains an entry for each id of a table. Only the ids in flight have scaled rows in memory.
class FleetTrainer {
 public:
  /// `model` gives the variants, and the entries to continue from.
  FleetTrainer(const TrainedModel& model, const Candidates& candidates, const Settings& settings,
               const Encoder& encoder, const Groups& groups, Engine& engine);

  /// The nets to train, counting every point of a sweep.
  [[nodiscard]] Index nets() const { return nets_; }
  /// At its peak, and without the table.
  [[nodiscard]] double bytes_needed() const;

  [[nodiscard]] Load load() const;

  /// An entry for each group, in the groups' order.
  std::vector<Entry> run(JobControl& control) const;

 private:
  struct Rows;

  [[nodiscard]] const Entry* earlier(Index group) const;
  /// What the threads hold for the steps that they run.
  [[nodiscard]] double step_bytes() const;
  [[nodiscard]] Load load_of(Index group, const Candidate& candidate) const;
  /// An estimate of one net's time, for the meter.
  [[nodiscard]] Index cost(Index group, const Candidate& candidate) const;
  /// Whether the checkpoint has any net of the id with that seed.
  [[nodiscard]] bool resumes(std::uint64_t seed, Index points) const;
  Entry train_group(Index group, JobControl& control) const;
  [[nodiscard]] Rows prepare(std::vector<Index> usable, std::uint64_t seed,
                             const Entry*& earlier) const;
  Entry train_candidate(Index group, const Candidate& candidate, Index point, const Rows& rows,
                        const Entry* earlier, JobControl& control) const;

  const TrainedModel& model_;
  const Candidates& candidates_;
  const Encoder& encoder_;
  const Groups& groups_;
  Engine& engine_;
  Predictor predictor_;
  std::uint64_t seed_;
  std::optional<double> validate_;
  Index nets_ = 0;
  std::vector<Index> steps_;  ///< Of each group: its rows, or the steps of their recordings.
  Index longest_sequence_;
};

}  // namespace shoal
