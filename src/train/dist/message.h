#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/archive.h"
#include "train/task.h"

namespace shoal {

/// A net's training, validation and watched rows. The last two may be null.
using NetRows = std::array<std::shared_ptr<const RowSource>, 3>;

/// All that a job's coordinator and its nodes say to each other, within one process as between two.
/// Each kind is listed with what its body holds.
struct Message {
  enum class Kind : std::uint8_t {
    // To another process.
    begin,   ///< The job's label, the seconds between heartbeats, and whether to look for cards.
    finish,  ///< Nothing.

    // To a node. A request gets one `answer` or `failed`, with its id.
    hold_rows,     ///< PackedRows, to keep under the id.
    hold_series,   ///< The same for ScaledSeries,
    hold_windows,  ///< for the id of those and Windows on them,
    hold_setup,    ///< and for a packed TaskSetup.
    release,       ///< Nothing. It forgets what it keeps under that id.
    warm_up,       ///< Request: a SerializedFit. Answer: multiply-adds a second.
    fit,           ///< Request: a SerializedFit. Answer: a TaskResult that holds a Fit.
    task,          ///< Request: a SerializedTask. Answer: a TaskResult.
    save,          ///< Nothing. That fit or task is to send a `state`.
    preempt,       ///< Nothing, or the Status with which that fit or task is to stop.
    replicate,    ///< Request: a SerializedFit to keep, for the next three. Their bodies begin with
                  ///< its id.
    score,        ///< Request: candidates' weights. Answer: their losses.
    slice,        ///< Request: weights and a BatchSlice. Answer: PartialGradients.
    local_steps,  ///< Request: a trainer's number and a LocalSteps. Answer: that LocalSteps.

    // From a node.
    joined,   ///< Its WorkerInfos, and whether it looks for more.
    worker,   ///< The WorkerInfo of a card that it found.
    problem,  ///< Why a card cannot be used.
    answer,
    failed,     ///< The message, and whether the device was the cause.
    progress,   ///< Of a fit or task: a ProgressReport.
    state,      ///< Of a fit or task. The body is that state.
    heartbeat,  ///< The seconds that the worker has been busy.
    stop,       ///< Nothing. Its process got a signal.

    migrant,  ///< To or from a fit: a Migrant.
  };

  Kind kind = Kind::heartbeat;
  Index worker = 0;  ///< As its node numbers them.
  Index id = 0;
  std::string body{};
  /// Within a process, rows and tasks are lent.
  NetRows rows{};
  const TaskRunner* runner = nullptr;

  [[nodiscard]] bool is_awaited() const { return kind == Kind::slice || kind == Kind::local_steps; }

  void serialize(Archive& archive) { archive(kind, worker, id, body); }

  template <class Value>
  [[nodiscard]] Value read() const {
    Value value{};
    unpack(body, value);
    return value;
  }
};

/// A WorkerTask on its way to a worker.
struct SerializedTask {
  Index nets = 1;
  std::string state{};
  // For another process:
  Index setup = 0;  ///< The id under which its node keeps that.
  std::string bytes{};

  void serialize(Archive& archive) { archive(nets, state, setup, bytes); }
};

/// What a fit or task has done since its last such report.
struct ProgressReport {
  Index rows = 0;
  Index work = 0;
  double share = 0;  ///< Of its whole training, so far.
  Index epoch = 0;
  double loss = 0;

  void serialize(Archive& archive) { archive(rows, work, share, epoch, loss); }
};

}  // namespace shoal
