#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "data/channel.h"
#include "data/columns.h"
#include "data/groups.h"
#include "data/schema.h"
#include "data/stepped_rows.h"
#include "data/table_rows.h"

namespace shoal {

/// What one id's training rows say about its columns.
struct Scaling {
  std::vector<Scale> inputs;   ///< For each dense input.
  std::vector<Scale> targets;  ///< Classes are left as they are.
  /// The answers with no net: each target's mean, class shares, or a position of 1. For the next
  /// class, then each target's chance of staying as it is beyond those shares.
  std::vector<double> baseline;
};

/// A table seen through a schema. It turns any of the rows into a net's inputs and targets.
///
/// A sequence goes by its last row, which has the sequence's targets and weight.
class Encoder {
 public:
  /// What target() gives for a class that the schema lacks.
  static constexpr double kUnknownClass = -1;

  /// Throws for a column that is absent or unreadable. Adds a warning for each rule that it has to
  /// apply: values that training never saw, rows that cannot be used.
  Encoder(const Schema& schema, Columns& table, const Groups& groups, Use use,
          std::optional<DateOrder> date_order, std::vector<std::string>& warnings);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const TableRows::Shape& shape() const { return shape_; }

  /// A value or a class number; NaN if missing.
  [[nodiscard]] double target(Index target, Index row) const { return targets_[target][row]; }
  [[nodiscard]] double weight(Index row) const { return weight_ ? (*weight_)[row] : 1; }

  /// The row before in its series or sequence, or itself if it is the first.
  [[nodiscard]] Index previous(Index row) const { return previous_[row]; }
  [[nodiscard]] bool has_target(Index row) const;
  /// Throws for a target below zero or above `most`, which `loss` cannot take.
  void refuse_targets_beyond(double most, std::string_view loss) const;

  /// Writes a row's unscaled inputs, feature by feature, each category as its one-hot inputs. They
  /// are NaN where the cell is missing.
  void read_inputs(Index row, std::span<double> values) const;

  /// Of rows in their group's order, those that a net answers: all, or each sequence's last.
  [[nodiscard]] std::vector<Index> ends(std::vector<Index> rows) const;
  /// Their ends(), without those that have no target, no weight, or no earlier row that they need.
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

  /// The same for a net that reads steps. Those are `rows` and all the rows before them.
  [[nodiscard]] SteppedRows encode_steps(std::span<const Index> rows, const Scaling& scaling,
                                         ThreadPool& pool) const;

  /// The parts of encode(), for some of the rows at a time and without lags.
  [[nodiscard]] double mean_weight(std::span<const Index> rows) const;
  void write(std::span<const Index> rows, const Scaling& scaling, double mean_weight,
             float* records) const;

 private:
  struct Input {
    Channel channel;
    bool bounded = false;  ///< A flag, sine or cosine, which needs no scaling.
    double period = 0;     ///< Of a sine or cosine,
    Index days = 0;        ///< and the input that holds its date.
  };

  void add_dense(const Feature& feature, Columns& table, std::optional<DateOrder> date_order,
                 std::vector<std::string>& warnings);
  void add_targets(Columns& table, Use use, std::vector<std::string>& warnings);
  void label_sequences(Columns& table);
  void count_unusable(std::vector<std::string>& warnings);
  /// Writes the rows' targets, and then their weights.
  void write_truths(std::span<const Index> rows, const Scaling& scaling, double mean_weight,
                    float* field, Index stride) const;
  void add_persistence(std::span<const Index> rows, Scaling& scaling) const;
  [[nodiscard]] bool is_usable(Index row) const;
  /// Adds the rows that the windows or histories of `rows` also need. Sets where each of `rows`
  /// then lies.
  [[nodiscard]] std::vector<Index> with_lags(std::span<const Index> rows,
                                             std::vector<Index>& places) const;

  const Schema& schema_;
  const Frame& frame_;
  std::vector<Index> previous_;
  std::vector<Index> sequence_ends_;
  TableRows::Shape shape_;
  std::vector<Input> inputs_;
  std::vector<Channel> categories_;
  std::vector<Channel> targets_;
  std::vector<Channel> fitted_;  ///< The targets, transformed.
  std::optional<Channel> weight_;
  bool all_usable_ = true;
};

}  // namespace shoal
