#include "data/table/holdout.h"

#include <numeric>

#include "api/internals.h"
#include "data/table/infer_schema.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// Rows whose class is "rare" one time in ten.
class HoldoutTest : public Jobs {
 protected:
  static constexpr Index kRows = 1000;

  static Table table(const std::vector<double>& x) {
    std::vector<std::string> y(kRows);
    for (Index row = 0; row < kRows; ++row) y[row] = row % 10 == 0 ? "rare" : "common";
    return Table().add("x", x).add("y", y);
  }

  static Holdout split(Index count, double share, std::uint64_t seed) {
    const auto frame = Internals::frame(table(std::vector<double>(kRows)));
    Columns columns(*frame, {});
    std::vector<std::string> warnings;
    Roles roles;
    roles.targets = {"y"};
    const Schema schema = infer_schema(columns, roles, warnings);
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return hold_out(rows, Encoder(schema, columns, Groups(columns, {}), Use::train, {}, warnings),
                    share, seed);
  }
};

TEST_F(HoldoutTest, TakesItsShareOfEachClass) {
  for (const double share : {0.05, 0.15, 0.5, 0.9}) {
    const Holdout parts = split(kRows, share, 1);
    EXPECT_EQ(parts.training.size() + parts.validation.size(), kRows);
    EXPECT_NEAR(parts.validation.size(), share * kRows, 3);
    EXPECT_NEAR(std::ranges::count_if(parts.validation, [](Index row) { return row % 10 == 0; }),
                share * 100, 1.5);
    EXPECT_EQ(parts.training.front(), 0);
  }
  EXPECT_NE(split(kRows, 0.15, 1).validation, split(kRows, 0.15, 2).validation);
}

TEST_F(HoldoutTest, AppendedRowsMoveNoEarlierOne) {
  std::vector<Index> later = split(kRows, 0.15, 1).validation;
  std::erase_if(later, [](Index row) { return row >= 333; });
  EXPECT_EQ(split(333, 0.15, 1).validation, later);
}

TEST_F(HoldoutTest, ValidationRowsReachNoScalerOrWeightAndGiveThePrintedScore) {
  std::vector<double> x(kRows);
  for (Index row = 0; row < kRows; ++row) x[row] = std::sin(row) + (row % 10 == 0 ? 1 : 0);
  const Options options{{"target", "y"}, {"net", "64,64"}, {"epochs", "1"}};
  const Training training = train(table(x), options);

  std::vector<double> edited = x;
  std::string held = "x,y\n";
  for (const Index row : split(kRows, 0.15, derive_seed(0, "")).validation) {
    edited[row] = 1000;
    held += fmt::format("{},{}\n", x[row], row % 10 == 0 ? "rare" : "common");
  }
  EXPECT_EQ(csv_of(train(table(edited), options).model.predict(table(x))),
            csv_of(training.model.predict(table(x))));
  EXPECT_EQ(evaluate_on(training.model, held)["scores"], json_of(training.report)["scores"]);
}

}  // namespace
}  // namespace shoal::test
