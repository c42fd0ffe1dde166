#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "shoal/model.h"

namespace shoal {

struct Progress {
  bool training = false;  ///< False while the data is being read.
  double share = 0;       ///< Of this stage, from 0 to 1; it stays 0 while a pipe is read.
  double seconds = 0;     ///< In this stage.
  std::int64_t rows = 0;  ///< Read, or trained on, in this stage.
  std::int64_t nets_done = 0;
  std::int64_t nets = 0;
  std::int64_t epoch = 0;  ///< The latest that a net has ended, or 0,
  double loss = 0;         ///< and its loss then, as `stop-at` measures it.
  /// Those so far that should not wait for the report, which has them too.
  std::vector<std::string> warnings;
};

/// Called on the caller's thread every few hundredths of a second. Returning false interrupts the
/// job.
using Monitor = std::function<bool(const Progress&)>;

struct Training {
  Model model;
  Report report;
  /// The model then holds each net's best so far, and was saved beside `output`, not over it.
  bool interrupted = false;
};

/// Trains a net for each id in `data`. The option `target` is needed, unless `init` names a model
/// or `data` is an EGB file.
///
/// With the option `output` it checks that file before training and saves the model there. A net
/// that fails is a status and a warning; the job throws if no net trained, or with `strict`. If
/// `max-time` ends it before all nets have begun, a complete model at `output` stays, and the new
/// one is saved beside it.
SHOAL_API Training train(const Data& data, const Options& options, const Monitor& monitor = {});

/// The same, with `start` in place of the option `init`.
SHOAL_API Training train_from(const Model& start, const Data& data, const Options& options = {},
                              const Monitor& monitor = {});

}  // namespace shoal
