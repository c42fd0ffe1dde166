#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "train/dist/machine_share.h"
#include "train/dist/plugin.h"
#include "train/dist/transport.h"

namespace shoal {

/// A Transport over MPI. One thread makes every call, none of which blocks, so that a rank that has
/// died is noticed. It sleeps between looks, since MPI's own waiting would take a core.
class MpiTransport final : public Transport {
 public:
  static constexpr double kPatience = 60;

  /// A rank is lost once it has been silent for `patience` seconds. With `resources`, which it
  /// calls only if its machine has other ranks, it finds its share of that machine.
  explicit MpiTransport(const ShoalMpi& mpi, double patience = kPatience,
                        const std::function<RankResources()>& resources = {});
  /// Says goodbye, and waits for that of every rank that is not lost.
  ~MpiTransport() override;

  void send(int rank, std::shared_ptr<const std::string> message) override;
  void hurry() override { is_hurried_ = true; }
  void listen(Listener listener) override;

 private:
  enum Tag { kLastPiece, kPiece, kHeartbeat, kGoodbye, kGiveUp };

  struct Outgoing {
    Tag tag;
    std::shared_ptr<const std::string> message{};
    std::string_view bytes{};
    void* request = nullptr;
  };
  struct Incoming {
    Tag tag;
    std::unique_ptr<std::string> bytes;
    void* request;
  };
  struct Peer {
    std::deque<Outgoing> outgoing;
    std::deque<Incoming> incoming;
    std::string message;  ///< Its pieces so far.
    double silence = 0;
    bool has_left = false;
    bool is_lost = false;
  };
  struct News {
    int rank;
    Event event;
    std::string message;
  };

  void open(const std::function<RankResources()>& resources);
  void run();
  /// Each returns whether anything happened.
  bool take_outbox();
  bool push(int rank, Peer& peer);
  bool start_receiving();
  bool pull(int rank, Peer& peer);

  void keep_time(double seconds);
  void lose(int rank, Peer& peer);
  void deliver();
  [[nodiscard]] bool is_over() const;

  const ShoalMpi& mpi_;
  double patience_;
  std::atomic<bool> is_hurried_{false};

  // The thread's:
  std::map<int, Peer> peers_;
  std::vector<News> news_;
  double since_heartbeat_ = 0;
  bool has_said_goodbye_ = false;
  bool is_whole_ = true;  ///< MPI can be closed only if all ranks do so.

  std::mutex listener_mutex_;  ///< For the next two.
  Listener listener_;
  bool listener_is_new_ = false;

  std::mutex mutex_;  ///< For the rest.
  std::condition_variable posted_;
  std::vector<std::pair<int, std::shared_ptr<const std::string>>> outbox_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace shoal
