#pragma once

#include <functional>
#include <memory>
#include <string>

namespace shoal {

/// Carries messages between rank 0, which leads a job, and each other process of a cluster. Those
/// from one rank arrive in order. Any thread may call it.
class Transport {
 public:
  struct RankInfo {
    int rank = 0;
    int ranks = 1;
    int local_rank = 0;  ///< Among those on its machine.
    int local_ranks = 1;
  };
  enum class Event {
    message,
    left,  ///< That rank has said goodbye.
    lost,  ///< It does not answer.
  };
  /// It is called on the transport's own thread, and must not throw.
  using Listener = std::function<void(int rank, Event event, std::string message)>;

  virtual ~Transport() = default;

  /// It does not wait.
  virtual void send(int rank, std::shared_ptr<const std::string> message) = 0;
  /// Says that some step will wait for the next messages. Otherwise they may take milliseconds.
  virtual void hurry() = 0;
  /// Messages wait until there is a listener. Once this returns, the one before is not running.
  virtual void listen(Listener listener) = 0;

  RankInfo place;
  /// What must be the same in all processes: the version, and the job's output.
  std::string label;
};

/// A job's hold on the transport of the cluster that this process leads. One job has it at a time.
class TransportClaim {
 public:
  /// Null takes it back. No job may be running.
  static void offer(Transport* transport);

  TransportClaim();
  ~TransportClaim();
  TransportClaim(const TransportClaim&) = delete;
  TransportClaim& operator=(const TransportClaim&) = delete;

  /// Null if there is none to be had.
  [[nodiscard]] Transport* transport() const { return transport_; }

 private:
  Transport* transport_;
};

}  // namespace shoal
