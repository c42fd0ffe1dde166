#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/index.h"

namespace shoal {

/// Decides which lane trains which net, from the speeds that it measures. It has no thread and no
/// clock: each call is told the time, in seconds. Work is in multiply-adds.
///
/// Nets leave its queue longest first. A lane gets enough to fill its slots, and one more or as
/// many as last a twentieth of a second. A net that would end much sooner on another lane is
/// recalled, and goes on there. A GPU that adds next to nothing is left to rest, since feeding it
/// takes from the cores.
class Allotter {
 public:
  struct Order {
    Index net;
    Index lane;
    bool recalls;  ///< From that lane. Otherwise the net is to go there.
  };

  struct Traits {
    Index slots = 0;
    bool is_local = true;
    bool is_gpu = false;
    double net_pace = 0;  ///< If it is known.
  };

  void open_lane(Index lane, const Traits& traits);
  /// It gets no more nets.
  void close_lane(Index lane);
  /// Lets the nets that should stay local go anywhere.
  void let_all_travel();

  /// If it `prefers` a lane, it goes there first.
  void add(Index net, double work, bool stays_local, std::optional<Index> prefers = {});
  /// The net has done so much more `work`, and is now at that `share` of all of its own.
  void report(Index net, double work, double share, double now);
  /// It has come back unfinished.
  void requeue(Index net, double now);
  void remove(Index net, double now);

  std::vector<Order> allot(double now);
  /// Whether no lane but the first would get a net.
  [[nodiscard]] bool has_only_first_lane(double now) const;

 private:
  static constexpr Index kNowhere = -1;

  struct Net {
    double work = 0;
    double left = 0;
    bool stays_local = false;
    Index lane = kNowhere;
    Index bound_for = kNowhere;
    double given_at = 0;
    int moves = 0;
  };

  struct Lane {
    [[nodiscard]] Index load() const { return std::ssize(nets) + coming; }
    /// Of the whole lane, and of each net on it; 0 if it is not known.
    [[nodiscard]] double pace() const;
    [[nodiscard]] double net_pace() const;
    [[nodiscard]] bool has_room() const;
    void pass_time(double now);

    Index slots = 0;  ///< 0 while it is closed.
    bool is_local = false;
    bool is_gpu = false;
    std::optional<double> rests_until;
    std::vector<Index> nets;  ///< In the order of their coming.
    Index coming = 0;         ///< Recalled for it.
    double left = 0;          ///< Of both.

    // Sums in which the past fades, up to its latest report; then the times since.
    double work = 0;
    double seconds = 0;
    double net_seconds = 0;
    double silent_seconds = 0;
    double silent_net_seconds = 0;
    double clock = 0;
  };

  /// Longest first.
  using Queue = std::set<std::pair<double, Index>>;

  /// What all lanes can do together.
  struct Outlook {
    double seconds = 0;  ///< Until all is done, if none idles.
    double best_pace = 0;
    double best_net_pace = 0;
    [[nodiscard]] double net_pace(const Lane& lane) const {
      return lane.work > 0 ? lane.net_pace() : best_net_pace;
    }
  };

  [[nodiscard]] Outlook outlook() const;
  void enqueue(Index net);
  void leave_lane(Index net, double now);
  void give(Index net, Index lane, double now);
  void rest_or_wake(Index number, const Outlook& outlook, double now);
  void fill(const Outlook& outlook, double now);
  [[nodiscard]] std::optional<Index> choose_net(const Lane& lane, const Outlook& outlook) const;
  /// Returns whether it recalled a net.
  bool move_latest(const Outlook& outlook, double now);

  std::vector<Lane> lanes_;
  std::unordered_map<Index, Net> nets_;
  Queue queue_;
  Queue local_queue_;
  std::vector<Index> bound_;  ///< Nets that are here, and have a lane to go to.
  double left_ = 0;
  bool all_travel_ = false;
  double balanced_at_ = 0;
  std::vector<Order> orders_;
};

}  // namespace shoal
