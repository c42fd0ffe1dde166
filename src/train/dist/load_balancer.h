#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/index.h"

namespace shoal {

/// Decides which worker trains which net, from the speeds that it measures. It has no thread and no
/// clock: each call is told the time, in seconds. Work is in multiply-adds.
///
/// Nets leave its queue longest first. A worker gets enough to fill its slots, and one more or as
/// many as last a twentieth of a second. A net that would end much sooner on another worker is
/// preempted, and goes on there. A GPU that adds next to nothing is left idle, since feeding it
/// takes from the cores. For the same reason the cores train nothing beside a GPU that is far
/// faster.
class LoadBalancer {
 public:
  struct Order {
    Index net;
    Index worker;
    bool preempts;  ///< From that worker. Otherwise the net is to go there.
  };

  struct Traits {
    Index slots = 0;
    bool is_local = true;
    bool is_gpu = false;
    double net_speed = 0;  ///< If it is known.
  };

  void open_worker(Index worker, const Traits& traits);
  /// It gets no more nets.
  void close_worker(Index worker);
  /// Lets the nets that should stay local go anywhere.
  void let_all_travel();

  /// If it `prefers` a worker, it goes there first.
  void add(Index net, double work, bool stays_local, std::optional<Index> prefers = {});
  /// The net has done so much more `work`, and is now at that `share` of all of its own.
  void report(Index net, double work, double share, double now);
  /// It has come back unfinished.
  void requeue(Index net, double now);
  void remove(Index net, double now);

  std::vector<Order> assign(double now);
  /// Whether no worker but the first would get a net.
  [[nodiscard]] bool has_only_first_worker(double now) const;

 private:
  static constexpr Index kNowhere = -1;

  struct Net {
    double work = 0;
    double left = 0;
    bool stays_local = false;
    Index worker = kNowhere;
    Index bound_for = kNowhere;
    double given_at = 0;
    int moves = 0;
  };

  struct Worker {
    [[nodiscard]] Index load() const { return std::ssize(nets) + coming; }
    /// Of the whole worker, and of each net on it; 0 if it is not known.
    [[nodiscard]] double speed() const;
    [[nodiscard]] double net_speed() const;
    [[nodiscard]] bool has_room() const;
    void pass_time(double now);

    Index slots = 0;  ///< 0 while it is closed.
    bool is_local = false;
    bool is_gpu = false;
    std::optional<double> idle_until;
    std::vector<Index> nets;  ///< In the order of their coming.
    Index coming = 0;         ///< Preempted for it.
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

  /// What all workers can do together.
  struct Totals {
    double seconds = 0;  ///< Until all is done, if none idles.
    double best_speed = 0;
    double best_net_speed = 0;
    [[nodiscard]] double net_speed(const Worker& worker) const {
      return worker.work > 0 ? worker.net_speed() : best_net_speed;
    }
  };

  [[nodiscard]] Totals totals() const;
  void enqueue(Index net);
  void leave_worker(Index net, double now);
  void give(Index net, Index worker, double now);
  /// Takes its nets from it.
  void idle(Index number, double until);
  void idle_or_wake_cores(Index number);
  void idle_or_wake_gpu(Index number, const Totals& totals, double now);
  void fill(const Totals& totals, double now);
  [[nodiscard]] std::optional<Index> choose_net(const Worker& worker, const Totals& totals) const;
  /// Returns whether it preempted a net.
  bool move_latest(const Totals& totals, double now);

  std::vector<Worker> workers_;
  std::unordered_map<Index, Net> nets_;
  Queue queue_;
  Queue local_queue_;
  std::vector<Index> bound_;  ///< Nets that are here, and have a worker to go to.
  double left_ = 0;
  bool all_travel_ = false;
  double balanced_at_ = 0;
  std::vector<Order> orders_;
};

}  // namespace shoal
