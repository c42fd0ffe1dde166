#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/index.h"
#include "base/text.h"

namespace shoal {

struct EgLine {
  std::string_view text;  ///< Trimmed.
  Index number = 0;
};

/// What follows a key: the rest of its line, or the lines of its `##` block.
struct EgValue {
  Index line = 0;  ///< The key's.
  std::vector<EgLine> lines;
  Index count = 0;  ///< Of the comma-separated items in them.

  /// Calls visit(item) for each.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const EgLine& whole : lines) {
      for (std::size_t start = 0; start <= whole.text.size();) {
        const std::size_t end = std::min(whole.text.find(',', start), whole.text.size());
        visit(EgLine{trim(whole.text.substr(start, end - start)), whole.number});
        start = end + 1;
      }
    }
  }
};

/// A BasicNetwork's file cut into its parts, which view its text. No number is read yet.
struct EgSections {
  std::vector<std::pair<std::string, std::string>> properties;
  std::map<std::string_view, EgValue> keys;
  std::vector<EgLine> activations;
  EgLine last;              ///< The last line that is not blank,
  bool last_ended = false;  ///< and whether a line break follows it.
};

/// Whether `text` starts as a file of Encog 3 does.
bool starts_as_eg(std::string_view text);

/// Throws unless the first line of `text` is the header of a BasicNetwork.
void check_eg_header(std::string_view text, const std::string& source);

/// Throws for a wrong header, a line that fits nowhere, or a block that is not whole.
EgSections split_eg(std::string_view text, const std::string& source);

}  // namespace shoal
