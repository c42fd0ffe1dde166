#pragma once

#include <span>
#include <string>

#include "model/file/schema_json.h"
#include "train/dist/worker.h"

namespace shoal {

/// Each device's share of a job's work, and its idle time.
std::string workers_text(std::span<const WorkerStats> workers);
/// Whether there were several, and the first did nearly all.
bool is_one_sided(std::span<const WorkerStats> workers);
Json workers_json(std::span<const WorkerStats> workers);

}  // namespace shoal
