#pragma once

#include <string>
#include <vector>

#include "io/tables/listing.h"
#include "io/tables/table_file.h"

namespace shoal {

/// Whether what `path` gives can be read only once, or only by this process.
bool is_stream(const std::string& path);

/// Tells a file's format by its content, and gives it, or else the tables in it if it is a zip
/// archive, whose other files go to `left_out`. A pipe of text can be opened twice only if it is
/// `reread`, which holds it in memory.
std::vector<TableFile> open_tables(const Listing::File& listed, bool reread,
                                   std::vector<std::string>& left_out);

}  // namespace shoal
