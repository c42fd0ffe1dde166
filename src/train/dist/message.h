#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/archive.h"
#include "nn/ops/row_source.h"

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
    hold,         ///< PackedRows, to keep under the id.
    release,      ///< Nothing. It forgets the rows or the replica with that id.
    warm_up,      ///< Request: a SerializedFit. Answer: multiply-adds a second.
    fit,          ///< Request: a SerializedFit. Answer: a Fit.
    save,         ///< Nothing. That fit is to send a `state`.
    preempt,      ///< Nothing. That fit is to stop.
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
    progress,   ///< Of a fit: a ProgressReport.
    state,      ///< Of a fit. The body is that state.
    heartbeat,  ///< The seconds that the worker has been busy.
    stop,       ///< Nothing. Its process got a signal.

    migrant,  ///< To or from a fit: a Migrant.
  };

  Kind kind = Kind::heartbeat;
  Index worker = 0;  ///< As its node numbers them.
  Index id = 0;
  std::string body{};
  /// Within a process rows are lent, and not held.
  NetRows rows{};

  [[nodiscard]] bool is_awaited() const { return kind == Kind::slice || kind == Kind::local_steps; }

  void serialize(Archive& archive) { archive(kind, worker, id, body); }

  template <class Value>
  [[nodiscard]] Value read() const {
    Value value{};
    unpack(body, value);
    return value;
  }
};

/// What a fit has done since its last such report.
struct ProgressReport {
  Index rows = 0;
  Index work = 0;
  double share = 0;  ///< Of its whole training, so far.
  Index epoch = 0;
  double loss = 0;

  void serialize(Archive& archive) { archive(rows, work, share, epoch, loss); }
};

}  // namespace shoal
