// Whole jobs on EGB data, and converting it.

#include <cmath>
#include <numbers>

#include "shoal/backtest.h"
#include "shoal/convert.h"
#include "support/encog.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

class EgbData : public Jobs {
 protected:
  /// x0 counts the rows, x1 is constant, x2 is one of two ids, y0 follows x3, and y1 is 0 or 1. If
  /// `weighted`, every other row has a wrong y0 and no significance.
  std::string records(bool weighted) {
    std::vector<double> values;
    for (int row = 0; row < 200; ++row) {
      const double x = row * 37 % 64 / 64.0;
      const bool wrong = weighted && row % 2 == 0;
      values.insert(values.end(), {1.0 * row, 5, row % 4 < 2 ? 7.0 : 8.0, x, wrong ? 100 : 2 * x,
                                   x > 0.5 ? 1.0 : 0.0, wrong ? 0.0 : 1.0});
    }
    return folder.write(weighted ? "weighted.egb" : "plain.egb", egb_bytes(4, 2, values));
  }

  /// The bytes of `out`, or the error.
  std::string converted(const std::string& in, const std::string& bytes, const std::string& out,
                        const Options& options = {}) {
    const std::string error =
        error_of([&] { convert(folder.write(in, bytes), folder.path(out), options); });
    return error == "no error" ? folder.read(out) : error;
  }

  Options brief{{"net", "8"}, {"epochs", "100"}};
};

TEST_F(EgbData, TrainsOnEveryInputAndIdealAsItsCsvWould) {
  const std::string egb = records(false);
  const Training training = train(egb, brief);
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  convert(egb, folder.path("plain.csv"));
  const Model twin =
      train(folder.path("plain.csv"), brief.set("target", "y0,y1").set("features", "x0,x1,x2,x3"))
          .model;
  EXPECT_EQ(csv_of(training.model.predict(egb)), csv_of(twin.predict(folder.path("plain.csv"))));
  EXPECT_EQ(json_of(training.model.evaluate(egb))["rows"], 200);

  training.model.save(folder.path("m.shoal"));
  EXPECT_NO_THROW(train(egb, {{"init", folder.path("m.shoal")}, {"target", "y0,y1"}}));
}

TEST_F(EgbData, SignificanceWeighsTheRowsUnlessIgnored) {
  const std::string egb = records(true);
  const auto first_answer = [&] {
    return train(egb, brief).model.predict(egb).table.numbers("prediction_y0")[1];
  };
  EXPECT_NEAR(first_answer(), 2 * 37 / 64.0, 0.3);
  brief.set("ignore", "significance");
  EXPECT_GT(first_answer(), 10);
}

TEST_F(EgbData, ItsColumnsTakeOtherRolesByName) {
  const std::string egb = records(false);
  const Training fleet =
      train(egb, brief.set("by", "x2").set("target", "y1").set("task", "classification"));
  EXPECT_THAT(fleet.report.text(),
              AllOf(HasSubstr("2 nets for 2 ids"), HasSubstr("it is an ideal")));
  EXPECT_THAT(csv_of(fleet.model.predict(egb)), testing::StartsWith("x2,prediction,p_0,p_1\n7,0,"));
  EXPECT_EQ(backtest(egb, {{"time", "x0"}, {"target", "y0"}, {"epochs", "2"}}).forecasts.rows(), 3);
}

TEST_F(EgbData, IsRefusedWithTheCause) {
  const auto refusal = [&](const char* name, const std::string& bytes) {
    return error_of([&] { train(folder.write(name, bytes), {{"target", "y0"}}); });
  };
  EXPECT_THAT(refusal("a.egb", egb_bytes(1, 1, {1, 2, 1, -INFINITY, 3, 1})),
              HasSubstr("record 2, column 'x0' (byte 48): '-inf' is not a finite number"));
  EXPECT_THAT(refusal("a.egb.gz", gzip(egb_bytes(1, 1, {1, 2, 1}))), HasSubstr("pipe or gzip"));
  EXPECT_THROW(train(folder.write("a.egb", egb_bytes(1, 0, {1, 1})), {}), UsageError);
  EXPECT_THROW(train(folder.path("absent.csv"), {}), UsageError);
}

TEST_F(EgbData, ComesFromCsvByRolesOrByNames) {
  EXPECT_EQ(converted("a.csv", "id;y;a;b;w\nu;0,1;1,5;-2e-7;3\nv;4;1234,567891;6;0\n", "a.egb",
                      {{"target", "y"}, {"features", "b,a"}, {"weight", "w"}}),
            egb_bytes(2, 1, {-2e-7, 1.5, 0.1, 3, 6, 1234.567891, 4, 0}));
  EXPECT_EQ(converted("a.csv", "y0,x0,significance,x1\n1,2,3,4\n", "a.egb"),
            egb_bytes(2, 1, {2, 4, 1, 3}));
  EXPECT_EQ(converted("a.csv", "x0,x1\n1,2\n", "a.egb"), egb_bytes(2, 0, {1, 2, 1}));
  EXPECT_EQ(converted("a.csv", "1,2\n3,4\n", "a.egb", {{"target", "column1"}}),
            egb_bytes(1, 1, {2, 1, 1, 4, 3, 1}));
}

TEST_F(EgbData, GoesToCsvWithEveryDigit) {
  const std::string bytes = egb_bytes(2, 1, {std::numbers::pi, NAN, 1e-20, 0.5, 1, 2, 3, 1});
  EXPECT_EQ(converted("a.egb", bytes, "a.csv"),
            "x0,x1,y0,significance\n3.141592653589793,,1e-20,0.5\n1,2,3,1\n");
  EXPECT_EQ(converted("a.egb", bytes, "a.csv", {{"header", "none"}, {"ignore", "significance,x0"}}),
            ",1e-20\n2,3\n");
  EXPECT_EQ(converted("a.egb", bytes, "b.egb", {{"features", "x0"}}),
            egb_bytes(1, 1, {std::numbers::pi, 1e-20, 0.5, 1, 3, 1}));
}

TEST_F(EgbData, ManyRowsKeepTheirOrderBothWays) {
  const std::string csv = "x0,x1,y0\n" + make_rows(100'000, [](int row, double a, double) {
                            return fmt::format("{},{},1", row, std::round(a * 1000 + 2000) / 1000);
                          });
  const Options options{{"threads", "2"}};
  EXPECT_TRUE(converted("b.egb", converted("a.csv", csv, "a.egb", options), "b.csv", options) ==
              csv);
}

TEST_F(EgbData, AConversionThatFailsSaysWhyAndWritesNothing) {
  const Options y{{"target", "y"}};
  EXPECT_THAT(converted("a.csv", "a,y\n1,2\n,3\n", "a.egb", y),
              HasSubstr("line 3, column 'a': there is no value"));
  EXPECT_THAT(converted("a.csv", "a,y\nred,2\n", "a.egb", y),
              HasSubstr("line 2, column 'a': 'red' is text"));
  EXPECT_THAT(converted("a.csv", "x0,y0,significance\n1,2,-1\n", "a.egb"), HasSubstr("at least 0"));
  EXPECT_THAT(converted("a.csv", "a,y\n1,2\n", "a.egb"), HasSubstr("--target"));
  EXPECT_THAT(converted("a.csv", "a,y\n1,2\n", "a.eg"), HasSubstr("is data"));
  EXPECT_THAT(converted("a.csv", "a,y\n1,2\n", "a.npz"), HasSubstr("no known kind"));
  EXPECT_THAT(converted("m.shoal", "", "m.csv"), HasSubstr("is a model"));
  EXPECT_THAT(converted("b.egb", egb_bytes(1, 0, {1, 1}), "b.egb"), HasSubstr("own input"));
  EXPECT_THAT(folder.names(), ElementsAre("a.csv", "b.egb", "m.shoal"));
}

}  // namespace
}  // namespace shoal::test
