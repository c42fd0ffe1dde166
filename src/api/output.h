#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api/input.h"
#include "api/options/settings.h"
#include "io/frame.h"
#include "shoal/report.h"

// Where a job's results go.

namespace shoal {

enum class ParquetType;

/// The file that the option `output` names, if any. Throws now if it cannot be written, or if it
/// is or would become one of `inputs`. Also calls check_sheet() on those.
std::optional<std::string> checked_output(const Settings& settings,
                                          std::initializer_list<Paths> inputs);

/// The same for a report, which must not take the place of a model, or the name of another format.
std::optional<std::string> checked_result(const Settings& settings,
                                          std::initializer_list<Paths> inputs);

/// The same for a table.
std::optional<std::string> checked_table(const Settings& settings,
                                         std::initializer_list<Paths> inputs);

/// The same for the option `report`.
std::optional<std::string> checked_page(const Settings& settings,
                                        std::initializer_list<Paths> others);

/// The same for a file that an operand names.
void check_destination(const std::string& path, const std::string& input);

/// `table` is any format of write_table(), and `other` is plain text or a .shoal file.
enum class FileKind { eg, egb, npy, table, other };

/// Throws if the name of `path`, or what it holds now, is of another kind.
void check_kind(const std::string& path, FileKind written);

/// Throws if a model would be saved under the name of a table, a page or an archive.
void check_model_file(const std::string& path);

/// Whether the name says CSV, TSV or Parquet.
bool names_table(const std::string& path);

// Each replaces `path` only once the new file is complete.
void write_text(std::string_view text, const std::string& path);
/// In the format that the name says, or else as CSV. In Parquet, the columns that `times` names are
/// dates, timestamps or integers where they can be.
void write_table(const Frame& table, const std::string& path,
                 std::span<const std::string> times = {});
void write_table(const Frame& table, const std::string& path, std::span<const ParquetType> types);

/// Writes the report to `output`, if there is one, in the form that the options ask for.
Report deliver(Report report, const Settings& settings, const std::optional<std::string>& output);

}  // namespace shoal
