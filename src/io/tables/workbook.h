#pragma once

#include <optional>
#include <string>

#include "io/tables/codec_process.h"
#include "io/tables/table_file.h"

namespace shoal {

/// A sheet as UTF-8 CSV with commas, a line for each row, and dates as ISO writes them. `sheet` is
/// a name or a number from 1; without it, exactly one visible sheet must have data.
ByteSource open_sheet(const TableFile& workbook, const std::optional<std::string>& sheet,
                      char decimal, CodecProcess& codec);

}  // namespace shoal
