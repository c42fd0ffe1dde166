#pragma once

#include <span>
#include <string>

namespace shoal::cli {

/// Runs the words after `shoal encog`, and returns the exit status.
int run_encog(std::span<const std::string> words);

}  // namespace shoal::cli
