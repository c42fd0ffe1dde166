#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shoal/options.h"

namespace shoal::cli {

struct Arguments {
  std::string command;
  std::string model;
  std::vector<std::filesystem::path> data;
  std::string choice;  ///< The WORKLOAD or the SHELL.
  std::string out;     ///< Of convert, whose IN is `data`.
  Options options;
  std::vector<std::string> words;  ///< Of encog, which has a syntax of its own.

  [[nodiscard]] bool has(std::string_view option) const {
    return options.values().contains(option);
  }
};

/// Returns nothing once it has printed the help, the version or completions. Throws a UsageError.
std::optional<Arguments> parse_arguments(const std::vector<std::string>& words);

}  // namespace shoal::cli
