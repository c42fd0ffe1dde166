// A member kind that the library knows nothing of, to show that one file is all that a kind needs.

#include "api/internals.h"
#include "model/table/row_runner.h"
#include "nn/net_spec.h"
#include "shoal/stream.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// Answers each target's mean, whatever the inputs. It is a linear layer that has only biases.
class MeanMember final : public MemberKind<MeanMember, HoldoutMember> {
 public:
  static constexpr std::string_view kName = "mean";

  void visit(Fields& fields) override { fields("rows_seen", rows_seen); }
  [[nodiscard]] const Architecture& arch() const override { return arch_; }
  [[nodiscard]] MemberSummary summary() const override {
    return {"mean", format_shape(arch_), arch_.weights()};
  }
  void configure(const Schema& schema, TrainConfig& /*config*/, bool /*keeps_layers*/) override {
    restore(schema, nullptr);
  }
  void restore(const Schema& schema, const TableMember* /*like*/) override {
    arch_ = Architecture::make(schema.inputs(), {}, {Head{}});
  }

  void fit(TaskContext& /*context*/, const TableFit& task) override {
    const Scale scale = task.scaling.targets.front();
    runs = {{.status = Status::completed, .has_weights = true}};
    weights.assign(arch_.weights(), 0);
    weights.back() =
        static_cast<float>((task.scaling.baseline.front() - scale.center) / scale.spread);
    rows_seen = task.training.size();
  }
  void predict(const TableRowsToAnswer& /*task*/, std::span<float> outputs) const override {
    std::ranges::fill(outputs, weights.back());
  }
  [[nodiscard]] std::unique_ptr<RowStepper> stepper(const Schema& schema,
                                                    const Scaling& /*scaling*/) const override {
    return std::make_unique<RowRunner>(arch_, weights, schema.inputs());
  }
  [[nodiscard]] PlainNets plain_nets() const override { return {{{arch_, weights}}}; }

  Index rows_seen = 0;

 private:
  Architecture arch_;
};

[[maybe_unused]] const bool kMeanIsRegistered = register_member<MeanMember>();

using NewMemberKind = Jobs;

TEST_F(NewMemberKind, TrainsPredictsIsSavedStreamsAndIsExported) {
  const Schema schema = positional_schema(1, 1, false);
  const auto member = std::make_shared<MeanMember>();
  member->restore(schema, nullptr);
  member->weights = {0, 0};
  const Model start =
      Internals::model(std::make_shared<const TrainedModel>(positional_model(schema, member)), {});

  const std::string data = folder.write("d.csv", "x0,y0\n1,2\n2,4\n3,9\n");
  const Model model = Model::from_bytes(train_from(start, data, {}).model.bytes());
  EXPECT_EQ(dynamic_cast<const MeanMember&>(Internals::trained(model).groups[0].member()).rows_seen,
            3);
  EXPECT_THAT(model.predict(data).table.numbers("prediction"), ElementsAre(5, 5, 5));
  EXPECT_EQ(Stream(model).step(std::vector{7.0})[0], 5);
  EXPECT_THAT(model.info().text(), HasSubstr("1-1 (mean)"));
  for (const char* name : {"m.onnx", "m.h", "m.eg"}) model.save(folder.path(name));
  EXPECT_THAT(Model::load(folder.path("m.eg")).predict(data).table.numbers("prediction"),
              ElementsAre(5, 5, 5));
}

}  // namespace
}  // namespace shoal::test
