#pragma once

#include <string>

#include "base/meter.h"
#include "base/thread_pool.h"
#include "io/cell.h"
#include "io/frame.h"

namespace shoal {

/// Whether `path` is for read_npy(): by its name, or by how a regular file starts.
bool is_npy_file(const std::string& path);

/// Maps one of NumPy's arrays. Its first axis gives the rows, and the others, in row-major order
/// however the file stores them, the columns x0, x1, ... Numbers are viewed as read_egb() does.
///
/// Throws for a file that is cut off or empty, or that holds neither real numbers nor text.
Frame read_npy(const std::string& path, const MissingMarks& missing, ThreadPool& pool,
               Meter& meter);

}  // namespace shoal
