#include "shoal/stream.h"
#include "support/blend_jobs.h"

namespace shoal::test {
namespace {

using Blends = BlendJobs;

/// With a category, a date, a missing cell, and a target that is an amount.
std::string mixed(int count, int seed = 1) {
  return "kind,day,a,b,y\n" + make_rows(
                                  count,
                                  [](int i, double a, double b) {
                                    return fmt::format("k{},{}-{:02}-15,{:.4f},{},{:.4f}", i % 13,
                                                       2010 + i * 7 % 11, 1 + i * 5 % 12, a,
                                                       i % 9 == 0 ? "" : fmt::format("{:.4f}", b),
                                                       std::exp(a + 0.1 * (i % 13)));
                                  },
                                  seed);
}

TEST_F(Blends, AreTheDefaultUnlessAnOptionAsksForOneNet) {
  const auto nets = [&](Options options) -> int {
    return json_of(blend_on(plane(500), options.set("epochs", 1)).report)["nets"];
  };
  EXPECT_EQ(nets({}), 15);
  EXPECT_EQ(nets({{"effort", "low"}}), 10);
  EXPECT_EQ(nets({{"effort", "high"}}), 24);
  EXPECT_EQ(nets({{"validate", "0.25"}, {"ensemble", "2"}}), 24);
  EXPECT_EQ(nets({{"net", "8"}}), 1);
  EXPECT_EQ(nets({{"optimizer", "adam"}}), 1);
  EXPECT_EQ(nets({{"validate", "0"}}), 1);
  EXPECT_EQ(nets({{"output", folder.path("m.eg")}}), 1);
  EXPECT_THAT(refusal_of(plane(50), {{"effort", "high"}}), HasSubstr("--net means one plain net"));
  const Model model = blend_on(plane(50), {{"epochs", "1"}}).model;
  EXPECT_THAT([&] { model.save(folder.path("n.eg")); },
              testing::ThrowsMessage<Error>(HasSubstr("train with --net")));
}

TEST_F(Blends, AnIdsFormAndBitsFollowFromItsOwnRows) {
  const std::string small = fleet_rows("small", 60);
  const Options options{{"by", "id"}, {"epochs", "2"}};
  const Training both = blend_on(kFleetHeader + fleet_rows("large", 500, 2, 2) + small,
                                 Options(options).set("threads", 3));
  EXPECT_EQ(json_of(both.report)["ids"][0]["blend"][0]["net"], "32,32");
  EXPECT_EQ(json_of(both.report)["ids"][1]["blend"][0]["net"], "8");
  const Model alone =
      blend_on(kFleetHeader + small + fleet_rows("other", 30), Options(options).set("threads", 1))
          .model;
  EXPECT_EQ(values_on(both.model, kFleetHeader + small), values_on(alone, kFleetHeader + small));
}

TEST_F(Blends, GiveTheSameAnswersWhenLoadedAndInAStream) {
  for (const char* effort : {"normal", "high"}) {
    const Model model =
        blend_on(mixed(120), {{"epochs", "3"}, {"effort", effort}, {"validate", "0.33"}}).model;
    const std::string rows = "kind,day,a,b\nk3,2012-05-15,0.25,\nnew,2031-01-01,-1.5,0.5\n";
    const std::vector<double> expected = values_on(model, rows);
    EXPECT_EQ(values_on(Model::from_bytes(model.bytes()), rows), expected);
    Stream stream(model);
    EXPECT_NEAR(stream.step({"k3", "2012-05-15", 0.25, ""})[0], expected[0], 1e-9);
    EXPECT_NEAR(stream.step({"new", "2031-01-01", -1.5, 0.5})[0], expected[1], 1e-9);
  }
}

TEST_F(Blends, ALargeTableAlsoGetsNetsWithoutRamps) {
  const std::string csv = "a,b,y\n" + make_rows(50'000, [](int, double a, double b) {
                            return fmt::format("{:.3f},{:.3f},{:.3f}", a, b, a * b);
                          });
  const std::string path = folder.path("large.shoal");
  const Training training = blend_on(csv, {{"epochs", "1"}, {"validate", "0.5"}, {"output", path}});
  EXPECT_THAT(training.report.text(), HasSubstr("2 nets of 64,64, without ramps"));
  const double answer = values_on(Model::load(path), "a,b\n0.5,-0.5\n")[0];
  EXPECT_NEAR(answer, -0.25, 0.05);
  EXPECT_NEAR(Stream(training.model).step({0.5, -0.5})[0], answer, 1e-9);
  const Model later =
      blend_on("a,b,y\n0,0,0\n1,1,1\n2,1,2\n3,1,3\n", {{"init", path}, {"epochs", "0"}}).model;
  EXPECT_NEAR(values_on(later, "a,b\n0.5,-0.5\n")[0], answer, 1e-4);
}

TEST_F(Blends, LearnEachOfManyStoresAndCodes) {
  for (const char* pattern : {"s{}", "{}"}) {
    const auto rows = [&](int seed) {
      return "place,y\n" + make_rows(
                               490,
                               [&](int i, double a, double) {
                                 return fmt::format(fmt::runtime(pattern), 10000 + 37 * (i % 70)) +
                                        fmt::format(",{}", i % 70 * (i % 70) * 31 % 41 + a);
                               },
                               seed);
    };
    EXPECT_LT(score_on(blend_on(rows(1)).model, rows(2)), 1) << pattern;
  }
}

TEST_F(Blends, LearnTargetMeansWithAnyNumberOfFolds) {
  // There are more places than one-hot inputs, and the last two come only in a few later rows.
  const auto rows = [](int count, int first, int places) {
    return make_rows(
        count,
        [&](int i, double a, double) {
          const int place = first + i % places;
          return fmt::format("{},{}", 10000 + 37 * place, place * place * 31 % 41 + a);
        },
        first + count);
  };
  const std::string path = folder.path("first.shoal");
  const Model halves = blend_on("place,y\n" + rows(490, 0, 70), {{"validate", "0.5"}}).model;
  EXPECT_LT(score_on(halves, "place,y\n" + rows(140, 0, 70)), 1.5);
  blend_on("place,y\n" + rows(420, 0, 70), {{"output", path}});
  const Model later = blend_on("place,y\n" + rows(16, 70, 2), {{"init", path}}).model;
  EXPECT_LT(score_on(later, "place,y\n" + rows(20, 70, 2)), 2);
}

TEST_F(Blends, FindAnExactLinearRuleInFewRows) {
  const auto rows = [](int seed) {
    return "a,b,y\n" +
           make_rows(
               20,
               [](int, double a, double b) { return fmt::format("{},{},{}", a, b, 3 * a - 7 * b); },
               seed);
  };
  EXPECT_LT(score_on(blend_on(rows(1)).model, rows(2)), 0.01);
}

TEST_F(Blends, TakeEveryLossWithWeightsAndSeveralTargets) {
  // The rows of little weight contradict the others, and `z` is often missing.
  const std::string csv =
      "a,w,y,z\n" + make_rows(240, [](int i, double a, double) {
        return fmt::format("{},{},{},{}", a, i % 4 == 0 ? 1e-4 : 1, i % 4 == 0 ? 0 : 3 + 2 * a * a,
                           i % 3 == 0 ? "" : std::to_string(5 - 3 * a));
      });
  for (const char* loss : {"mse", "mae", "huber", "poisson", "tweedie"}) {
    const Model model =
        blend_on(csv, {{"target", "y"}, {"target", "z"}, {"weight", "w"}, {"loss", loss}}).model;
    const Table answers = predict_on(model, "a\n0.8\n").table;
    EXPECT_NEAR(answers.numbers("prediction_y")[0], 4.28, 0.25) << loss;
    EXPECT_NEAR(answers.numbers("prediction_z")[0], 2.6, 0.25) << loss;
  }
}

TEST_F(Blends, TrainOnFourRowsOnCopiesOfOneAndOnAConstant) {
  EXPECT_NEAR(values_on(blend_on("a,y\n1,2\n2,4\n3,6\n4,8\n").model, "a\n2.5\n")[0], 5, 1);
  EXPECT_EQ(values_on(blend_on("a,y\n1,7\n2,7\n3,7\n4,7\n5,7\n").model, "a\n9\n")[0], 7);
  EXPECT_EQ(values_on(blend_on("a,y\n1,7\n1,7\n1,7\n1,7\n").model, "a\n1\n")[0], 7);
}

TEST_F(Blends, GoOnFromAnEarlierModel) {
  const std::string path = folder.path("first.shoal");
  const double first = score_on(blend_on(mixed(200), {{"output", path}}).model, mixed(200, 2));
  const auto in_doubt = [](const Training& training) -> bool {
    return json_of(training.report)["ids"][0]["score_in_doubt"];
  };

  // With no epochs the nets stay as they were, although the inputs are centred anew.
  const Training appended = blend_on(mixed(260), {{"init", path}, {"epochs", "0"}});
  EXPECT_FALSE(in_doubt(appended));
  EXPECT_LT(score_on(appended.model, mixed(200, 2)), 1.3 * first);

  const Training others = blend_on(mixed(26, 3), {{"init", path}});
  EXPECT_TRUE(in_doubt(others));
  EXPECT_LT(score_on(others.model, mixed(200, 2)), 1.3 * first);

  EXPECT_EQ(json_of(blend_on(mixed(520), {{"init", path}, {"epochs", "1"}}).report)["nets"], 15);
}

TEST_F(Blends, GoOnIntoARangeThatIsNew) {
  const auto rows = [](double from, int seed) {
    return make_rows(
        150,
        [&](int, double a, double) {
          return fmt::format("{},{}", from + a, std::sin(4 * (from + a)));
        },
        seed);
  };
  const std::string path = folder.path("first.shoal");
  const Model first = blend_on("a,y\n" + rows(0, 1), {{"output", path}}).model;
  const std::string both = "a,y\n" + rows(0, 1) + rows(2, 2);
  const Model later = blend_on(both, {{"init", path}}).model;
  EXPECT_LT(score_on(later, "a,y\n" + rows(2, 3)), 0.2);
  EXPECT_LT(score_on(later, "a,y\n" + rows(0, 3)), 0.2);
}

TEST_F(Blends, LearnEachOfManyStoresOwnSlope) {
  const auto rows = [](int seed) {
    return "store,a,y\n" + make_rows(
                               900,
                               [](int i, double a, double) {
                                 return fmt::format("s{},{},{}", i % 60, a, i % 2 == 0 ? a : -a);
                               },
                               seed);
  };
  EXPECT_LT(score_on(blend_on(rows(1), {{"effort", "low"}, {"validate", "0.33"}}).model, rows(2)),
            0.2);
}

TEST_F(Blends, TheNetsThatThereWasTimeForReplaceTheOutput) {
  const std::string path = folder.path("m.shoal");
  blend_on(plane(100), {{"output", path}, {"epochs", "1"}});
  const Training cut = blend_on(plane(100), {{"output", path},
                                             {"epochs", "1000000000"},
                                             {"patience", "0"},
                                             {"max-time", "1"},
                                             {"threads", "1"}});
  EXPECT_TRUE(folder.read("m.shoal") == cut.model.bytes());
  EXPECT_LT(score_on(cut.model, plane(100, 2)), 2);
}

}  // namespace
}  // namespace shoal::test
