#pragma once

#include "api/options/settings.h"
#include "base/thread_pool.h"
#include "io/frame.h"

namespace shoal {

/// Adds the columns of the file in --labels to `frame`, row for row. `model` is null for a new one.
void join_labels(Frame& frame, const Settings& settings, const Schema* model, ThreadPool& pool);

}  // namespace shoal
