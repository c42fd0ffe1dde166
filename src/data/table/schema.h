#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "data/audio/alphabet.h"
#include "data/audio/sound.h"
#include "data/table/transform.h"
#include "data/time/closed_dates.h"
#include "data/time/event_calendar.h"
#include "io/csv/csv_request.h"
#include "io/dates/dates.h"
#include "nn/architecture.h"

namespace shoal {

/// The most frames that one step can hold.
constexpr Index kMostStacked = 100;

/// How the file that a row names becomes a net's steps.
struct RecordingForm {
  std::optional<MelSettings> sound{};  ///< None for matrices.
  Index width = 0;                     ///< Of a frame.
  Index stack = 1;                     ///< The frames in a step, which lie side by side.

  [[nodiscard]] Index inputs() const { return width * stack; }
  /// Of sound: from one step to the next.
  [[nodiscard]] double step_seconds() const {
    return static_cast<double>(stack * sound->hop) / static_cast<double>(sound->rate);
  }
};

enum class Task { regression, classification, ctc };
constexpr Names<Task, 3> kTasks{"task", {"regression", "classification", "ctc"}};

/// What a model was trained for, where that changes how it is scored. With `sharpe` its answers are
/// positions and its targets returns.
enum class Goal { fit, accuracy, sharpe };
constexpr Names<Goal, 3> kGoals{"goal", {"fit", "accuracy", "sharpe"}};

enum class FeatureKind { number, category, date, recording };
constexpr Names<FeatureKind, 4> kFeatureKinds{"kind of column",
                                              {"number", "category", "date", "recording"}};

/// Which of a feature's values a forecaster sees: those before the forecast, those of its steps
/// too, or the one value that each series has.
enum class Timing { past, known, fixed };
constexpr Names<Timing, 3> kTimings{"timing", {"past", "known", "fixed"}};

/// What stands in for a missing value. With `mean`, a category takes it as a level of its own.
enum class Imputation { mean, previous };

/// The most that a horizon, a season or the lags can be.
constexpr Index kMostSteps = 1'000'000;

/// What the rows of a file are read for.
enum class Use {
  train,
  score,
  predict,
  forecast,
  align,   ///< With the transcripts, if there are any.
  future,  ///< The known columns alone.
};

/// A column that the nets read. preprocessing.h says which inputs it becomes.
struct Feature {
  std::string name;
  FeatureKind kind = FeatureKind::number;
  /// Cells without a value in the training file. If any, a number or date gets an input that says
  /// so.
  Index missing = 0;

  /// A category's one-hot inputs, sorted; "" stands for missing. Any other value sets none of them.
  std::vector<std::string> levels{};
  Index rare_levels = 0;  ///< Values of the training file that got no input.

  /// A date is its count of days, and a sine and cosine for each of these periods, in days.
  std::vector<double> periods{};
  std::optional<DateOrder> date_order{};  ///< If the training file needed one.

  Transform transform = Transform::none;
  std::optional<Timing> timing{};  ///< If the nets read it in a window around a forecast's start.
  Imputation imputation = Imputation::mean;

  [[nodiscard]] Index inputs() const;
  /// Those that are not one-hot.
  [[nodiscard]] Index dense_inputs() const { return inputs() - std::ssize(levels); }
};

/// A class that is predicted exactly where its probability is at least so high.
struct ClassThreshold {
  Index label = 0;
  double probability = 0;
};

struct Target {
  std::string name;
  std::vector<std::string> classes{};    ///< For classification.
  std::optional<Transform> transform{};  ///< If the user chose one.
  Index season = 1;                      ///< In steps, if it is also an input.
  std::optional<Alphabet> alphabet{};    ///< If it holds transcripts.
  /// Whether the nets read a window of its earlier values. A step where it is missing then stays in
  /// its series, and each net chooses its own lags.
  bool is_input = false;
  /// Whether its season is clear enough for a net on a window to go by, and to fill holes by.
  bool shows_season = true;
  /// For percentages that are forecast: the value that stands for 100%.
  std::optional<double> whole{};
  /// How much a row of each class counts in training. Empty if all count alike.
  std::vector<double> class_weights{};
  bool is_balanced = false;  ///< Whether those are also divided by the classes' shares of an id.
  std::optional<ClassThreshold> class_threshold{};

  /// The class to predict: that of the threshold if it is reached, else the most probable other.
  [[nodiscard]] Index choose_class(std::span<const double> probabilities) const;
  /// What multiplies the weight of a row of each class, given the classes' shares of the rows. Its
  /// mean over those rows is 1. Empty with no class weights.
  [[nodiscard]] std::vector<double> class_factors(std::span<const double> shares) const;
  /// What a prediction consists of: a value, or a probability for each class.
  [[nodiscard]] Index answers() const { return std::max<Index>(1, std::ssize(classes)); }
  /// Two classes share one logit. Tokens follow the blank's.
  [[nodiscard]] Index outputs() const {
    return alphabet ? 1 + std::ssize(alphabet->tokens) : classes.size() == 2 ? 1 : answers();
  }
};

struct LeftOut {
  std::string name;
  std::string reason;
};

/// What a table's columns mean to a model. All ids of a fleet share it.
///
/// A net's inputs are the dense inputs of all features in order, then their one-hot inputs.
/// With a time it has them for each of `lags` rows, the earliest first.
struct Schema {
  Task task = Task::regression;
  Goal goal = Goal::fit;
  double threshold = 0;      ///< For the accuracy of numbers: one above it means yes.
  bool by_position = false;  ///< Its columns are numbers, whatever their names, taken as they are.
  /// Whether each row stands by itself, and is prepared as robust_scaling.h and folds.h say. No
  /// model of the first release is.
  bool is_robust = false;
  std::vector<std::string> by;
  std::vector<Feature> features;
  std::vector<Target> targets;
  std::optional<std::string> weight;
  std::vector<LeftOut> left_out;
  std::optional<char> decimal;  ///< The mark that the training file used, if any.

  std::optional<Volume> image;  ///< If the features, all numbers, are an image or a sequence.
  /// If the one feature names a file for each row, which is then a sequence by itself.
  std::optional<RecordingForm> recording;

  std::optional<Clock> clock;            ///< If the rows are steps in time.
  std::optional<FileCalendar> calendar;  ///< That of the training file.
  /// Whether its nets expect each series on a calendar of its own, with larger gaps and holidays
  /// closed up. Those of the first release do.
  bool has_own_calendars = false;
  std::shared_ptr<const EventCalendar> events;  ///< Null if a forecaster has none.
  bool separate_targets = false;  ///< Whether a target's nets leave out the past of the others.
  Index horizon = 0;
  Index lags = 1;  ///< Unless the targets are inputs.
  /// Whether its nets run through each whole series, which with no clock is in the file's order.
  /// `lags` is then 1.
  bool all_lags = false;
  /// The column that tells each row's sequence. A clock then only orders the rows.
  std::optional<std::string> sequence;

  /// Each also records what the task and the horizon mean for the column, so set those first.
  Target& add_target(Target target);
  void add_feature(Feature feature);
  void leave_out(const std::string& feature, std::string reason);

  [[nodiscard]] Reach reach() const {
    return sequence || recording ? Reach::sequence : all_lags ? Reach::series : Reach::row;
  }
  /// Whether its rows are those of an ordinary table, with no order, shape or fixed place.
  [[nodiscard]] bool has_plain_rows() const {
    return reach() == Reach::row && !clock && !image && !by_position;
  }
  /// For messages: what a net learns from and is scored on.
  [[nodiscard]] std::string_view example() const {
    return sequence ? "sequence" : recording ? "recording" : "row";
  }
  /// Whether the rows of an id are one series, whose latest are held out.
  [[nodiscard]] bool has_series() const { return !sequence && (clock || all_lags); }
  /// Whether its model is a forecaster of numbers.
  [[nodiscard]] bool forecasts() const { return horizon > 0 && task == Task::regression; }
  /// Whether it tells a row's class from the rows before, whose classes are features.
  [[nodiscard]] bool tells_next_class() const { return horizon > 0 && task != Task::regression; }
  [[nodiscard]] bool targets_are_inputs() const {
    return std::ranges::any_of(targets, &Target::is_input);
  }
  [[nodiscard]] bool weighs_classes() const {
    return std::ranges::any_of(targets,
                               [](const Target& one) { return !one.class_weights.empty(); });
  }
  /// Whether rows read for `use` must have the target columns.
  [[nodiscard]] bool needs_targets(Use use) const {
    return use == Use::train || use == Use::score || use == Use::forecast ||
           (use == Use::predict && targets_are_inputs());
  }

  /// How many other targets the nets of one target read.
  [[nodiscard]] Index other_targets() const {
    return separate_targets ? 0 : std::ssize(targets) - 1;
  }
  /// Of one row, or of a step of its recording.
  [[nodiscard]] Index dense_inputs() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index answers() const;
  /// A net's inputs, or with a reach those of a step, unless it forecasts.
  [[nodiscard]] Volume volume() const;
  /// The size of Scaling::baseline.
  [[nodiscard]] Index baseline_values() const {
    if (task == Task::ctc) return 2;
    return answers() + (tells_next_class() ? std::ssize(targets) : 0);
  }

  /// Asks the reader for these columns alone, each read as in training.
  void request_columns(Use use, CsvRequest& request) const;
};

/// `p_CLASS`, or with several targets `p_NAME_CLASS`.
std::string probability_name(const Schema& schema, const Target& target, std::string_view label);

/// Of features, targets or columns, or of pointers to them.
template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &std::remove_pointer_t<Named>::name);
  return names;
}

}  // namespace shoal
