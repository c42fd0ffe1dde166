#pragma once

#include <iostream>
#include <string>

#include "shoal/report.h"

namespace shoal::cli {

inline void warn(const std::string& warning) {
  std::cerr << "shoal: warning: " << warning << '\n';
}

inline void warn(const Report& report) {
  for (const std::string& warning : report.warnings()) warn(warning);
}

}  // namespace shoal::cli
