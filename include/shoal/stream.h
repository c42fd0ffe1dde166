#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shoal/model.h"

namespace shoal {

/// Answers one row at a time, with what Model::predict() would give for the last of the rows so
/// far. It runs on the caller's thread. Any thread may call it, but only one at a time.
class SHOAL_API Stream {
 public:
  /// A number, or text as in a file. NaN and the empty text are missing values.
  using Value = std::variant<double, std::string_view>;

  /// Reads the options `id`, which a fleet needs, `missing`, `decimal` and `date-format`. Throws a
  /// UsageError for a forecaster of numbers, and for a net that looks ahead in a sequence.
  explicit Stream(const Model& model, const Options& options = {});
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  /// The columns of a row, in order.
  [[nodiscard]] std::vector<std::string> inputs() const;
  /// Those of an answer: predict()'s columns of numbers.
  [[nodiscard]] std::vector<std::string> outputs() const;

  /// Takes the next row. Its answer lasts until the next step. If it throws, the row was not taken.
  std::span<const double> step(std::span<const double> row);
  std::span<const double> step(std::span<const Value> row);
  std::span<const double> step(std::initializer_list<Value> row) {
    return step(std::span(row.begin(), row.size()));
  }

  /// All that it remembers, for restore() on any stream of the same model and id.
  [[nodiscard]] std::vector<double> state() const;
  /// Throws a UsageError for the state of another net.
  void restore(std::span<const double> state);
  /// Makes the next row the first of a series or sequence.
  void reset();

  /// At most one for each column: a category or a missing value that training never saw. One more
  /// if an answer was NaN.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  class Runner;
  [[nodiscard]] Runner& runner() const;
  std::unique_ptr<Runner> runner_;
};

}  // namespace shoal
