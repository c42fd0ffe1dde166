#pragma once

#include "crew/crew.h"

namespace shoal {

/// The other ranks' part in one swarm. Each of their lanes runs a whole population of its own, and
/// nobody waits: bests are sent as they are found, and taken in when an island next trades.
class Islands {
 public:
  Islands(Crew& crew, const FitTask& task) : crew_(crew), task_(task) {}
  /// Recalls them all.
  ~Islands();

  /// Starts one on each lane that has become ready.
  void settle_new_lanes();
  /// For the lead's own island, as Minder::trade().
  Migrant trade(Migrant own);

 private:
  /// What replies change, which may outlive this.
  struct Harbour {
    std::mutex mutex;
    Migrant best;
  };

  Crew& crew_;
  const FitTask& task_;
  std::shared_ptr<Harbour> harbour_ = std::make_shared<Harbour>();
  std::map<Index, std::pair<Index, Crew::Shipment>> islands_;  ///< By lane, with the request.
  double told_loss_ = HUGE_VAL;
};

}  // namespace shoal
