#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/options/settings.h"
#include "base/meter.h"
#include "base/thread_pool.h"
#include "shoal/table.h"

// Where a job's rows come from.

namespace shoal {

/// Reads a CSV file, maps an EGB or NumPy file, or borrows a table. The rows come with any
/// --labels, and laid out for `model` unless that is null. Adds the reader's warnings to
/// `warnings`.
std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings);

/// Asks for the columns that a new model may use. Throws now, not after reading, if it is plain
/// that there is no target.
void request_roles(const Settings& settings, const Data& data, CsvRequest& request);

/// Empty for a table.
std::string path_of(const Data& data);

}  // namespace shoal
