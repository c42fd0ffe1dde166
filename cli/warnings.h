#pragma once

#include <iostream>
#include <set>
#include <span>
#include <string>

#include "shoal/report.h"

namespace shoal::cli {

inline void warn(const std::string& warning) {
  std::cerr << "shoal: warning: " << warning << '\n';
}

/// Prints each warning of a job once, whether it comes with its progress or only with its report.
inline void warn(std::span<const std::string> warnings) {
  static std::set<std::string> said;
  for (const std::string& warning : warnings) {
    if (said.insert(warning).second) warn(warning);
  }
}

inline void warn(const Report& report) {
  warn(report.warnings());
}

}  // namespace shoal::cli
