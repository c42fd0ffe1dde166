#pragma once

#include <map>

#include "backend/forwarding_device.h"
#include "base/text.h"
#include "nn/initial_weights.h"
#include "nn/net_spec.h"
#include "support/problem.h"
#include "train/train_config.h"

namespace shoal::test {

using Choices = std::map<std::string, std::string>;

/// Rows with y = a b + c.
inline TableRows product_rows(Index count, std::uint64_t seed) {
  TableRows rows({.dense = 3, .targets = 1}, count);
  RandomStream random(seed, Draw::bench);
  for (Index row = 0; row < count; ++row) {
    float* own = rows.record(row);
    std::generate_n(own, 3, [&] { return static_cast<float>(random.normal()); });
    own[3] = own[0] * own[1] + own[2];
    own[4] = 1;
  }
  return rows;
}

/// A small net to train, with all that a FitTask refers to.
struct TestNet {
  explicit TestNet(const Choices& choices, Index rows = 150, std::uint64_t seed = 1)
      : method(method_of(choices)),
        arch(Architecture::make(3, method.hidden, {method.head})),
        training(product_rows(rows, seed)),
        validation(product_rows(50, seed + 1000)),
        start(initial_weights(arch, seed, all_live(arch))),
        seed(seed) {}

  /// By the names of the options, but with none of their code, which the tests of races lack.
  static TrainConfig method_of(Choices choices) {
    choices.merge(Choices{{"net", "6:tanh"}, {"epochs", "30"}, {"optimizer", "adam"}});
    const auto number = [&](const char* name) {
      return choices.contains(name) ? parse_double(choices[name]) : std::nullopt;
    };
    TrainConfig method;
    method.hidden = parse_net(choices["net"]);
    method.optim.optimizer = kOptimizers.parse(choices["optimizer"]);
    method.optim.dropout = number("dropout").value_or(0);
    method.optim.async = choices.contains("async");
    method.epochs = number("epochs");
    method.batch = number("batch");
    method.population = number("population");
    method.patience = number("patience");
    method.rate = number("lr");
    method.clip = number("clip");
    return method;
  }

  [[nodiscard]] FitTask task(CheckpointHook* hook = nullptr) const {
    const OptimizerConfig optim = method.optimizer_for(arch, training.size());
    return {.arch = arch,
            .optim = optim,
            .stop = method.stop_rule(optim),
            .training = training,
            .validation = &validation,
            .seed = seed,
            .start = start,
            .meter_share = 100,
            .hook = hook};
  }

  Fit fit(Device& device, ThreadPool& pool, CheckpointHook* hook = nullptr) const {
    Meter meter;
    JobControl control{meter};
    return shoal::fit(device, pool, task(hook), control);
  }

  [[nodiscard]] double held_out_loss(Device& device, const Fit& fit) const {
    return device.evaluate(arch, fit.weights, validation, {}).front();
  }

  TrainConfig method;
  Architecture arch;
  TableRows training;
  TableRows validation;
  std::vector<float> start;
  std::uint64_t seed;
};

/// Stops a net after every so many of its rests, and keeps its state.
class Interrupter final : public CheckpointHook {
 public:
  explicit Interrupter(int rests) : every_(rests) {}

  [[nodiscard]] std::string_view state() const override { return state_; }
  bool wants_state() override { return false; }
  void keep(std::string state) override {
    state_ = std::move(state);
    ++stops;
  }
  bool preempts() override { return ++rests_ % every_ == 0; }

  int stops = 0;

 private:
  int every_;
  int rests_ = 0;
  std::string state_;
};

/// Its sessions take one step in a leg, and call `before` first.
class OneStepDevice final : public ForwardingDevice {
 public:
  explicit OneStepDevice(
      Device& inner, std::function<void()> before = [] {})
      : ForwardingDevice(inner), before_(std::move(before)) {}

  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override {
    return std::make_unique<OneStep>(ForwardingDevice::session(arch, optim, rows, std::move(start)),
                                     before_);
  }

 private:
  struct OneStep final : TrainSession {
    OneStep(std::unique_ptr<TrainSession> inner, std::function<void()> before)
        : inner(std::move(inner)), before(std::move(before)) {}
    const TrainClock& advance(Index /*most*/) override {
      before();
      return inner->advance(1);
    }
    Snapshot weights() override { return inner->weights(); }
    TrainState state() override { return inner->state(); }

    std::unique_ptr<TrainSession> inner;
    std::function<void()> before;
  };

  std::function<void()> before_;
};

}  // namespace shoal::test
