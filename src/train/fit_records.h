#pragma once

#include <functional>

#include "io/journal.h"
#include "train/fit.h"

namespace shoal {

/// The result of each finished net, and the latest state of each net under way, by key. Training
/// that was stopped runs again from its start, and takes those from here.
class FitRecords {
 public:
  virtual ~FitRecords() = default;

  /// Returns the result of the net that `key` stands for, from the records or else from `train`.
  /// Any number of threads may call it.
  Fit fit(std::uint64_t key, FitTask task, JobControl& control,
          const std::function<Fit(const FitTask&)>& train);

  /// Gives a state to go on from, and records the new ones under one key.
  class Hook final : public CheckpointHook {
   public:
    Hook(FitRecords& records, std::uint64_t key, std::string_view state, bool keeps)
        : records_(records), key_(key), state_(state), keeps_(keeps) {}

    [[nodiscard]] std::string_view state() const override { return state_; }
    bool wants_state() override {
      const Index round = records_.round();
      return std::exchange(round_, round) != round;
    }
    void keep(std::string state) override {
      if (keeps_) records_.add({JournalRecord::Kind::state, key_, state});
      has_kept = true;
    }

    bool has_kept = false;

   private:
    FitRecords& records_;
    std::uint64_t key_;
    std::string_view state_;
    bool keeps_;
    Index round_ = records_.round();
  };

  /// What an earlier run left under `key`.
  [[nodiscard]] virtual std::optional<JournalRecord> find(std::uint64_t key) const = 0;
  virtual void add(const JournalRecord& record) = 0;

  std::atomic<Index> finished{0};   ///< Nets whose results came from the records,
  std::atomic<Index> under_way{0};  ///< and those that went on from a state.

 protected:
  /// It rises each time that the nets under way are to give their states.
  virtual Index round() = 0;
};

}  // namespace shoal
