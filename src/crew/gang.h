#pragma once

#include "base/part_sums.h"
#include "crew/partners.h"
#include "crew/splitter.h"
#include "ops/forwarding_device.h"

namespace shoal {

/// A device for one net or swarm, which shares each gradient's rows, or each generation's
/// candidates, with partners. All else runs at home. One thread calls it.
///
/// Rows are shared in the CPU's own parts, which are added in their order. So CPUs of one
/// instruction set give the bits of one alone, however the parts are shared.
class Gang final : public ForwardingDevice {
 public:
  /// Whether a step is long enough to repay the letters.
  static bool splits_rows(const FitTask& task);

  /// Unless `home_works`, it takes only what a failed partner leaves.
  Gang(Device& home, bool home_works, FiberPool& pool, const FitTask& task, Partners& partners)
      : ForwardingDevice(home),
        home_(home),
        home_works_(home_works),
        pool_(pool),
        task_(task),
        partners_(partners) {}

  std::vector<double> evaluate(const Plan& plan, std::span<const float> weights, RowRange rows,
                               std::span<float> outputs) override;
  double gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override;
  std::unique_ptr<Learner> learner(const Plan& plan, const Recipe& recipe, const RowSource& rows,
                                   TrainState state) override;
  std::unique_ptr<Flock> flock(const Plan& plan, const SearchSetup& setup) override {
    return host_flock(*this, plan, setup);
  }

  /// The time for which home has waited for partners.
  [[nodiscard]] double waited_seconds() const { return waited_; }

 private:
  class SplitLearner;

  /// How items first .. first+count-1 of some work are done, by a partner or at home.
  template <class Result>
  struct Work {
    Index items;
    double item_work;
    Letter::Kind kind;
    std::function<std::string(Index first, Index count)> request;
    std::function<Result(Index first, Index count)> at_home;
    const RowSource* rows = nullptr;
  };

  /// The results of all items, in their order, some together.
  template <class Result>
  std::vector<Result> share(const Work<Result>& work);
  /// Writes the whole slice's gradient, and returns the sum of its losses.
  double descend(std::span<const float> weights, const BatchSlice& whole, std::span<float> gradient,
                 Sweeps& sweeps);

  Device& home_;
  bool home_works_;
  FiberPool& pool_;
  const FitTask& task_;
  Partners& partners_;
  Splitter splitter_;
  PartSums sums_;
  Stopwatch clock_;
  double waited_ = 0;
};

}  // namespace shoal
