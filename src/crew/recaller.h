#pragma once

#include <utility>

#include "train/minder.h"

namespace shoal {

/// Stands between a net and its own minder, if it has one, so that it can call the net back. The
/// state that the net then gives goes to `latest`, from where it goes on.
class Recaller : public Minder {
 public:
  Recaller(Minder* outer, std::string& latest) : outer_(outer), latest_(latest) {}

  /// What recalls() must set to its answer.
  bool is_recalled = false;

 private:
  [[nodiscard]] std::string_view state() const final { return latest_; }
  bool wants_state() final { return outer_ != nullptr && outer_->wants_state(); }
  void keep(std::string state) final {
    if (is_recalled) latest_ = state;
    if (outer_ != nullptr) outer_->keep(std::move(state));
  }

  Minder* outer_;
  std::string& latest_;
};

}  // namespace shoal
