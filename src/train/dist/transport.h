#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shoal {

/// What is one rank's to use, of a machine that has several.
struct MachineShare {
  int cores = 1;
  std::vector<std::string> cards{};  ///< Its own ids for them, fastest first.
  std::string card_problem{};        ///< Why it can use none, unless an earlier rank says the same.
};

/// Carries messages between rank 0, which leads a job, and each other process of a cluster. Those
/// from one rank arrive in order. Any thread may call it.
class Transport {
 public:
  struct RankInfo {
    int rank = 0;
    int ranks = 1;
    std::optional<MachineShare> share{};  ///< None if it has its machine to itself.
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
