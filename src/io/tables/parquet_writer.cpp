#include <cmath>

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "io/csv/csv_writer.h"
#include "io/tables/parquet.h"

namespace shoal {
namespace {

std::string_view compression_of(const std::string& path) {
  const std::string stem = without_extension(path);
  if (has_extension(stem, ".zstd") || has_extension(stem, ".zst")) return "zstd";
  return has_extension(stem, ".gzip") || has_extension(stem, ".gz") ? "gzip" : "snappy";
}

void send_numbers(const Column& column, Index rows, CodecProcess& codec) {
  std::vector<double> values(rows);
  for (Index row = 0; row < rows; ++row)
    values[row] = parse_double(spell_number(column, row)).value_or(NAN);
  codec.send_values(values);
}

void send_text(const Column& column, CodecProcess& codec) {
  std::vector<Index> starts{0};
  std::string bytes;
  for (Index code = 0; code < column.texts.size(); ++code)
    starts.push_back(std::ssize(bytes += column.texts[code]));
  codec.send_values(column.codes);
  codec.send_values(starts);
  codec.send(bytes);
}

void begin_writing(const std::string& path, CodecProcess& codec) {
  codec.begin("write_parquet", {}, printable(path),
              "was not written: the process that encodes Parquet ran out of memory, or was ended");
}

}  // namespace

void check_parquet_writer(const std::string& path) {
  const Meter meter;
  CodecProcess codec(meter);
  begin_writing(path, codec);
}

std::string encode_parquet(const Frame& frame, std::span<const ParquetType> types,
                           const std::string& path) {
  const Meter meter;
  CodecProcess codec(meter);
  begin_writing(path, codec);
  codec.send(compression_of(path));
  codec.send(std::to_string(frame.rows));
  codec.send(std::to_string(frame.columns.size()));
  for (std::size_t i = 0; i < frame.columns.size(); ++i) {
    const Column& column = frame.columns[i];
    codec.send(column.name);
    if (column.kind == Column::Kind::text) {
      codec.send(types[i] == ParquetType::time   ? "time"
                 : types[i] == ParquetType::date ? "date"
                                                 : "text");
      send_text(column, codec);
    } else {
      codec.send(types[i] == ParquetType::whole ? "whole" : "real");
      send_numbers(column, frame.rows, codec);
    }
  }
  return codec.receive();
}

}  // namespace shoal
