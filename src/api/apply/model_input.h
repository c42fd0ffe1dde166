#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/internals.h"
#include "api/options/settings.h"
#include "data/table/dataset.h"
#include "shoal/table.h"
#include "train/dist/engine.h"

namespace shoal {

/// New rows for a model, read as it read its own.
class ModelInput {
  std::vector<std::string> event_warnings_;
  std::optional<TrainedModel> with_events_;  ///< The model with the dates of --events.

 public:
  ModelInput(const TrainedModel& whole, const Data& source, const Settings& given, Use use);

  /// Whether the rows have the model's id columns. With --id they need not.
  [[nodiscard]] bool has_ids() const { return has_ids_; }
  /// How many steps to forecast. Throws if --horizon asks for more than the model gives.
  [[nodiscard]] Index horizon() const;
  /// The time of --start, if it is given.
  [[nodiscard]] std::optional<Tick> start() const;

  /// The start of `predict`'s table: the id, recording, sequence and time columns, as they were
  /// read.
  Frame leading_columns(bool with_time = true);

  /// In a table with a row for each of the data's, gives a repeated row the answer of the first.
  void answer_repeats(Frame& answers) const;

  /// Those whose recordings cannot be used.
  [[nodiscard]] Index rows_unusable() const {
    const Recordings* recordings = data->encoder.recordings();
    return recordings != nullptr ? std::ssize(recordings->row_errors()) : 0;
  }

  /// Adds the warning, or with --strict throws it.
  void warn_or_fail(std::string problem);

  /// With the warnings so far.
  template <class Scores>
  [[nodiscard]] Report report_of(Scores scores) {
    const auto result = std::make_shared<const Scores>(std::move(scores));
    reported_scores = result;
    const auto schema =
        std::make_shared<const Schema>(model.is_merged() ? model.schema : data->schema());
    return Internals::report({[=] { return evaluation_text(*schema, *result); },
                              [=] { return evaluation_json(*schema, *result); }, warnings});
  }

  const TrainedModel& model;  ///< With --id, the part of a merged model that has it.
  const Use use;
  const Settings settings;                  ///< With the model's own where they were not given.
  const bool asks_for_quantiles;            ///< Rather than taking the model's.
  const std::optional<std::string> chosen;  ///< By --id.
  std::vector<std::string> warnings;
  Engine engine;
  std::unique_ptr<Dataset> data;  ///< For a merged model, it has read nothing but the ids.
  std::any reported_scores;       ///< A pointer to what report_of() was given.

 private:
  void check_gaps();

  /// With another --threshold, or with the table's names if the model goes by position.
  std::optional<Schema> adapted_;
  bool has_ids_ = true;
};

/// How the model's rows were meant, and its quantiles, hold unless others are given.
Settings with_kept_options(const Settings& settings, const TrainedModel& model);

/// The id that --id names, if it is given. Throws if the model lacks it.
std::optional<std::string> chosen_id(const TrainedModel& model, const Settings& settings);

}  // namespace shoal
