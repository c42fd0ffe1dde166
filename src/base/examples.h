#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {

/// Counts the ids that a warning is about, and names the first few.
class Examples {
 public:
  void add(std::string_view id, std::string_view detail) {
    constexpr Index kMostNamed = 5;
    if (count_ == 0) first_ = detail;
    if (++count_ <= kMostNamed) named_.push_back(fmt::format("{}: {}", quote(id), detail));
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

  /// " for 2 ids ('a': why; 'b': why)", or just " (why)" in a table without ids.
  [[nodiscard]] std::string text(bool has_ids) const {
    if (!has_ids) return fmt::format(" ({})", first_);
    return fmt::format(" for {} ({}{})", count_of(count_, "id"), fmt::join(named_, "; "),
                       count_ > std::ssize(named_) ? "; ..." : "");
  }

 private:
  Index count_ = 0;
  std::string first_;
  std::vector<std::string> named_;
};

}  // namespace shoal
