#pragma once

#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "support/files.h"

namespace shoal::test {

/// Runs command lines in a folder of their own, with the built program on the path.
class Shell : public testing::Test {
 protected:
  struct Result {
    int status;
    std::string out;
    std::string err;
  };

  /// With an empty standard input.
  Result run(const std::string& line) const;
  /// Types `keys` once the screen shows `cue`. All that it shows is `out`.
  Result run_on_terminal(const std::string& line, std::string_view cue,
                         std::string_view keys) const;

  Folder folder;

 private:
  [[nodiscard]] std::string script(const std::string& line) const;
};

}  // namespace shoal::test
