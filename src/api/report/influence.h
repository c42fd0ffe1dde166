#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/file/schema_json.h"

namespace shoal {

/// How one input moves a model's answers.
struct Influence {
  std::string name;
  double size = 0;  ///< Its mean absolute part, in the target's units or in log odds.
  /// It has `values`, which are rising numbers, or `labels`, such as categories, or neither.
  std::vector<double> values{};
  std::vector<std::string> labels{};
  std::vector<double> effects{};  ///< The mean part at each of those.
};

/// Those of one target, or of one class, in any order.
struct Influences {
  std::string target;
  std::string unit;  ///< Such as "units" or "log odds of yes".
  std::vector<Influence> inputs{};
};

/// For a page, with the largest input first.
Json influences_json(std::span<const Influences> all);

}  // namespace shoal
