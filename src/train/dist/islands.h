#pragma once

#include "train/dist/coordinator.h"

namespace shoal {

/// The other ranks' part in one swarm. Each of their workers runs a whole population of its own,
/// and nobody waits: bests are sent as they are found, and taken in when an island next trades.
class Islands {
 public:
  Islands(Coordinator& coordinator, const FitTask& task) : coordinator_(coordinator), task_(task) {}
  /// Preempts them all.
  ~Islands();

  /// Starts one on each worker that has become ready.
  void start_new_workers();
  /// For the coordinator's own island, as CheckpointHook::trade().
  Migrant trade(Migrant own);

 private:
  /// What replies change, which may outlive this.
  struct Mailbox {
    std::mutex mutex;
    Migrant best;
  };

  Coordinator& coordinator_;
  const FitTask& task_;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::map<Index, std::pair<Index, Coordinator::SentRows>>
      islands_;  ///< By worker, with the request.
  double told_loss_ = HUGE_VAL;
};

}  // namespace shoal
