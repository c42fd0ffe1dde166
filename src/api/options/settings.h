#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table/infer_schema.h"
#include "model/trained_model.h"
#include "train/train_config.h"

namespace shoal {

/// Option values, read as what the rest of the library takes.
class Settings {
 public:
  explicit Settings(OptionValues values) : values_(std::move(values)) {}

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::optional<double> real(std::string_view name) const;
  [[nodiscard]] std::optional<Index> whole(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;

  [[nodiscard]] int threads() const;
  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] std::optional<DateOrder> date_order() const;
  [[nodiscard]] MissingMarks missing() const;
  [[nodiscard]] Reading reading() const { return {missing(), date_order()}; }
  /// 0 without a time, and where that only orders sequences.
  [[nodiscard]] Index horizon() const {
    return has("time") && !has("sequence") ? whole("horizon").value_or(1) : 0;
  }
  [[nodiscard]] bool all_lags() const { return text("lags") == "all"; }
  /// If they were given as a number.
  [[nodiscard]] std::optional<Index> lags() const {
    return all_lags() ? std::nullopt : whole("lags");
  }
  [[nodiscard]] std::optional<Gaps> gaps() const;
  [[nodiscard]] Pooling pooling() const {
    return kPoolings.parse(text("pooling").value_or("none"));
  }
  /// Throws a UsageError for an option of series that would have no effect.
  void check_series() const;
  void refuse_forecast_options(std::string_view reason) const;
  /// With no columns named yet.
  [[nodiscard]] CsvRequest csv_request() const;
  [[nodiscard]] Roles roles() const;
  [[nodiscard]] ShapeRequest shape() const;
  /// The few roles that can choose columns for a model that goes by position.
  [[nodiscard]] Roles placement() const;
  /// A warning for each of those that would mean something else than `model` does anyway.
  [[nodiscard]] std::vector<std::string> idle_placement(const TrainedModel& model) const;

  /// As far as the options tell it.
  [[nodiscard]] std::optional<Task> task() const;
  [[nodiscard]] std::optional<Loss> loss() const;
  [[nodiscard]] Optimizer optimizer() const;
  /// Throws a UsageError if the points of a sweep could not share one.
  [[nodiscard]] Goal goal() const;
  /// Throws a UsageError if the options contradict each other or the task.
  [[nodiscard]] TrainConfig method(Task task) const;
  /// With the layers that suit its inputs. An Encog network's outputs are numbers, but can be held
  /// to a loss for classes too.
  [[nodiscard]] TrainConfig method(const TrainedModel& model) const;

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

/// For messages: those to which the option means something.
std::string optimizers_for(std::string_view option);

}  // namespace shoal
