#pragma once

#include "shoal/train.h"

namespace shoal::cli {

/// Shows progress on standard error: a live bar on a terminal, else a line now and then.
class ProgressBar {
 public:
  ProgressBar();
  /// Wipes the bar.
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(const Progress& progress);
  /// Until the next show().
  void wipe();

 private:
  bool live_;
  bool drawn_ = false;
  bool training_ = false;
  double last_shown_ = 0;
};

}  // namespace shoal::cli
