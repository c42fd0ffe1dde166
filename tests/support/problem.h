#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "backend/device.h"
#include "base/random.h"
#include "data/table/table_rows.h"
#include "support/reference.h"

namespace shoal::test {

Vector random_weights(const Architecture& arch, RandomStream& random);
std::vector<Row> random_rows(const Architecture& arch, Index count, RandomStream& random);
TableRows table_of(const Architecture& arch, const std::vector<Row>& rows);

/// A net with random weights and random weighted rows, some of them without a target. Every number
/// is a float, so the library and the reference start from the same ones.
struct Problem {
  Problem(Index inputs, std::string_view hidden, std::vector<Head> heads, Index row_count,
          std::uint64_t seed = 1)
      : Problem(Volume{inputs}, hidden, std::move(heads), row_count, seed) {}
  Problem(Volume inputs, std::string_view hidden, std::vector<Head> heads, Index row_count,
          std::uint64_t seed = 1);

  /// With the head of Loss::mixture, on seven candidates.
  static Problem mixture(Index row_count);

  void add_skip();
  /// Unknown ones become 0, since a mixture's answers are measured from them.
  [[nodiscard]] Problem with_all_targets() const;
  /// What Device::evaluate() should give.
  [[nodiscard]] Vector answers() const;

  [[nodiscard]] std::vector<float> floats() const { return {weights.begin(), weights.end()}; }
  [[nodiscard]] TableRows source() const { return table_of(arch, rows); }

  Architecture arch;
  Vector weights;
  std::vector<Row> rows;
};

/// The state after so many more steps, or where a loss stopped being finite.
TrainState take_steps(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                      const RowSource& rows, const TrainState& state, Index steps);

/// Whether each value is within `tolerance`, relative to the largest expected one.
testing::AssertionResult near(std::span<const float> actual, const Vector& expected,
                              double tolerance);

}  // namespace shoal::test
