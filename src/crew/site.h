#pragma once

#include <condition_variable>
#include <unordered_map>

#include "crew/errands.h"

namespace shoal {

/// One process's lanes in one job. It takes the lead's letters, and never makes their sender wait.
class Site {
 public:
  /// Gets letters for the lead, on the site's own thread, and is called at least once a pulse.
  using Sink = std::function<void(std::vector<Letter>)>;
  /// Stops all errands. It does not wait for a driver or a kernel build.
  struct Closer {
    void operator()(Site* site) const;
  };
  using Owner = std::unique_ptr<Site, Closer>;

  /// Throws if a lane of the roster's own cannot be opened. Its first letter is `joined`, with that
  /// id.
  static Owner open(Roster roster, bool seeks_cards, Index id, double pulse_seconds, Sink sink) {
    return Owner(new Site(std::move(roster), seeks_cards, id, pulse_seconds, std::move(sink)));
  }

  void take(Letter letter);

 private:
  Site(Roster roster, bool seeks_cards, Index id, double pulse_seconds, Sink sink);
  ~Site();

  void open_cards();
  void tell(Letter letter);
  void keep_telling(double pulse_seconds);
  void pulse();

  /// These need the lock.
  NetRows rows_of(const Letter& letter, const Parcel& parcel);
  void place(const Letter& letter);
  void engage(const Letter& letter);
  void help(Letter letter);
  void nudge(const Letter& letter);

  /// Answers the request with what `errand` returns, or with what it throws.
  void answer(Index lane, Index id, const std::function<std::string()>& errand);

  Roster roster_;
  Sink sink_;
  std::atomic<int> held_up_{0};  ///< Rehearsals, and the search for cards.

  std::mutex outbox_mutex_;  ///< For the next three.
  std::condition_variable posted_;
  std::vector<Letter> outbox_;
  bool is_closed_ = false;

  std::mutex mutex_;  ///< For the rest.
  std::vector<std::unique_ptr<Workshop>> shops_;
  std::vector<double> told_busy_;
  std::unordered_map<Index, std::shared_ptr<const RowSource>> rows_;
  std::unordered_map<Index, std::shared_ptr<Placement>> placements_;
  /// Null until the lane has taken it in.
  std::unordered_map<Index, std::shared_ptr<Engagement>> engagements_;

  std::thread seeker_;
  std::thread clerk_;
};

}  // namespace shoal
