#pragma once

#include "model/training/train_options.h"
#include "train/dist/engine.h"

// Tables, series, sequences and recordings differ in their rows and their scores. A Problem is that
// difference; the Trainer is all the rest.

namespace shoal {

/// A group is trained in these stages, in order. Each needs what the shared members did in the one
/// before.
enum TrainStage : int {
  kFit,     ///< Its members train on the rows that are not held out.
  kRefit,   ///< It is scored on the others, and its members may then train on those too.
  kFinish,  ///< What needs the final members.
};

struct Stages {
  int first = kFit;
  int last = kFinish;

  [[nodiscard]] bool has(TrainStage stage) const { return first <= stage && stage <= last; }
};

/// Some nets that are to be trained, for the estimates of memory and time.
struct PlannedNets {
  const Architecture& arch;
  const TrainConfig& config;
  OptimizerConfig optim;
  Index rows;
  Index steps;  ///< That those rows have in all.
  Index count;
  bool is_refit = false;  ///< Then they train after others, and add nothing to the model.
};

/// What a user should be told about the groups that were trained.
struct Findings {
  std::vector<std::string> failures{};  ///< A sentence for each way in which some failed,
  std::vector<std::string> doubts{};    ///< or deserve a second look.
};

/// Trains groups from raw rows that were packed by another process.
using PackedGroupTrainer =
    std::function<void(TaskContext&, std::string_view rows, Stages, GroupModel&)>;

/// A data set as groups to train. Any thread may call the const functions.
class Problem {
 public:
  virtual ~Problem() = default;

  [[nodiscard]] virtual std::vector<PlannedNets> plan(Index group) const = 0;
  [[nodiscard]] virtual std::vector<PlannedNets> plan_shared() const { return {}; }
  /// What the rows take beside the table, while these groups are in flight.
  [[nodiscard]] virtual double row_bytes(std::span<const Index> groups) const = 0;
  /// What progress counts for that group.
  [[nodiscard]] virtual Index meter_nets(Index group) const = 0;

  /// Sets what a group starts from, and returns whether it is to be trained. It is called once for
  /// each, from many threads.
  virtual bool begin(Index group, GroupModel& state) = 0;
  virtual void train(TaskContext& context, Index group, Stages stages, GroupModel& state) const = 0;
  [[nodiscard]] virtual bool can_pack(Index group) const = 0;
  /// Its raw rows, for a PackedGroupTrainer.
  [[nodiscard]] virtual std::string pack_rows(Index group) const = 0;

  /// What there is to do for the shared members in that stage. That may run beside the groups' own
  /// work, and changes nothing that those use until end_shared().
  virtual std::vector<TaskBody> begin_shared(TrainStage /*stage*/,
                                             std::span<GroupModel> /*groups*/) {
    return {};
  }
  virtual void end_shared(TrainStage /*stage*/, std::span<GroupModel> /*groups*/,
                          JobControl& /*control*/) {}

  /// Puts an earlier group in place of each that is no better. Throws if nothing was trained.
  virtual Findings conclude(std::span<GroupModel> groups) = 0;
};

/// How one kind of data is trained on.
struct ProblemType {
  /// Completes a new schema, before any rows are read through it.
  /// It may leave out features, but for those that are `kept`.
  void (*complete)(TrainedModel& model, Columns& columns, const TrainOptions& options,
                   std::span<const std::string> kept);
  /// The arguments must outlive the result. It may add to the model's schema and variants.
  std::unique_ptr<Problem> (*make)(TrainedModel& model, const Dataset& data,
                                   const TrainOptions& options, const FoldView& fold,
                                   Engine& engine);
  PackedGroupTrainer (*make_remote)(TrainedModel& model, const TrainOptions& options, Index fold);
};

extern const ProblemType kTableProblem;
extern const ProblemType kSeriesProblem;

inline const ProblemType& problem_type(const Schema& schema) {
  return schema.forecasts() ? kSeriesProblem : kTableProblem;
}

/// Of the ensembles that a sweep has tried, the one with the least loss; the first of equals. If
/// another was cut short it has not won, and is marked as stopped too.
Index choose_best(std::span<Ensemble> tried, std::span<const double> losses,
                  const JobControl& control);

/// Adds `before`, the first few of the groups that `detail` has words for, and `after`, as one
/// sentence. It adds nothing if there are none.
void note_groups(const Schema& schema, std::span<const GroupModel* const> groups,
                 std::string_view before,
                 const std::function<std::optional<std::string>(const GroupModel&)>& detail,
                 std::string_view after, std::vector<std::string>& sentences);

}  // namespace shoal
