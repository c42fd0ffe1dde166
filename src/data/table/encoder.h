#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "data/audio/recordings.h"
#include "data/audio/transcripts.h"
#include "data/table/column_values.h"
#include "data/table/columns.h"
#include "data/table/groups.h"
#include "data/table/schema.h"
#include "data/table/stepped_rows.h"
#include "data/table/table_rows.h"

namespace shoal {

/// What one id's training rows say about its columns.
struct Scaling {
  std::vector<Scale> inputs;   ///< For each dense input.
  std::vector<Scale> targets;  ///< Classes are left as they are.
  /// The answers with no net: each target's mean, class shares, or a position of 1. For the next
  /// class, then each target's chance of staying as it is beyond those shares. For transcripts,
  /// the label of the commonest token, and the tokens for each step.
  std::vector<double> baseline;
  /// If not empty: for each dense input before it is scaled, and for each target after any
  /// transform.
  std::vector<Bounds> input_bounds{};
  std::vector<Bounds> target_bounds{};
  /// For each category, the place of its commonest value among the one-hot inputs, or -1 for none.
  /// A model of the first release has no such list.
  std::vector<Index> commonest{};
};

/// A table seen through a schema. It turns any of the rows into a net's inputs and targets.
///
/// A sequence goes by its last row, which has the sequence's targets and weight.
class Encoder {
 public:
  /// What target() gives for a class that the schema lacks.
  static constexpr double kUnknownClass = -1;

  /// Throws for a column that is absent or unreadable. Adds a warning for each rule that it has to
  /// apply: values that training never saw, rows that cannot be used. `recordings` are the
  /// table's, if the schema has any.
  Encoder(const Schema& schema, Columns& table, const Groups& groups, Use use,
          std::optional<DateOrder> date_order, std::vector<std::string>& warnings,
          std::unique_ptr<const Recordings> recordings = nullptr);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const TableRows::Shape& shape() const { return shape_; }
  /// Null if the schema has none.
  [[nodiscard]] const Recordings* recordings() const { return recordings_.get(); }

  [[nodiscard]] const Preprocessing& preprocessing() const { return preprocessing_; }
  [[nodiscard]] std::span<const ColumnValues> inputs() const { return inputs_; }
  [[nodiscard]] std::span<const ColumnValues> categories() const { return categories_; }
  [[nodiscard]] std::span<const ColumnValues> targets() const { return targets_; }
  [[nodiscard]] std::span<const ColumnValues> fitted_targets() const { return fitted_; }

  /// What it reads of one feature: a category's one column, or another's dense inputs.
  [[nodiscard]] std::span<ColumnValues> values_of(Index feature);

  /// A value or a class number; NaN if missing.
  [[nodiscard]] double target(Index target, Index row) const { return targets_[target][row]; }
  [[nodiscard]] double weight(Index row) const { return weight_ ? (*weight_)[row] : 1; }

  /// How much each of one id's `rows` counts in training: its weight times that of its class,
  /// scaled to a mean of 1.
  [[nodiscard]] std::vector<float> training_weights(std::span<const Index> rows,
                                                    const Scaling& scaling) const;

  /// The row before in its series or sequence, or itself if it is the first.
  [[nodiscard]] Index previous(Index row) const { return previous_[row]; }
  /// Calls visit() with one of the ends(), and with any rows before it in its sequence.
  template <class Visit>
  void for_each_row_of(Index end, const Visit& visit) const {
    visit(end);
    while (schema_.sequence && previous_[end] != end) visit(end = previous_[end]);
  }
  /// In the sequence or the recording of one of the ends().
  [[nodiscard]] Index steps(Index end) const;
  [[nodiscard]] bool has_target(Index row) const;

  [[nodiscard]] bool has_transcripts() const { return transcripts_.has_value(); }
  [[nodiscard]] std::span<const Label> transcript(Index end) const {
    return transcripts_->labels(static_cast<Index>(target(0, end)));
  }
  /// Whether its transcript, if it has one, fits its steps and has no unknown token.
  [[nodiscard]] bool can_spell(Index row) const;
  /// A message for each kind of error that single rows have, which says what becomes of them.
  [[nodiscard]] std::vector<std::string> describe_row_errors() const;

  /// Throws for a target below zero or above `most`, which `loss` cannot take.
  void refuse_targets_beyond(double most, std::string_view loss) const;

  /// Writes a row's unscaled inputs, in the order of the steps that make them. They are NaN where
  /// the cell is missing.
  void read_inputs(Index row, std::span<double> values) const;

  /// Of rows in their group's order, those that a net answers: all, each sequence's last, or
  /// those whose recordings could be read.
  [[nodiscard]] std::vector<Index> ends(std::vector<Index> rows) const;
  /// Their ends(), without those that have no target, no weight, or no earlier row that they need.
  /// Training also leaves out the transcripts that cannot be spelled.
  [[nodiscard]] std::vector<Index> usable(std::vector<Index> rows) const;

  /// A hash of the rows in their order, from their first target, dense input and category.
  [[nodiscard]] std::uint64_t fingerprint(std::span<const Index> rows) const;

  [[nodiscard]] std::vector<Scale> measure_inputs(std::span<const Index> rows,
                                                  ThreadPool& pool) const;
  /// With `from_zero`, targets are divided by their mean and not centred.
  [[nodiscard]] Scaling measure(std::span<const Index> rows, bool from_zero,
                                ThreadPool& pool) const;

  /// Row weights are scaled to a mean of 1. With lags, `rows` are of one id and in order.
  [[nodiscard]] TableRows encode(std::span<const Index> rows, const Scaling& scaling,
                                 ThreadPool& pool) const;

  /// The same for a net that reads steps. Those are `rows` and all the rows before them, or the
  /// steps of their recordings. For training, transcripts are weighted so that the mean loss is a
  /// token's.
  [[nodiscard]] SteppedRows encode_steps(std::span<const Index> rows, const Scaling& scaling,
                                         ThreadPool& pool) const;

  /// The parts of encode(), for some of the rows at a time and without lags.
  [[nodiscard]] double mean_weight(std::span<const Index> rows) const;
  void write(std::span<const Index> rows, const Scaling& scaling, double mean_weight,
             float* records) const;

 private:
  void add_category(const FeatureStep& step, Columns& table, std::vector<std::string>& warnings);
  void add_dense(std::span<const FeatureStep> steps, Columns& table,
                 std::optional<DateOrder> date_order, std::vector<std::string>& warnings);
  void add_targets(Columns& table, std::vector<std::string>& warnings);
  void add_values(Columns& table, std::vector<std::string>& warnings);
  void add_transcripts(Columns& table);
  /// Gives a sequence with no text on any row the empty transcript.
  void complete_transcripts();
  void warn_of_odd_transcripts(Columns& table, std::vector<std::string>& warnings) const;
  void check_transcripts(Columns& table);
  [[nodiscard]] std::vector<double> transcript_baseline(std::span<const Index> rows) const;
  [[nodiscard]] std::vector<Transcript> weighted_transcripts(std::span<const Index> rows) const;
  [[nodiscard]] bool was_read(Index row) const {
    return !recordings_ || recordings_->steps(row) > 0;
  }
  /// Each sets where the last step of each of `rows` lies.
  [[nodiscard]] std::shared_ptr<StepArray> table_steps(std::span<const Index> rows,
                                                       const Scaling& scaling, ThreadPool& pool,
                                                       std::vector<Index>& places) const;
  [[nodiscard]] std::shared_ptr<StepArray> recorded_steps(std::span<const Index> rows,
                                                          const Scaling& scaling, ThreadPool& pool,
                                                          std::vector<Index>& places) const;
  void label_sequences(Columns& table);
  void count_unusable(std::vector<std::string>& warnings);
  /// Writes the rows' targets, and then their weights.
  void write_targets(std::span<const Index> rows, const Scaling& scaling, double mean_weight,
                     float* field, Index stride) const;
  /// In training, multiplies the rows' weights by those of their classes, or with several targets
  /// by the mean of those. `shares` are laid out as Scaling::baseline.
  void weigh_classes(std::span<const Index> rows, std::span<const double> shares, float* weights,
                     Index stride) const;
  /// The inputs' scales over the rows, or with a reach over all their steps.
  [[nodiscard]] std::vector<Scale> measure_steps(std::span<const Index> rows,
                                                 ThreadPool& pool) const;
  [[nodiscard]] std::vector<Index> commonest_values(std::span<const Index> rows) const;
  void add_persistence(std::span<const Index> rows, Scaling& scaling) const;
  [[nodiscard]] bool is_usable(Index row) const;
  /// Adds the rows that the windows or histories of `rows` also need. Sets where each of `rows`
  /// then lies.
  [[nodiscard]] std::vector<Index> with_lags(std::span<const Index> rows,
                                             std::vector<Index>& places) const;

  const Schema& schema_;
  const Frame& frame_;
  Use use_;
  std::unique_ptr<const Recordings> recordings_;
  std::vector<Index> previous_;
  std::vector<Index> sequence_ends_;
  TableRows::Shape shape_;
  Preprocessing preprocessing_;
  std::vector<ColumnValues> inputs_;      ///< The dense ones.
  std::vector<ColumnValues> categories_;  ///< Each row's place among all the one-hot inputs.
  std::vector<ColumnValues> targets_;
  std::vector<ColumnValues> fitted_;  ///< The targets, transformed.
  std::optional<ColumnValues> weight_;
  std::optional<Transcripts> transcripts_;
  std::vector<RowError> unspellable_;  ///< The transcripts that cannot be spelled, in order.
  bool all_usable_ = true;
};

}  // namespace shoal
