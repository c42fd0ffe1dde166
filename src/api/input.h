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

class TableReader;

/// The paths of one operand: none, one or several.
struct Paths : std::vector<std::string> {
  Paths() = default;
  Paths(const char* path) : Paths(std::string(path)) {}
  Paths(const std::string& path) : vector(path.empty() ? 0 : 1, path) {}
};

/// Reads files and folders as one table, or borrows a table. The rows come with any --labels, and
/// laid out for `model` unless that is null. Adds the reader's warnings to `warnings`.
std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings);

/// Asks for the columns that a new model may use. Throws now, not after reading, if it is plain
/// that there is no target.
void request_roles(const Settings& settings, const Data& data, CsvRequest& request);

/// None for a table.
Paths paths_of(const Data& data);

/// Throws if --sheet was given, but no file among a job's `inputs` is a workbook.
void check_sheet(const Settings& settings, const Paths& inputs);

/// Throws for what cannot be a table. Only a reader that is to `reread` can read a pipe twice.
TableReader open_data(const Paths& paths, const Settings& settings, bool reread, ThreadPool& pool,
                      Meter& meter);

}  // namespace shoal
