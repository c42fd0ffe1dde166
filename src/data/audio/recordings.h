#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "data/table/column_values.h"
#include "data/table/row_errors.h"
#include "data/table/schema.h"

namespace shoal {

/// The frames of the files that a table's rows name. Those of sound are normalised, each recording
/// by itself.
class Recordings {
 public:
  /// Null if the schema has no recordings. Throws if no row's file can be used, or before reading
  /// if they would not fit in memory.
  static std::unique_ptr<const Recordings> read(const Schema& schema, const Frame& frame,
                                                ThreadPool& pool, Meter& meter,
                                                std::vector<std::string>& warnings);

  /// The rows whose files cannot be used, in order. They have no frames.
  [[nodiscard]] std::span<const RowError> row_errors() const { return row_errors_; }
  [[nodiscard]] const Frames& frames(Index row) const { return frames_[codes_[row]]; }
  [[nodiscard]] Index steps(Index row) const { return ceil_div(frames(row).count, form_.stack); }
  /// When a step begins: in seconds, or for a matrix in frames. It is never past the end.
  [[nodiscard]] double time(Index row, Index step) const;
  [[nodiscard]] double bytes() const { return bytes_; }

  /// For each input of a step.
  [[nodiscard]] std::vector<Scale> measure(std::span<const Index> rows) const;
  /// Writes a row's steps. Its last frame fills up the last of them.
  void write(Index row, std::span<const Scale> scales, float* steps) const;
  [[nodiscard]] std::uint64_t hash(std::span<const Index> rows, std::uint64_t seed) const;

 private:
  RecordingForm form_;
  std::vector<Dictionary::Code> codes_;  ///< Each row's file.
  std::vector<Frames> frames_;
  std::vector<RowError> row_errors_;
  double bytes_ = 0;
};

}  // namespace shoal
