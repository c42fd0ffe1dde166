#pragma once

#include <span>
#include <vector>

#include "nn/ops/row_source.h"

namespace shoal {

/// The steps that some rows of a source need, packed end to end.
struct Route {
  /// What holds for all of its spans.
  struct Terms {
    Index bptt = 0;
    bool serial = false;
    /// Whether there is a carry, with the state after the row before the first. It then gets that
    /// after the last.
    bool carries = false;
  };

  /// Rows of one series that follow each other share a span.
  void lay(const RowSource& source, std::span<const Index> rows, const Terms& terms);

  /// Writes the source's inputs for these steps, as row-major records.
  void copy_inputs(const StepTable& table, float* to) const;

  std::vector<Span> spans;
  std::vector<Index> origins;             ///< Each span's first step in the source.
  std::vector<Index> lasts;               ///< Each row's own step.
  std::vector<Transcript> transcripts{};  ///< Each span's first row's.
  Index steps = 0;
};

/// Cuts rows into parts that share no span and have about `steps` steps each, or more where a part
/// would have fewer than `least_spans` short ones. Returns each part's end.
std::vector<Index> cut_routes(const RowSource& source, std::span<const Index> rows, Index steps,
                              Index least_spans);

}  // namespace shoal
