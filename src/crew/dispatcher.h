#pragma once

#include "crew/allotter.h"
#include "crew/crew.h"

namespace shoal {

/// Has whole nets trained on a crew's lanes, wherever an Allotter says.
///
/// The code that prepares and scores nets stays a plain loop. Each of its bodies calls fit() and
/// sleeps there, as a fiber, while others run. So its pool's width bounds the queue.
///
/// While this process's CPU is the only lane of use, a body trains its net itself, as it would with
/// no crew.
class Dispatcher {
 public:
  /// `home` is the device of `pool`. It also takes a net that the job's end finds in the queue.
  Dispatcher(Crew& crew, FiberPool& pool, Device& home);
  ~Dispatcher();

  /// The bodies in flight that keep every lane fed.
  [[nodiscard]] int width() const;
  /// What a net in flight takes of a GPU's memory. Before the first fit().
  void set_net_bytes(double bytes);

  /// As shoal::fit(). If a device fails, the net goes on elsewhere from its latest state.
  Fit fit(const FitTask& task, std::optional<Index> prefers = {});

 private:
  struct Ticket;
  class Stopgap;

  /// Returns nothing, and leaves the ticket its state, if another lane comes first.
  std::optional<Fit> fit_in_place(Ticket& ticket);
  /// Sends the net to the lane that it was given, and returns the last letter about it.
  Letter travel(Ticket& ticket, std::unique_lock<std::mutex>& lock);
  void hear(Ticket& ticket, const Letter& letter);
  Fit finish_at_home(Ticket& ticket);

  // These need the lock.
  void review();
  void follow_lanes();
  void recall(Ticket& ticket);

  Crew& crew_;
  FiberPool& pool_;
  Device& home_;
  JobControl& control_;
  Stopwatch clock_;
  bool home_is_first_lane_;
  std::atomic<bool> is_alone_{false};

  std::mutex mutex_;  ///< For the rest, and the tickets.
  Allotter allotter_;
  std::map<Index, Ticket*> tickets_;
  Index last_ticket_ = 0;
  Index version_ = -1;  ///< Of the lanes.
  double net_bytes_ = 0;
  double polled_at_ = 0;
  bool is_draining_ = false;  ///< The job has stopped or failed.
};

}  // namespace shoal
