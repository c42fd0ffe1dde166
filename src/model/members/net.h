#pragma once

#include "model/table/table_member.h"

namespace shoal {

/// Nets of the layers of --net, on a table's encoded rows.
class NetMember : public MemberKind<NetMember, HoldoutMember> {
 public:
  static constexpr std::string_view kName = "net";

  /// As visit() would load it. restore() then completes it.
  void describe_as(std::string layers, Loss loss) {
    layers_ = std::move(layers);
    loss_ = loss;
  }

  void visit(Fields& fields) override;
  [[nodiscard]] const Architecture& arch() const override { return *arch_; }
  [[nodiscard]] MemberSummary summary() const override;
  void configure(const Schema& schema, TrainConfig& config, bool keeps_layers) override;
  void restore(const Schema& schema, const TableMember* like) override;
  void fit(TaskContext& context, const TableFit& task) override;
  void predict(const TableRowsToAnswer& task, std::span<float> outputs) const override;
  [[nodiscard]] std::unique_ptr<RowStepper> stepper(const Schema& schema,
                                                    const Scaling& scaling) const override;
  [[nodiscard]] PlainNets plain_nets() const override { return {{{*arch_, weights}}}; }

 protected:
  void set_arch(Architecture arch);
  [[nodiscard]] Loss loss() const { return loss_; }
  /// What each of its nets is to do.
  [[nodiscard]] FitTask net_task(const TableFit& task) const;
  void fit_runs(TaskContext& context, const TableFit& task, const FitTask& net, Device* own_device);

 private:
  std::string layers_;
  Loss loss_ = Loss::mse;
  std::shared_ptr<const Architecture> arch_;  ///< All groups of a variant share it.
};

/// The architecture that fits `schema`, with `head` as the pattern for each target's.
Architecture architecture_for(const Schema& schema, std::span<const LayerSpec> hidden, Head head);

}  // namespace shoal
