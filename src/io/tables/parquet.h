#pragma once

#include <span>
#include <string>

#include "base/thread_pool.h"
#include "io/csv/csv_request.h"
#include "io/frame.h"
#include "io/tables/codec_process.h"
#include "io/tables/table_file.h"

namespace shoal {

/// Decodes the columns that `request` does not skip. Dates, times, booleans and dictionaries become
/// text. A column of another type, such as lists, is left out with a warning, and is an error if
/// the request names it. A file may have no rows.
Frame read_parquet(const TableFile& file, const CsvRequest& request, CodecProcess& codec,
                   ThreadPool& pool, Meter& meter);

/// What a column is written as. Empty text and NaN are null.
enum class ParquetType {
  plain,  ///< Doubles or strings.
  whole,  ///< Of numbers that are all whole: integers.
  date,   ///< Of text: dates or timestamps if all are ISO's, and else strings.
  time,   ///< The same, or integers if all are.
};

/// Throws now if a file of this name could not be encoded later.
void check_parquet_writer(const std::string& path);

/// The bytes of a file. The compression is snappy unless `path` names another, as x.zstd.parquet
/// does. Numbers have the digits that CSV would give them.
std::string encode_parquet(const Frame& frame, std::span<const ParquetType> types,
                           const std::string& path);

}  // namespace shoal
