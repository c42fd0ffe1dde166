#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/append.h"
#include "base/meter.h"
#include "fleet/engine.h"
#include "shoal/report.h"
#include "shoal/table.h"

// What all jobs share.

namespace shoal {

/// Reads a CSV file, maps an EGB or NumPy file, or borrows a table. Adds the reader's warnings to
/// `warnings`.
std::shared_ptr<const Frame> load_data(const Data& data, const CsvRequest& request,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings);

/// The same for a job's own rows: with any --labels, and laid out for `model` unless that is null.
std::shared_ptr<const Frame> load_rows(const Data& data, const CsvRequest& request,
                                       const Settings& settings, const Schema* model,
                                       ThreadPool& pool, Meter& meter,
                                       std::vector<std::string>& warnings);

/// Asks for the columns that a new model may use. Throws now, not after reading, if it is plain
/// that there is no target.
void request_roles(const Settings& settings, const Data& data, CsvRequest& request);

/// Empty for a table.
std::string path_of(const Data& data);

/// The file that the option `output` names, if any. Throws now if it cannot be written, or if it
/// is one of `inputs`.
std::optional<std::string> checked_output(const Settings& settings,
                                          std::initializer_list<std::string> inputs);

/// The same for a result that is no model, and so must not take the place of one.
std::optional<std::string> checked_result(const Settings& settings,
                                          std::initializer_list<std::string> inputs);

/// The same for the option `report`.
std::optional<std::string> checked_page(const Settings& settings,
                                        std::initializer_list<std::string> others);

/// The same for a file that an operand names.
void check_destination(const std::string& path, const std::string& input);

enum class FileKind { eg, egb, npy, other };

/// Throws if the name of `path`, or what it holds now, is of another kind.
void check_kind(const std::string& path, FileKind written);

// Each replaces `path` only once the new file is complete.
void write_text(std::string_view text, const std::string& path);
void write_table(const Frame& table, const std::string& path);

/// Writes the report to `output`, if there is one, in the form that the options ask for.
Report deliver(Report report, const Settings& settings, const std::optional<std::string>& output);

}  // namespace shoal
