#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::cli {

std::vector<std::string_view> encog_commands();

/// Runs the words after `shoal encog`, and returns the exit status.
int run_encog(std::span<const std::string> words);

}  // namespace shoal::cli
