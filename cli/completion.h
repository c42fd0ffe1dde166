#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::cli {

std::vector<std::string_view> shell_names();

/// Throws a UsageError for any other shell.
std::string_view completion_script(std::string_view shell);

/// What those scripts read from `shoal __complete WORDS`, where the last word is the one being
/// typed: the line "files", or the line "words" and then one for each word that it may become,
/// with any description after a tab.
std::string complete(std::span<const std::string> words);

}  // namespace shoal::cli
