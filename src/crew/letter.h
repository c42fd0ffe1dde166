#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/archive.h"
#include "ops/row_source.h"

namespace shoal {

/// A net's training, validation and watched rows. The last two may be null.
using NetRows = std::array<std::shared_ptr<const RowSource>, 3>;

/// All that a job's lead and its sites say to each other, within one process as between two. Each
/// kind is listed with what its body holds.
struct Letter {
  enum class Kind : std::uint8_t {
    // To another process.
    begin,   ///< The job's label, the seconds between pulses, and whether to look for cards.
    finish,  ///< Nothing.

    // To a site. A request gets one `answer` or `failed`, with its id.
    hold,      ///< PackedRows, to keep under the id.
    release,   ///< Nothing. It forgets the rows or the engagement with that id.
    rehearse,  ///< Request: a Parcel. Answer: multiply-adds a second.
    fit,       ///< Request: a Parcel. Answer: a Fit.
    save,      ///< Nothing. That fit is to send a `state`.
    recall,    ///< Nothing. That fit is to stop.
    engage,    ///< Request: a Parcel to keep, for the next three. Their bodies begin with its id.
    score,     ///< Request: candidates' weights. Answer: their losses.
    slice,     ///< Request: weights and a BatchSlice. Answer: Slopes.
    stint,     ///< Request: a worker's number and a Stint. Answer: that Stint.

    // From a site.
    joined,   ///< Its LaneInfos, and whether it looks for more.
    lane,     ///< The LaneInfo of a card that it found.
    problem,  ///< Why a card cannot be used.
    answer,
    failed,    ///< The message, and whether the device was the cause.
    progress,  ///< Of a fit: a Stride.
    state,     ///< Of a fit. The body is that state.
    pulse,     ///< The seconds that the lane has been busy.
    stop,      ///< Nothing. Its process got a signal.

    migrant,  ///< To or from a fit: a Migrant.
  };

  Kind kind = Kind::pulse;
  Index lane = 0;  ///< As its site numbers them.
  Index id = 0;
  std::string body{};
  /// Within a process rows are lent, and not held.
  NetRows rows{};

  [[nodiscard]] bool is_awaited() const { return kind == Kind::slice || kind == Kind::stint; }

  void exchange(Archive& archive) { archive(kind, lane, id, body); }

  template <class Value>
  [[nodiscard]] Value read() const {
    Value value{};
    unpack(body, value);
    return value;
  }
};

/// What a fit has done since its last such report.
struct Stride {
  Index rows = 0;
  Index work = 0;
  double share = 0;  ///< Of its whole training, so far.
  Index epoch = 0;
  double loss = 0;

  void exchange(Archive& archive) { archive(rows, work, share, epoch, loss); }
};

}  // namespace shoal
