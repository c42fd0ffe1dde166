#include "model/members/blend/blend_stepper.h"

#include <list>

#include "backend/cpu/cpu_ops.h"
#include "nn/layers/network.h"

namespace shoal {
namespace {

/// One record of a TableEncoding, with no targets.
class OneRecord final : public RowSource {
 public:
  OneRecord(Bins bins, const float* record) : bins_(std::move(bins)), record_(record) {}

  [[nodiscard]] Index size() const override { return 1; }
  [[nodiscard]] const Bins* bins() const override { return &bins_; }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    fill_expanded(ops, rows, tile);
  }
  void fill_binned(const Ops& ops, std::span<const Index> rows, const Tile& inputs,
                   const Tile& /*truths*/) const override {
    ops.gather({record_, 0, bins_.fields()}, rows, inputs);
  }

 private:
  Bins bins_;
  const float* record_;
};

class BlendStepper final : public RowStepper {
 public:
  BlendStepper(const Blend& blend, const Schema& schema, const Scaling& scaling)
      : encoding_(blend.encoding()),
        scaling_(scaling),
        preprocessing_(schema),
        parts_(blend.parts()),
        values_(encoding_.values()),
        record_(encoding_.bins().fields() + Records::kSlack),
        without_ramps_(encoding_.bins(false), record_.data()),
        with_ramps_(encoding_.bins(), record_.data()) {
    for (const Blend::Part& part : parts_) {
      networks_.emplace_back(ops_, part.arch, 1, kVectorPad);
      outputs_.resize(std::ssize(outputs_) + part.nets() * part.arch.outputs());
    }
  }

  std::span<const float> step(std::span<const double> values, bool /*is_first*/) override {
    encode(values);
    float* out = outputs_.data();
    auto network = networks_.begin();
    constexpr std::array<Index, 1> kRow{0};
    for (const Blend::Part& part : parts_) {
      network->load(
          part.arch.inputs() == parts_.front().arch.inputs() ? without_ramps_ : with_ramps_, kRow,
          {}, &ops_);
      for (Index net = 0; net < part.nets(); ++net) {
        const Tile& tile =
            network->forward({.rows = 1, .weights = &part.weights[net * part.arch.weights()]});
        for (Index unit = 0; unit < part.arch.outputs(); ++unit, ++out)
          *out = *tile.from_unit(unit).data + (part.adds_linear ? outputs_[unit] : 0);
      }
      ++network;
    }
    return outputs_;
  }

  std::vector<float> state() override { return {}; }
  void set_state(std::span<const float> /*state*/) override {}
  void reset() override {}

 private:
  /// From each feature's value, whose logarithm has been taken if it has one.
  void encode(std::span<const double> features) {
    const Index dense = std::ssize(encoding_.ramps);
    Index category = dense;
    for (const FeatureStep& step : preprocessing_.steps()) {
      const double value = features[step.feature];
      if (step.kind == FeatureStep::Kind::one_hot) {
        values_[category++] =
            value >= 0 ? value + static_cast<double>(step.first_input - dense) : value;
      } else if (!step.replaces_value()) {
        values_[step.first_input] = step.apply(value, std::isnan(value));
      }
    }
    encoding_.encode(scaling_, values_, record_.data());
  }

  const CpuOps& ops_ = CpuOps::best();
  const TableEncoding& encoding_;
  const Scaling& scaling_;
  Preprocessing preprocessing_;
  std::vector<Blend::Part> parts_;
  std::vector<double> values_;
  std::vector<float> record_;
  OneRecord without_ramps_;
  OneRecord with_ramps_;
  std::list<Network> networks_;  ///< One for each part.
  std::vector<float> outputs_;
};

}  // namespace

std::unique_ptr<RowStepper> make_blend_stepper(const Blend& blend, const Schema& schema,
                                               const Scaling& scaling) {
  return std::make_unique<BlendStepper>(blend, schema, scaling);
}

}  // namespace shoal
