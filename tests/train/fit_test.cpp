#include "train/fit.h"

#include <gmock/gmock.h>

#include "data/table/table_rows.h"

namespace shoal::test {
namespace {

/// A device on a script. An epoch adds 1 to the first weight, which thus says when it was taken.
class ScriptedDevice final : public Device {
 public:
  std::vector<double> training;    ///< For each epoch.
  std::vector<double> validation;  ///< For the start and each epoch.
  Meter* stop_in_epoch_2 = nullptr;

  [[nodiscard]] std::string name() const override { return "script"; }

  std::vector<double> evaluate(const Architecture& /*arch*/, std::span<const float> weights,
                               RowRange /*rows*/, std::span<float> /*outputs*/) override {
    const bool averaged = weights[1] != weights[0] * weights[0];
    return {averaged ? average_loss : validation.at(static_cast<std::size_t>(weights[0]))};
  }

  double gradient(const Architecture& /*arch*/, std::span<const float> /*weights*/,
                  const RowSource& /*rows*/, std::span<float> /*gradient*/) override {
    fail("not in the script");
  }
  void curvature(const Architecture& /*arch*/, std::span<const float> /*weights*/,
                 const RowSource& /*rows*/, std::span<double> /*matrix*/) override {
    fail("not in the script");
  }

  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& /*optim*/,
                                        const RowSource& /*rows*/, TrainStart start) override {
    return std::make_unique<ScriptedSession>(*this, arch, std::move(start).state());
  }

  double average_loss = 100;

 private:
  class ScriptedSession final : public TrainSession {
   public:
    ScriptedSession(ScriptedDevice& device, const Architecture& arch, TrainState state)
        : device_(device), arch_(arch), state_(std::move(state)) {}

    const TrainClock& advance(Index /*most*/) override {
      state_.epoch_loss = device_.training.at(state_.step++);
      state_.weights[0] += 1;
      state_.weights[1] = state_.weights[0] * state_.weights[0];
      if (device_.stop_in_epoch_2 != nullptr && state_.step == 2)
        device_.stop_in_epoch_2->stop = true;
      return state_;
    }
    Snapshot weights() override {
      return host_weights(device_, arch_, std::span(state_.weights).first(2));
    }
    TrainState state() override { return state_; }

   private:
    ScriptedDevice& device_;
    const Architecture& arch_;
    TrainState state_;
  };
};

class Stopping : public testing::Test {
 protected:
  /// "STATUS after EPOCHS, kept FIRST_WEIGHT".
  std::string run(std::vector<double> validation, StopRule stop = {}, bool validates = true,
                  bool continues = false) {
    device.training.resize(validation.size() - 1, 1);
    device.validation = std::move(validation);
    const Architecture arch = Architecture::make(1, {}, {Head{}});
    const TableRows rows({.dense = 1, .targets = 1}, 8);
    const std::vector<float> start(2);
    JobControl control{meter};
    const Fit result = fit(device, pool,
                           {arch,
                            {.epochs = std::ssize(device.training)},
                            stop,
                            rows,
                            validates ? &rows : nullptr,
                            nullptr,
                            0,
                            start,
                            nullptr,
                            continues,
                            true,
                            false,
                            50},
                           control);
    EXPECT_EQ(meter.done, 50);
    return fmt::format(
        "{} after {}, kept {}", kStatuses[result.outcome.status], result.outcome.epochs,
        result.outcome.has_weights ? fmt::format("{:.3g}", result.weights[0]) : "nothing");
  }

  ScriptedDevice device;
  ThreadPool pool{1};
  Meter meter;
};

TEST_F(Stopping, AtTheEpochLimitKeepsTheBestAndNotTheLast) {
  EXPECT_EQ(run({0, 5, 2, 3, 4}, {10, {}}), "completed after 4, kept 2");
}

TEST_F(Stopping, WhenPatienceRunsOut) {
  EXPECT_EQ(run({0, 5, 2, 3, 4, 1, 1}, {2, {}}), "stopped-early after 4, kept 2");
}

TEST_F(Stopping, AtTheTargetLoss) {
  EXPECT_EQ(run({0, 5, 2, 1, 1}, {0, 2.5}), "reached-target after 2, kept 2");
}

TEST_F(Stopping, KeepsAveragedWeightsIfTheyAreBetter) {
  device.average_loss = 1;
  EXPECT_EQ(run({0, 5, 2, 3}), "completed after 3, kept 2.67");
}

TEST_F(Stopping, WithoutValidationKeepsTheLast) {
  device.training = {3, 1, 2};
  EXPECT_EQ(run({0, 0, 0, 0}, {1, {}}, false), "completed after 3, kept 3");
}

TEST_F(Stopping, OnDivergenceKeepsTheBestBefore) {
  device.training = {1, 1, 1, NAN};
  EXPECT_EQ(run({0, 5, 2, 3, 1, 1}), "diverged after 4, kept 2");
}

TEST_F(Stopping, OnAnExplosionInTheFirstEpochKeepsNothing) {
  device.training = {1e12};
  EXPECT_EQ(run({0, 1, 1}), "diverged after 1, kept nothing");
}

TEST_F(Stopping, OnInterruptionKeepsTheBestSoFar) {
  device.stop_in_epoch_2 = &meter;
  EXPECT_EQ(run({0, 2, 3, 1, 1}), "interrupted after 2, kept 1");
}

TEST_F(Stopping, KeepsATrainedStartThatNothingBeats) {
  EXPECT_EQ(run({1, 2, 3}, {}, true, true), "completed after 2, kept 0");
}

}  // namespace
}  // namespace shoal::test
