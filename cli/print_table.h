#pragma once

#include <iostream>
#include <sstream>
#include <string>

#include <fmt/format.h>

#include "base/console.h"
#include "shoal/table.h"

namespace shoal::cli {

/// As CSV on standard output. A terminal gets control characters escaped, as in messages, so that
/// it shows them instead of obeying them; a file or a pipe gets the text as it is.
inline void print_table(const Table& table) {
  if (!console::is_terminal(console::Stream::output)) return table.write_csv(std::cout);
  std::ostringstream csv;
  table.write_csv(csv);
  const std::string text = csv.str();
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const auto starts_c1 = [&](std::size_t at) { return byte(at) == 0xC2 && byte(at + 1) < 0xA0; };
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool control = (byte(at) < ' ' && byte(at) != '\n') || byte(at) == 0x7F ||
                         starts_c1(at) || (at > 0 && starts_c1(at - 1));
    shown += control ? fmt::format("\\x{:02x}", byte(at)) : text.substr(at, 1);
  }
  std::cout << shown;
}

}  // namespace shoal::cli
