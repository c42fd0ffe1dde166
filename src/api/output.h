#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "api/options/settings.h"
#include "io/frame.h"
#include "shoal/report.h"

// Where a job's results go.

namespace shoal {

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
