#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table/class_options.h"
#include "data/table/infer_schema.h"
#include "model/training/train_options.h"
#include "train/dist/device_list.h"

namespace shoal {

/// A job's options as typed values. option_table.cpp declares each option with the field that it
/// sets, here or in one of the parts. The functions give what follows from several options.
class Settings {
 public:
  /// Throws a UsageError for an unknown option or a bad value.
  explicit Settings(OptionValues values = {});

  // The parts that other layers take.
  Roles columns{};  ///< As given; roles() completes them.
  CsvRequest csv{};
  DeviceOptions devices{};
  TrainOptions training{};  ///< As given; for_trainer() completes them.
  ForecastRequest forecast{};
  TrainConfig net{};  ///< As given; config() completes it.

  // Files, and what to say.
  std::optional<std::string> output, page, labels, future, init, id;
  std::vector<std::string> events;
  bool json = false;
  bool quiet = false;
  bool strict = false;

  // How to read the data.
  std::vector<std::string> missing_marks;
  std::optional<std::string> sheet;
  std::optional<Index> given_horizon, stack;

  // What to train.
  std::optional<std::vector<LayerSpec>> layers;
  std::optional<Optimizer> given_optimizer;
  std::vector<std::string> constants, sweep;  ///< Each is NAME=VALUE.
  Index runs = 1;
  std::optional<Pooling> given_pooling;
  std::vector<ClassOption> class_weights, thresholds;

  // When to stop.
  double max_seconds = HUGE_VAL;
  std::optional<double> checkpoint_seconds;  ///< Infinite for never.
  bool resume = false;
  bool has_first_defaults = false;  ///< No option; see JobCheckpoint::has_first_defaults().

  // Forecasts, backtests and transcripts.
  std::vector<double> quantiles;
  std::optional<Index> folds, fold_step, refit, beam;
  bool totals = false;
  std::optional<std::string> start;

  /// As the user wrote them.
  [[nodiscard]] const OptionValues& values() const { return values_; }
  /// Whether the user gave that option, for messages that name it.
  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }

  [[nodiscard]] int threads() const { return devices.threads_for(); }
  [[nodiscard]] MissingMarks missing() const;
  [[nodiscard]] Reading reading() const { return {missing(), columns.date_order}; }
  /// With no columns named yet.
  [[nodiscard]] CsvRequest csv_request() const;
  /// 0 without a time, and where that only orders sequences.
  [[nodiscard]] Index horizon() const {
    return !columns.time.empty() && !columns.sequence ? given_horizon.value_or(1) : 0;
  }
  /// Whether the options say which nets are to forecast. Those then do so without the mixing nets.
  [[nodiscard]] bool chooses_nets() const;
  /// The option that asks for one plain net on a table, as the user would write it, if any does.
  [[nodiscard]] std::optional<std::string> plain_net_option() const;
  [[nodiscard]] Pooling pooling() const {
    return given_pooling.value_or(chooses_nets() ? Pooling::none : Pooling::automatic);
  }
  /// Throws a UsageError for an option of series that would have no effect.
  void check_series() const;
  /// Throws a UsageError if the floor is above the ceiling, or for totals of medians.
  void check_bounds() const;
  void refuse_forecast_options(std::string_view reason) const;
  /// Throws a UsageError if there are quantiles, and such a model gives none.
  void check_quantiles(const Schema& schema) const;

  [[nodiscard]] Roles roles() const;
  /// The few roles that can choose columns for a model that goes by position.
  [[nodiscard]] Roles placement() const;
  /// Throws a UsageError if one of those asks for other columns than `model` finds by name.
  void check_placement(const TrainedModel& model) const;

  /// As far as the options tell it.
  [[nodiscard]] std::optional<Task> task() const;
  [[nodiscard]] Optimizer optimizer() const;
  /// Throws a UsageError if the points of a sweep could not share one.
  [[nodiscard]] Goal goal() const;
  /// Throws a UsageError if the options contradict each other or the task.
  [[nodiscard]] TrainConfig config(Task task) const;
  /// With the layers that suit the model's inputs.
  [[nodiscard]] TrainConfig config(const TrainedModel& model) const;

  /// Every combination of the swept values; one, with no options, if there is no sweep.
  [[nodiscard]] std::vector<OptionValues> sweep_points() const;
  /// Throws a UsageError for a sweep that could not do what it says.
  void check_sweep() const;
  /// With a sweep point's options in place of its own.
  [[nodiscard]] Settings at(const OptionValues& point) const;

  /// What a model keeps.
  [[nodiscard]] OptionValues inheritable(const Schema& schema) const;
  /// With `model`'s options where it has none. Throws a UsageError if it would change what the
  /// model is.
  [[nodiscard]] Settings inheriting(const TrainedModel& model) const;

 private:
  /// Throws a UsageError for an option or constant that no point has a use for.
  void check_sweep_has_effect() const;

  OptionValues values_;
};

/// An OptionsReader.
TrainOptions for_trainer(const OptionValues& given, const OptionValues& all,
                         const TrainedModel& model);

/// For messages: those to which the option means something.
std::string optimizers_for(std::string_view option);

}  // namespace shoal
