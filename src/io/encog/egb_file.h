#pragma once

#include <span>
#include <string>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "io/cell.h"
#include "io/frame.h"

// Encog's binary data: a header, then records of doubles. See RecordLayout.

namespace shoal {

/// Whether `path` is for read_egb(): by its name, or by how a regular file starts.
bool is_egb_file(const std::string& path);

/// Maps the file and checks it in one pass on all threads. The columns view it, but for any that
/// holds one of the numbers in `missing`. NaN is missing too, and an infinity is a bad cell.
///
/// Throws, with the byte offset, for a file that is cut off, inconsistent or without records.
Frame read_egb(const std::string& path, const MissingMarks& missing, ThreadPool& pool,
               Meter& meter);

/// How a file starts. Its records follow one by one, through append_egb().
std::string egb_header(Index inputs, Index ideals);

/// A record is its inputs, its ideals and its significance.
void append_egb(std::span<const double> values, std::string& out);

}  // namespace shoal
