#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shoal/options.h"

namespace shoal::cli {

struct Command {
  std::string_view name;
  std::vector<std::string_view> operands;
  std::string_view summary;
  std::string_view details;
  std::vector<std::string_view> examples;
};

/// Throws a UsageError that lists the commands if there is none.
const Command& find_command(std::string_view name);

bool takes(const Command& command, const OptionInfo& option);

/// "-o,--output" or "--target".
std::string flag_names(const OptionInfo& option);

std::string general_help();
std::string command_help(const Command& command);

}  // namespace shoal::cli
