#pragma once

#include "io/encog/eg_network.h"
#include "model/members/net.h"
#include "model/trained_model.h"

namespace shoal {

/// A network from Encog, which it remembers in full and in double. Its float weights are those of
/// training, under the scales that training used.
class EncogMember final : public MemberKind<EncogMember, NetMember> {
 public:
  static constexpr std::string_view kName = "encog";

  EncogMember() = default;
  /// Throws if float32 cannot hold its numbers.
  explicit EncogMember(EgNetwork network);

  [[nodiscard]] const EgNetwork& network() const { return *network_; }
  /// Takes its float weights into the network, which is then as after a reset.
  void update_network(const Scaling& scaling);

  void visit(Fields& fields) override;
  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] MemberSummary summary() const override;
  [[nodiscard]] std::vector<std::string> warnings() const override;
  void configure(const Schema& schema, TrainConfig& config, bool keeps_layers) override;
  void restore(const Schema& schema, const TableMember* like) override;
  void rescale(const Encoder& encoder, Scaling& scaling) override;
  void fit(TaskContext& context, const TableFit& task) override;
  void predict(const TableRowsToAnswer& task, std::span<float> outputs) const override;
  [[nodiscard]] std::unique_ptr<RowStepper> stepper(const Schema& schema,
                                                    const Scaling& scaling) const override;
  [[nodiscard]] PlainNets plain_nets() const override;

 private:
  std::shared_ptr<const EgNetwork> network_;
};

/// A positional model of that network.
TrainedModel model_from_encog(EgNetwork network);

/// The network of a model that came from Encog; null for any other.
const EgNetwork* encog_network_of(const TrainedModel& model);

}  // namespace shoal
