#pragma once

#include <map>

#include "crew/site.h"
#include "crew/wire.h"

namespace shoal {

/// The lead's view of all the lanes of a job, in its own process and in others: what they are, what
/// they have done, and the requests that they have yet to answer. Any thread may call it.
class Crew {
 public:
  struct Lane {
    enum class State { cold, rehearsing, ready, failed };

    LaneInfo info;
    int rank;
    Index number;  ///< At its site.
    State state;
    double rehearsed_pace = 0;  ///< For one net, in multiply-adds a second; 0 if it is not known.
    LaneAccount account{};
  };

  /// Gets each letter about a request, of which the last is an `answer` or `failed`. It is never
  /// called within ask(), nor with a lock of the crew's, and must not throw.
  using Reply = std::function<void(const Letter&)>;

  /// Returns once every rank has joined. `wire` may be null.
  Crew(Roster roster, bool seeks_cards, Wire* wire, JobControl& control);
  ~Crew();

  /// `news` is then called after any letters, and at least a hundred times a second.
  void on_news(std::function<void()> news);

  /// A lane keeps its place, and later cards follow.
  [[nodiscard]] std::vector<Lane> lanes() const;
  /// It rises when a lane comes, gets ready or fails.
  [[nodiscard]] Index version() const { return version_; }
  [[nodiscard]] bool seeks_cards() const { return seeks_cards_; }
  [[nodiscard]] JobControl& control() const { return control_; }

  /// Whether the job cannot go on. check() then throws the reason.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  void check() const;

  /// Returns the request's id, or 0 if the lane has failed.
  Index ask(Index lane, Letter request, Reply reply);
  /// For a letter about an earlier request.
  void tell(Index lane, Letter::Kind kind, Index id, std::string body = {});

  /// A task's rows as a lane needs them. Another process keeps its copy while this lives.
  struct Shipment {
    NetRows lent;
    std::array<Index, 3> held{};
    std::vector<std::shared_ptr<const void>> cargo{};
  };
  /// Nets that share rows share the copy.
  Shipment ship(Index lane, const Plan& plan, const std::array<const RowSource*, 3>& rows);
  /// Whether they are few enough to be copied.
  [[nodiscard]] bool can_travel(const FitTask& task) const;

  /// Lets each cold lane try a copy of the task, so that no real net waits for a kernel build.
  void rehearse(const FitTask& task);
  [[nodiscard]] bool has_cold_lane() const { return has_cold_lane_; }

  /// Adds to a lane's account.
  void credit(Index lane, double work, Index nets = 0, double busy_seconds = 0);
  /// Adds what a fit has done to that, and to the job's meter but for its share.
  void credit(Index lane, const Stride& stride);
  [[nodiscard]] std::vector<LaneAccount> accounts() const;

 private:
  struct Cargo;
  struct Request {
    Index lane;
    std::shared_ptr<Reply> reply;
  };

  void close();
  void send(int rank, Letter letter);
  /// The same, but it fails the job in place of throwing.
  void notify(int rank, Letter letter);
  void hear(int rank, Wire::Event event, std::string_view message);
  void hear(int rank, const std::vector<Letter>& letters);
  /// These need the lock. The first returns who else is to get the letter.
  std::shared_ptr<Reply> note(int rank, const Letter& letter);
  void note_failure(int rank, const Letter& letter, Index lane);
  void add_lane(int rank, const LaneInfo& info);
  void fail_job(std::exception_ptr failure);

  /// Fails the job, and all that the rank was asked.
  void lose(int rank, const std::string& message);
  void spread_news();

  Wire* wire_;
  JobControl& control_;
  Index job_;  ///< It tells this job's first letters from an earlier one's last.
  double most_packed_bytes_ = usable_memory() / 8;
  Stopwatch clock_;
  std::atomic<Index> last_id_;
  std::atomic<Index> version_{0};
  std::atomic<bool> has_failed_{false};
  std::atomic<bool> seeks_cards_{false};
  std::atomic<bool> has_cold_lane_{false};

  std::mutex news_mutex_;  ///< For the next.
  std::function<void()> news_;

  mutable std::mutex mutex_;  ///< For the rest.
  std::condition_variable joined_;
  std::vector<Lane> lanes_;
  std::vector<std::vector<Index>> lanes_of_;  ///< By rank; empty until it has joined.
  std::vector<double> own_busy_;              ///< By lane: what credit() has added.
  std::unordered_map<Index, Request> requests_;
  std::map<const RowSource*, std::weak_ptr<Cargo>> cargo_;
  std::exception_ptr failure_;

  Site::Owner site_;
};

}  // namespace shoal
