#pragma once

#include <map>

#include "crew/parcel.h"
#include "crew/workshop.h"

// What a lane does for each kind of request.

namespace shoal {

/// A net that a lane trains from its start or state to its end, or until it is recalled.
class Placement final : public Minder {
 public:
  /// `tell` takes its letters for the lead.
  Placement(const Letter& request, std::function<void(Letter)> tell)
      : lane_(request.lane), id_(request.id), tell_(std::move(tell)) {}

  Fit fit(Workshop& shop, Parcel parcel, const NetRows& rows);
  /// Builds the kernels that such a net needs, and returns its pace with them.
  double rehearse(Workshop& shop, Parcel parcel, const NetRows& rows);

  // Any thread may call these.
  /// Whether the caller is the first to ask. Only that one may answer the request.
  bool claim() { return !is_claimed_.exchange(true); }
  void recall() { meter_.stop = true; }
  void ask_for_state() { wants_state_ = true; }
  void welcome(Migrant migrant);
  /// Tells the lead what it has done since the last time, if anything.
  void report();

  [[nodiscard]] Index lane() const { return lane_; }

 private:
  [[nodiscard]] std::string_view state() const override { return state_; }
  bool wants_state() override { return wants_state_.exchange(false); }
  void keep(std::string state) override;
  [[nodiscard]] bool trades() const override { return is_island_; }
  Migrant trade(Migrant own) override;

  Index lane_;
  Index id_;
  std::function<void(Letter)> tell_;
  std::string state_;
  bool is_island_ = false;
  Meter meter_;
  JobControl control_{.meter = meter_, .work_held_back = 0};
  std::atomic<bool> is_claimed_{false};
  std::atomic<bool> wants_state_{false};

  std::mutex mutex_;  ///< For the rest.
  Index told_rows_ = 0;
  Index told_work_ = 0;
  Migrant best_;
};

/// A net that the lead trains, and that a lane helps with. Any number of its errands may run.
class Engagement {
 public:
  Engagement(Device& device, Parcel parcel, std::shared_ptr<const RowSource> rows);

  /// The answer's body for a `score`, `slice` or `stint`.
  std::string answer(const Letter& request);

 private:
  TrainState& state_of(Index worker);

  Device& device_;
  Parcel parcel_;
  std::shared_ptr<const RowSource> rows_;
  std::shared_ptr<const void> held_;
  std::mutex mutex_;  ///< For the next.
  std::map<Index, TrainState> workers_;
};

}  // namespace shoal
