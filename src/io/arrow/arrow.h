#pragma once

#include <cstdint>
#include <memory>

#include "io/frame.h"

// The structures of Apache Arrow's C data and stream interfaces, which are frozen. Whoever is
// handed one calls its `release`, which a released or moved one no longer has.

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

namespace shoal {

/// Copies all batches, and releases the stream even if it throws. Dates, times and dictionaries
/// become text, and times in a zone are local ones with their offset. A column that is neither text
/// nor numbers, such as one of lists, is left out with a warning.
Frame read_arrow(ArrowArrayStream& stream);

/// One batch of doubles and large strings, in which a missing value is null.
ArrowArrayStream write_arrow(std::shared_ptr<const Frame> frame);

}  // namespace shoal
