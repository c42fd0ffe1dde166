#pragma once

#include <vector>

#include "base/index.h"
#include "base/names.h"

namespace shoal {

/// How a net's training ended. Model files store these numbers.
enum class Status {
  completed,
  stopped_early,
  reached_target,
  out_of_time,
  interrupted,
  diverged,
  too_few_rows,
  not_started,
  constant,
  imported,
};
constexpr Names<Status, 10> kStatuses{
    "status",
    {"completed", "stopped-early", "reached-target", "out-of-time", "interrupted", "diverged",
     "too-few-rows", "not-started", "constant", "imported"}};

/// Losses by epoch in bounded memory: when it is full, every other point goes and the stride
/// doubles.
struct Curve {
  static constexpr Index kMostPoints = 48;

  Index stride = 1;           ///< Point i belongs to epoch (i + 1) * stride.
  std::vector<float> losses;  ///< Training, then validation (or NaN), for each point.

  [[nodiscard]] Index points() const { return std::ssize(losses) / 2; }

  void serialize(auto& archive) { archive(stride, losses); }

  void add(Index epoch, double training, double validation) {
    if (epoch % stride != 0) return;
    losses.push_back(static_cast<float>(training));
    losses.push_back(static_cast<float>(validation));
    if (points() < kMostPoints) return;
    for (Index i = 0; i < kMostPoints; ++i) losses[i] = losses[i / 2 * 4 + 2 + i % 2];
    losses.resize(kMostPoints);
    stride *= 2;
  }
};

struct Outcome {
  Status status = Status::not_started;
  bool has_weights = false;
  Index epochs = 0;      ///< Begun.
  Index best_epoch = 0;  ///< Whose weights were kept.
  Curve curve{};

  void serialize(auto& archive) { archive(status, has_weights, epochs, best_epoch, curve); }

  /// By the end of the whole job, not by its own.
  [[nodiscard]] bool was_stopped() const {
    return status == Status::out_of_time || status == Status::interrupted ||
           status == Status::not_started;
  }
};

}  // namespace shoal
