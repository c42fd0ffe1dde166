#pragma once

#include <condition_variable>
#include <unordered_map>

#include "train/dist/requests.h"

namespace shoal {

/// One process's workers in one job. It takes the coordinator's messages, and never makes their
/// sender wait.
class Node {
 public:
  /// Gets messages for the coordinator, on the node's own thread, and is called at least once a
  /// heartbeat.
  using Sink = std::function<void(std::vector<Message>)>;
  /// Stops all jobs. It does not wait for a driver or a kernel build.
  struct Closer {
    void operator()(Node* node) const;
  };
  using Owner = std::unique_ptr<Node, Closer>;

  /// Throws if a worker of the device list's own cannot be opened. Its first message is `joined`,
  /// with that id.
  static Owner open(DeviceList device_list, bool seeks_cards, Index id, double heartbeat_seconds,
                    Sink sink) {
    return Owner(
        new Node(std::move(device_list), seeks_cards, id, heartbeat_seconds, std::move(sink)));
  }

  void take(Message message);

  TaskLoader task_loader;  ///< For the tasks of another process.

 private:
  Node(DeviceList device_list, bool seeks_cards, Index id, double heartbeat_seconds, Sink sink);
  ~Node();

  /// Starts the search for them, once it is wanted.
  void seek_cards();
  void open_cards();
  void tell(Message message);
  void keep_telling(double heartbeat_seconds);
  void heartbeat();

  /// Reads what a message gives it to keep. Null for other messages.
  std::shared_ptr<const void> read_held(const Message& message);
  /// These need the lock.
  template <class Held>
  std::shared_ptr<const Held> held(Index id) const {
    return std::static_pointer_cast<const Held>(held_.at(id));
  }
  NetRows rows_of(const Message& message, const SerializedFit& serialized);
  void start_fit(const Message& message);
  void start_task(const Message& message);
  void start(const Message& message, std::function<std::string(RunningTask&, WorkerPool&)> run);
  void replicate(const Message& message);
  void help(Message message);
  void pass_on(const Message& message);

  /// Answers the request with what `job` returns, or with what it throws.
  void answer(Index worker, Index id, const std::function<std::string()>& job);

  DeviceList device_list_;
  bool seeks_cards_ = false;
  Sink sink_;
  std::atomic<int> held_up_{0};  ///< Warm-ups, and the search for cards.

  std::mutex outbox_mutex_;  ///< For the next three.
  std::condition_variable posted_;
  std::vector<Message> outbox_;
  bool is_closed_ = false;

  std::mutex mutex_;  ///< For the rest.
  std::vector<std::unique_ptr<WorkerPool>> pools_;
  std::vector<double> told_busy_;
  std::unordered_map<Index, std::shared_ptr<const void>> held_;
  std::unordered_map<Index, std::shared_ptr<RunningTask>> running_;
  /// Null until the worker has taken it in.
  std::unordered_map<Index, std::shared_ptr<Replica>> replicas_;

  std::thread card_finder_;
  std::thread sender_;
};

}  // namespace shoal
