#pragma once

#include <span>

#include "base/thread_pool.h"
#include "io/csv/csv_request.h"
#include "io/frame.h"
#include "io/tables/table_file.h"

namespace shoal {

/// Adds a column for each key of folders that are named as Hive names them: `year=2020/`. `files`
/// are the frame's parts. A folder that the user gave, and that all files share, gives a column
/// only if the request names it. A column that the files have themselves is left as it is.
void add_partition_columns(Frame& frame, std::span<const TableFile* const> files,
                           const CsvRequest& request, ThreadPool& pool);

}  // namespace shoal
