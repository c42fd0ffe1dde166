#pragma once

#include "crew/crew.h"

namespace shoal {

/// The lanes that help with one net that the lead trains. Each joins once it has the rows, so the
/// net never waits for a transfer. Any thread may call it.
class Partners {
 public:
  struct Partner {
    Index lane;
    Index slots;
    bool is_gpu;
    Index engagement;
  };
  using Suits = std::function<bool(Index number, const Crew::Lane& lane)>;

  /// Lanes that suit get the task's training rows, and `recipe`.
  Partners(Crew& crew, const FitTask& task, const Recipe& recipe, Suits suits);
  ~Partners();

  /// Those that have joined and not failed. Throws if the job has.
  std::vector<Partner> present();
  /// Returns once there is one, or the job is stopped.
  void await_one();

  /// `then` gets the answer, or null if the lane has failed. It is called on another thread, and
  /// not at all if this returns false. `rows` take the place of the task's, on a local lane.
  bool ask(const Partner& partner, Letter::Kind kind, const std::string& body, double work,
           std::function<void(const Letter*)> then, const RowSource* rows = nullptr);
  /// Returns once all that was asked is answered.
  void settle();

 private:
  /// What replies change, which may outlive this.
  struct Books {
    std::mutex mutex;
    std::condition_variable settled;
    std::vector<Partner> present;
    Index open = 0;
  };

  void invite();

  Crew& crew_;
  const FitTask& task_;
  Recipe recipe_;
  Suits suits_;
  std::shared_ptr<Books> books_ = std::make_shared<Books>();

  std::mutex inviting_;  ///< For the rest.
  Index version_ = -1;
  std::map<Index, std::pair<Index, Crew::Shipment>> invited_;  ///< By lane, with the engagement.
};

}  // namespace shoal
