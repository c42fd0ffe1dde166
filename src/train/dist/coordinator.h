#pragma once

#include <map>

#include "train/dist/node.h"
#include "train/dist/transport.h"

namespace shoal {

/// The coordinator's view of all the workers of a job, in its own process and in others: what they
/// are, what they have done, and the requests that they have yet to answer. Any thread may call it.
class Coordinator {
 public:
  struct Worker {
    enum class State { cold, warming_up, ready, failed };

    WorkerInfo info;
    int rank;
    Index number;  ///< At its node.
    State state;
    double warm_speed = 0;  ///< For one net, in multiply-adds a second; 0 if it is not known.
    WorkerStats account{};
  };

  /// Gets each message about a request, of which the last is an `answer` or `failed`. It is never
  /// called within ask(), nor with a lock of the coordinator's, and must not throw.
  using Reply = std::function<void(const Message&)>;

  /// Returns once every rank has joined. `transport` may be null.
  Coordinator(DeviceList device_list, bool seeks_cards, Transport* transport, JobControl& control);
  ~Coordinator();

  /// `news` is then called after any messages, and at least a hundred times a second.
  void on_news(std::function<void()> news);

  /// A worker keeps its place, and later cards follow.
  [[nodiscard]] std::vector<Worker> workers() const;
  /// It rises when a worker comes, gets ready or fails.
  [[nodiscard]] Index version() const { return version_; }
  [[nodiscard]] bool seeks_cards() const { return seeks_cards_; }
  [[nodiscard]] JobControl& control() const { return control_; }

  /// Whether the job cannot go on. check() then throws the reason.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  void check() const;

  /// Returns the request's id, or 0 if the worker has failed.
  Index ask(Index worker, Message request, Reply reply);
  /// For a message about an earlier request.
  void tell(Index worker, Message::Kind kind, Index id, std::string body = {});

  /// A net's rows as a worker needs them. Another process keeps its copy while this lives.
  struct SentRows {
    NetRows lent;
    std::array<Index, 3> held{};
    std::vector<std::shared_ptr<const void>> copy{};
  };
  /// Nets that share rows share the copy.
  SentRows send_rows(Index worker, const Architecture& arch,
                     const std::array<const RowSource*, 3>& rows);
  /// The request for a task, which is lent within this process and packed for another.
  Message request_for(Index worker, const WorkerTask& task, std::string state);
  /// Whether a net's rows are few enough to be copied.
  [[nodiscard]] bool can_travel(const FitTask& task) const;

  /// Lets each cold worker try a copy of the task, so that no real net waits for a kernel build.
  /// If the task `may_be_split`, they also try a part of a batch.
  void warm_up(const FitTask& task, bool may_be_split = false);
  [[nodiscard]] bool has_cold_worker() const { return has_cold_worker_; }

  /// Adds to a worker's account.
  void credit(Index worker, double work, Index nets = 0, double busy_seconds = 0);
  /// Adds what a fit has done to that, and to the job's meter but for its share.
  void credit(Index worker, const ProgressReport& progress);
  [[nodiscard]] std::vector<WorkerStats> accounts() const;

 private:
  struct RemoteCopy;
  struct Request {
    Index worker;
    std::shared_ptr<Reply> reply;
  };

  /// Has `rank` keep what `make` gives, unless it has that of `source` already.
  std::shared_ptr<RemoteCopy> send_copy(int rank, const void* source, Message::Kind kind,
                                        const std::function<std::string()>& make);
  [[nodiscard]] int rank_of(Index worker) const;
  void close();
  void send(int rank, Message message);
  /// The same, but it fails the job in place of throwing.
  void notify(int rank, Message message);
  void hear(int rank, Transport::Event event, std::string_view text);
  void hear(int rank, const std::vector<Message>& messages);
  /// These need the lock. The first returns who else is to get the message.
  std::shared_ptr<Reply> note(int rank, const Message& message);
  void note_failure(int rank, const Message& message, Index worker);
  void add_worker(int rank, const WorkerInfo& info);
  void fail_job(std::exception_ptr failure);

  /// Fails the job, and all that the rank was asked.
  void lose(int rank, const std::string& text);
  void spread_news();

  Transport* transport_;
  JobControl& control_;
  Index job_;  ///< It tells this job's first messages from an earlier one's last.
  double most_packed_bytes_ = usable_memory() / 8;
  Stopwatch clock_;
  std::atomic<Index> last_id_;
  std::atomic<Index> version_{0};
  std::atomic<bool> has_failed_{false};
  std::atomic<bool> seeks_cards_{false};
  std::atomic<bool> has_cold_worker_{false};

  std::mutex news_mutex_;  ///< For the next.
  std::function<void()> news_;

  mutable std::mutex mutex_;  ///< For the rest.
  std::condition_variable joined_;
  std::vector<Worker> workers_;
  std::vector<std::vector<Index>> workers_of_;  ///< By rank; empty until it has joined.
  std::vector<double> own_busy_;                ///< By worker: what credit() has added.
  std::unordered_map<Index, Request> requests_;
  std::map<const void*, std::weak_ptr<RemoteCopy>> copies_;
  std::exception_ptr failure_;

  Node::Owner node_;
};

}  // namespace shoal
