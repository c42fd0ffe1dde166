#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shoal/error.h"

namespace shoal {

/// What a job has to say. The library prints nothing itself.
class SHOAL_API Report {
 public:
  /// For people; its layout may change.
  [[nodiscard]] std::string text() const;
  /// For programs: one object, whose keys docs/reference/json.md lists. It includes the warnings.
  [[nodiscard]] std::string json() const;
  /// Rules that had to be applied and nets that failed. Show them to the user.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  friend struct Internals;
  struct Content;
  explicit Report(std::shared_ptr<const Content> content) : content_(std::move(content)) {}
  std::shared_ptr<const Content> content_;
};

}  // namespace shoal
