#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell.h"
#include "io/frame.h"

namespace shoal {

/// A frame's columns by name, in the form that the caller needs, or else an error that says why
/// not.
class Columns {
 public:
  Columns(const Frame& frame, MissingMarks missing)
      : frame_(frame),
        missing_(std::move(missing)),
        finder_(frame.names()),
        asked_as_(frame.columns.size()) {}

  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const MissingMarks& missing() const { return missing_; }

  [[nodiscard]] std::optional<Index> find(std::string_view name) const {
    return finder_.find(name);
  }
  /// Throws if it is absent. `purpose` finishes "no column 'x' ...": "for --target".
  [[nodiscard]] Index require(std::string_view name, std::string_view purpose) const;

  /// Throws for the first cell that holds no number. A column of true and false gives 1 and 0.
  const Column& numbers(const std::string& name);
  /// A column of numbers, which CSV never gives here, is spelled out.
  const Column& text(const std::string& name);

 private:
  const Column& claim(const std::string& name);
  const Column& count_truths(const Column& text);

  const Frame& frame_;
  MissingMarks missing_;
  ColumnFinder finder_;
  std::vector<std::string> asked_as_;
  std::deque<Column> converted_;
};

/// Whether some cell of a text column is true or false.
bool has_truths(const Column& column);

/// How many rows hold each of a text column's values.
std::vector<Index> count_values(const Column& column);

/// The key under which a category or class is matched: 1.0 and 1 are one value, and so are true
/// and TRUE, but 007 and 7 are two.
std::string_view level_key(std::string_view text);

}  // namespace shoal
