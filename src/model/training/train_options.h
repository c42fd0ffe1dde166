#pragma once

#include "data/series/series.h"
#include "data/table/dataset.h"
#include "model/table/effort.h"
#include "model/trained_model.h"

namespace shoal {

/// One way to train a group: a point of the sweep, with all the other options.
struct Candidate {
  OptionValues point;
  TrainConfig config;
  // What the user chose, as against a default:
  bool has_layers = false;
  std::optional<Loss> loss{};

  Index variant = 0;  ///< For a table, its place in the model.
};

struct SharedFit;

/// What the trainer reads of a job's options.
struct TrainOptions {
  std::uint64_t seed = 0;
  std::optional<double> validate;
  std::optional<Loss> loss;  ///< If it was given outside any sweep.
  std::optional<Index> lags;
  std::optional<Index> season;
  std::optional<Gaps> gaps;
  Reading reading;
  ForecastRequest forecast;
  /// For tables: whether a new model is a blend, and not one net.
  bool blends = false;
  Effort effort = Effort::normal;
  bool keeps_wild = false;
  /// For series: whether the user said which nets to train, or else anything about how.
  bool chooses_nets = false;
  bool tunes_nets = false;
  /// For series whose ids are divided over jobs: where to record what they share, or what to
  /// follow.
  SharedFit* records = nullptr;
  const SharedFit* follows = nullptr;

  /// As the user wrote them: this job's own, and the same with those of --init.
  OptionValues given;
  OptionValues all;
  /// The points of the sweep of each. With no sweep there is one, with no options.
  std::vector<OptionValues> given_points;
  std::vector<OptionValues> points;
  std::function<Candidate(const OptionValues& point)> at;
};

/// Reads those two sets of options for a model, which must outlive the result.
using OptionsReader = TrainOptions (*)(const OptionValues& given, const OptionValues& all,
                                       const TrainedModel& model);

/// What a backtest's fold may see.
struct FoldView {
  bool is_fold = false;
  Index number = 0;
  std::optional<Tick> end{};  ///< The last time, if all series have the same.
};

}  // namespace shoal
