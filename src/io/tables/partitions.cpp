#include "io/tables/partitions.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "io/arrow/memory_columns.h"
#include "io/tables/column_types.h"

namespace shoal {
namespace {

struct Partition {
  std::string key;
  std::vector<std::optional<std::string>> values;  ///< Each file's.
  bool was_found = false;                          ///< Below what the user gave.
};

std::string without_percent_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return plain;
}

std::vector<Partition> find_partitions(std::span<const TableFile* const> files) {
  std::vector<Partition> all;
  for (std::size_t f = 0; f < files.size(); ++f) {
    for (const std::string* folders : {&files[f]->given_folders, &files[f]->found_folders}) {
      for (const std::string& folder : split(*folders, '/')) {
        const std::size_t sign = folder.find('=');
        if (sign == 0 || sign == std::string::npos) continue;
        const std::string key = column_name(without_percent_escapes(folder.substr(0, sign)));
        const std::string value = without_percent_escapes(folder.substr(sign + 1));
        auto own = std::ranges::find(all, key, &Partition::key);
        if (own == all.end()) own = all.insert(own, {key, {files.size(), std::nullopt}});
        own->values[f] = value == "__HIVE_DEFAULT_PARTITION__" ? "" : value;
        own->was_found = own->was_found || folders == &files[f]->found_folders;
      }
    }
  }
  return all;
}

}  // namespace

void add_partition_columns(Frame& frame, std::span<const TableFile* const> files,
                           const CsvRequest& request, ThreadPool& pool) {
  for (const Partition& partition : find_partitions(files)) {
    if (ColumnFinder(frame.names()).find(partition.key)) continue;
    const auto& values = partition.values;
    const std::span key(&partition.key, 1);
    const Wanted wanted = wanted_columns(key, request).front();
    if (wanted == Wanted::skipped) {
      if (ColumnFinder(request.skipped).find(partition.key))
        frame.columns.push_back({.name = partition.key, .kind = Column::Kind::skipped});
      continue;
    }
    if (wanted == Wanted::unnamed && !partition.was_found &&
        std::ranges::count(values, values.front()) == std::ssize(values))
      continue;
    Column column{.name = partition.key, .kind = Column::Kind::text};
    for (std::size_t f = 0; f < files.size(); ++f) {
      if (!values[f]) {
        fail(
            "{} lies in no folder named {}=..., as other files do, so it lacks that column; move "
            "it, or leave it out",
            files[f]->name, printable(partition.key));
      }
      column.codes.resize(f + 1 < files.size() ? frame.parts[f + 1].row : frame.rows,
                          column.add_text(*values[f]));
    }
    frame.columns.push_back(type_as_csv(std::move(column), wanted, '.', request, pool));
  }
}

}  // namespace shoal
