#pragma once

#include <string>

#include "commands.h"

namespace shoal::cli {

std::string general_help();
std::string command_help(const Command& command);

}  // namespace shoal::cli
