#pragma once

#include <optional>
#include <span>
#include <string>

#include "data/table/schema.h"

// What --class-weight and --threshold mean for a schema's targets.

namespace shoal {

/// One value of either option.
struct ClassOption {
  enum class Kind { number, balanced, none };

  Kind kind = Kind::number;
  std::optional<std::string> label{};  ///< The class that the number is for.
  double number = 0;
};

// Each replaces what the targets had. A class is that of every target that has it. They throw a
// UsageError unless the options suit the targets.
void set_class_weights(std::span<const ClassOption> options, Schema& schema);
void set_class_thresholds(std::span<const ClassOption> options, Schema& schema);

}  // namespace shoal
