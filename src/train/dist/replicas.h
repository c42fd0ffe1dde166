#pragma once

#include "train/dist/coordinator.h"

namespace shoal {

/// The workers that help with one net that the coordinator trains. Each joins once it has the rows,
/// so the net never waits for a transfer. Any thread may call it.
class Replicas {
 public:
  struct ReplicaState {
    Index worker;
    Index slots;
    bool is_gpu;
    Index replica;
  };
  using Suits = std::function<bool(Index number, const Coordinator::Worker& worker)>;

  /// Workers that suit get the task's training rows, and `optim`.
  Replicas(Coordinator& coordinator, const FitTask& task, const OptimizerConfig& optim,
           Suits suits);
  ~Replicas();

  /// Those that have joined and not failed. Throws if the job has.
  std::vector<ReplicaState> present();
  /// Returns once there is one, or the job is stopped.
  void await_one();

  /// `then` gets the answer, or null if the worker has failed. It is called on another thread, and
  /// not at all if this returns false. `rows` take the place of the task's, on a local worker.
  bool ask(const ReplicaState& replica, Message::Kind kind, const std::string& body, double work,
           std::function<void(const Message*)> then, const RowSource* rows = nullptr);
  /// Returns once all that was asked is answered.
  void settle();

 private:
  /// What replies change, which may outlive this.
  struct Shared {
    std::mutex mutex;
    std::condition_variable settled;
    std::vector<ReplicaState> present;
    Index open = 0;
  };

  void invite();

  Coordinator& coordinator_;
  const FitTask& task_;
  OptimizerConfig optim_;
  Suits suits_;
  std::shared_ptr<Shared> state_ = std::make_shared<Shared>();

  std::mutex inviting_;  ///< For the rest.
  Index version_ = -1;
  std::map<Index, std::pair<Index, Coordinator::SentRows>>
      invited_;  ///< By worker, with the replica.
};

}  // namespace shoal
