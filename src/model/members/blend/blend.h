#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/table/table_encoding.h"
#include "model/members/blend/recipe.h"
#include "model/table/table_member.h"

namespace shoal {

class FoldedRows;

/// The default for a table: a linear model and a few kinds of net, each trained on every fold, on
/// the inputs of a TableEncoding. Its answer is a weighted mean of theirs.
///
/// Its runs are those of the first kind, then of the next, and so on. Within a kind they are fold
/// by fold, and within a fold there is one for each seed of --ensemble.
class Blend final : public MemberKind<Blend, TableMember> {
 public:
  static constexpr std::string_view kName = "blend";

  explicit Blend(Effort effort = Effort::normal) : effort_(effort) {}

  /// Trained nets of one architecture.
  struct Part {
    Architecture arch;
    std::span<const float> weights;  ///< End to end.
    double share;
    bool adds_linear;  ///< Whether the first part's outputs are added to each net's.

    [[nodiscard]] Index nets() const { return std::ssize(weights) / arch.weights(); }
  };

  struct Request {
    const TrainConfig& config;
    const FoldedRows& rows;
    const BlendRecipe& recipe;
    Index trained_folds;  ///< The first so many get nets.
    Index runs;
    std::uint64_t seed;
    Index point;           ///< Its place in the sweep.
    const Blend* earlier;  ///< To continue from, or null.
    bool has_earlier_rows;
    bool earlier_saw_validation;
  };

  /// Each is rows x Schema::answers(), from nets that did not train on the row; NaN if none did.
  struct HeldOut {
    std::vector<double> answers;
    std::vector<double> linear_answers;
  };

  HeldOut fit(TaskContext& context, const Request& task);

  [[nodiscard]] BlendRecipe recipe(Index rows, std::optional<double> validate) const;
  [[nodiscard]] bool is_smaller_than(const BlendRecipe& recipe) const {
    return is_lean_ && !recipe.is_lean;
  }
  [[nodiscard]] const TableEncoding& encoding() const { return encoding_; }
  /// The linear model, and then each kind that has trained nets. Their inputs
  /// are not centred. One with fewer inputs than there are goes without the ramps.
  [[nodiscard]] std::vector<Part> parts() const;

  [[nodiscard]] std::span<const NetKind> kinds() const { return kinds_; }
  [[nodiscard]] double share_of(Index kind) const { return shares_[kind + 1]; }
  [[nodiscard]] double linear_share() const { return shares_.front(); }

  [[nodiscard]] Traits traits() const override { return {.uses_folds = true}; }
  void visit(Fields& fields) override;
  /// It has a net's outputs, and about the size of its largest.
  [[nodiscard]] const Architecture& arch() const override { return shared_->largest.back(); }
  [[nodiscard]] MemberSummary summary() const override;
  void configure(const Schema& schema, TrainConfig& config, bool keeps_layers) override;
  void restore(const Schema& schema, const TableMember* like) override;
  void check_runs(Index ensemble) const override;
  [[nodiscard]] NetPlan plan(const TrainConfig& config, Index rows,
                             std::optional<double> validate) const override;
  [[nodiscard]] std::unique_ptr<TableMember> linear_model() const override;
  [[nodiscard]] std::vector<NetShare> shares() const override;
  void predict(const TableRowsToAnswer& task, std::span<float> outputs) const override;
  [[nodiscard]] std::unique_ptr<RowStepper> stepper(const Schema& schema,
                                                    const Scaling& scaling) const override;
  [[nodiscard]] PlainNets plain_nets() const override;

 private:
  class Fitting;

  /// What all groups of a variant have in common.
  struct Shared {
    std::vector<Head> heads;
    Index dense_inputs;
    std::vector<Architecture> largest;  ///< That the schema allows, for few rows and for many.
  };

  void describe(const Schema& schema, Head head);
  [[nodiscard]] Architecture arch_of(const NetKind& kind) const;
  [[nodiscard]] Architecture linear_arch() const;

  Effort effort_;
  Loss loss_ = Loss::mse;
  std::shared_ptr<const Shared> shared_;
  // Once it has been fitted:
  bool is_lean_ = false;
  Index rows_ = 0;  ///< That it has learned from, also before --init.
  TableEncoding encoding_;
  std::vector<float> linear_;  ///< The mean of the folds' weights.
  std::vector<NetKind> kinds_;
  std::vector<double> shares_;  ///< The linear model's, and then each kind's.
};

}  // namespace shoal
