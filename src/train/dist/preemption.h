#pragma once

#include <utility>

#include "train/checkpoint_hook.h"

namespace shoal {

/// Stands between a net and its own hook, if it has one, so that it can call the net back. The
/// state that the net then gives goes to `latest`, from where it goes on.
class Preemption : public CheckpointHook {
 public:
  Preemption(CheckpointHook* outer, std::string& latest) : outer_(outer), latest_(latest) {}

  /// What preempts() must set to its answer.
  bool is_preempted = false;

 private:
  [[nodiscard]] std::string_view state() const final { return latest_; }
  bool wants_state() final { return outer_ != nullptr && outer_->wants_state(); }
  void keep(std::string state) final {
    if (is_preempted) latest_ = state;
    if (outer_ != nullptr) outer_->keep(std::move(state));
  }

  CheckpointHook* outer_;
  std::string& latest_;
};

}  // namespace shoal
