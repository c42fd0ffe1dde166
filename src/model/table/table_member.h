#pragma once

#include "data/table/encoded_rows.h"
#include "model/core/member.h"
#include "train/train_config.h"

namespace shoal {

struct TableEncoding;

/// One group's rows, ready for a member to train on.
struct TableFit {
  const TrainConfig& config;
  const Schema& schema;
  const Scaling& scaling;
  const EncodedRows& training;
  const EncodedRows* validation;  ///< Null if none are held out.
  const std::vector<bool>& live_inputs;
  Index runs;
  std::uint64_t seed;
  Index point;            ///< Its place in the sweep.
  const Member* earlier;  ///< To continue from, or null.
  bool earlier_saw_validation;
};

/// Some rows of a table for a member to answer.
struct TableRowsToAnswer {
  Device& device;
  ThreadPool& pool;
  const Encoder& encoder;
  const Scaling& scaling;
  std::span<const Index> rows;
  std::optional<RowRange> encoded;  ///< The same rows under that scaling, if they are at hand.
  bool is_scored = false;
};

/// Answers one row after another, on the caller's thread, and allocates nothing after the first.
class RowStepper {
 public:
  virtual ~RowStepper() = default;

  /// Where the next row's encoded inputs go. Empty if it takes the values as they are.
  virtual std::span<float> inputs() { return {}; }
  /// Returns runs x outputs.
  virtual std::span<const float> step(std::span<const double> values, bool is_first) = 0;
  /// All that it remembers of earlier rows.
  virtual std::vector<float> state() = 0;
  virtual void set_state(std::span<const float> state) = 0;
  virtual void reset() = 0;
};

/// A member as plain nets, which is how every export format takes it.
struct PlainNets {
  /// Nets whose answers are averaged. They take the first arch.inputs() of a row's inputs.
  struct Part {
    Architecture arch;
    std::vector<float> weights;  ///< Of each net in turn.
    double share = 1;            ///< Of the member's answer.
    bool adds_first = false;     ///< Whether the outputs of the first part's one net are added.
  };

  std::vector<Part> parts;  ///< Several only if each row is answered by itself.
  /// What makes their inputs, or null for the schema's own. It belongs to the member.
  const TableEncoding* encoding = nullptr;
  /// If not empty, the inputs are not scaled, and this first layer is summed in double: a row-major
  /// matrix, then the biases. The architecture then begins with its activation.
  std::vector<double> first_sums{};
};

struct NetPlan {
  const Architecture& arch;
  OptimizerConfig optim;
  Index count;
  Index folds = 1;  ///< Each has an equal share of the nets.
};

/// Some of a member's trained nets. Their answers are averaged, and make up a share of its own.
struct NetShare {
  Loss loss;
  Index nets;
  double share;
};

/// A member that answers rows of a table, sequences or recordings.
class TableMember : public Member {
 public:
  struct Traits {
    /// A group's rows are one sequence, which it takes in order and on the CPU, usable or not.
    bool is_sequential = false;
    /// Its outputs are its answers as they are, so any loss can be held against them.
    bool has_raw_outputs = false;
    double threshold = 0;  ///< An answer above it means yes.
    Optimizer usual_optimizer = Optimizer::adam;
    /// It is a Blend, which trains on all rows, fold by fold. Any other is a HoldoutMember.
    bool uses_folds = false;
  };

  [[nodiscard]] virtual Traits traits() const { return {}; }
  /// The inputs and outputs of one run, and the layers between.
  [[nodiscard]] virtual const Architecture& arch() const = 0;
  [[nodiscard]] virtual MemberSummary summary() const = 0;
  /// What a user should know before relying on it.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }

  /// Makes it ready to be fitted as `config` says, which it may complete. Throws if it cannot be.
  /// With `keeps_layers` it keeps those that it has, whatever the default has become since.
  virtual void configure(const Schema& schema, TrainConfig& config, bool keeps_layers) = 0;
  /// After visit() has loaded it: throws unless it suits the schema. It may share memory with
  /// `like`.
  virtual void restore(const Schema& schema, const TableMember* like) = 0;
  /// After restore(): throws unless its runs and weights suit a model with that --ensemble.
  virtual void check_runs(Index ensemble) const {
    if (std::ssize(runs) != ensemble) fail("its nets do not suit its columns");
    check_weights(arch().weights());
  }
  /// What its nets will be for so many rows, for each seed of --ensemble.
  [[nodiscard]] virtual NetPlan plan(const TrainConfig& config, Index rows,
                                     std::optional<double> /*validate*/) const {
    return {arch(), config.optimizer_for(arch(), rows), 1};
  }

  /// A member that gives the answers of the linear model within this one, if it has any.
  [[nodiscard]] virtual std::unique_ptr<TableMember> linear_model() const { return nullptr; }
  /// In the order of their outputs.
  [[nodiscard]] virtual std::vector<NetShare> shares() const {
    return {{arch().heads.front().loss, trained_runs(), 1}};
  }
  /// Fills `outputs` as Device::evaluate() does, for the nets of shares().
  virtual void predict(const TableRowsToAnswer& task, std::span<float> outputs) const = 0;
  /// It refers to this member and to the arguments.
  [[nodiscard]] virtual std::unique_ptr<RowStepper> stepper(const Schema& schema,
                                                            const Scaling& scaling) const = 0;
  /// Throws if no exported model could give its answers.
  [[nodiscard]] virtual PlainNets plain_nets() const = 0;
};

/// A member that trains on some rows, and stops by others that are held out.
class HoldoutMember : public TableMember {
 public:
  /// Before it is continued from: may move to scales that suit the new rows better.
  virtual void rescale(const Encoder& /*encoder*/, Scaling& /*scaling*/) {}
  virtual void fit(TaskContext& context, const TableFit& task) = 0;
};

}  // namespace shoal
