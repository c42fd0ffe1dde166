// What a job that is stopped early leaves beside its output, and what it may replace.

#include <cstdlib>

#include <gmock/gmock.h>

#include "support/forecasts.h"

namespace shoal::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class StoppedJobs : public testing::Test {
 protected:
  StoppedJobs() {
    std::string fleet = kFleetHeader;
    std::string series = kSeriesHeader;
    for (int id = 0; id < 4; ++id) {
      fleet += fleet_rows(std::to_string(id), 100, id, id);
      series += wave_rows(std::to_string(id), 70);
    }
    table = inputs.write("d.csv", fleet);
    history = inputs.write("s.csv", series);
  }

  [[nodiscard]] Options job(const char* epochs) const {
    return {{"by", "id"},
            {"target", "y"},
            {"threads", "1"},
            {"device", "cpu"},
            {"patience", "0"},
            {"epochs", epochs},
            {"output", folder.path("m.shoal")}};
  }
  /// Its first net takes all the time.
  [[nodiscard]] Options too_long() const { return job("1000000000").set("max-time", 0.15); }

  void interrupt(const Options& options) const {
    EXPECT_TRUE(train(table, options, [](const Progress& progress) {
                  return !progress.training || progress.rows == 0;
                }).interrupted);
  }

  Folder inputs;
  Folder folder;
  std::string table;
  std::string history;
};

TEST_F(StoppedJobs, TheTimeLimitNeverReplacesACompleteModelByOneWithUntrainedIds) {
  for (const bool is_series : {false, true}) {
    const auto run = [&](Options options) {
      return is_series ? train(history, options.set("time", "t").set("pooling", "none"))
                       : train(table, options);
    };
    run(job("2"));
    const std::string complete = folder.read("m.shoal");
    const Training stopped = run(too_long());
    EXPECT_FALSE(stopped.interrupted);
    EXPECT_THAT(stopped.report.warnings(), Contains(HasSubstr("m.shoal was left as it was")));
    EXPECT_TRUE(folder.read("m.shoal") == complete);
    EXPECT_TRUE(folder.read("m.interrupted.shoal") == stopped.model.bytes());
    std::filesystem::remove(folder.path("m.interrupted.shoal"));
  }
}

TEST_F(StoppedJobs, AnUnfinishedModelReplacesOnlyOneThatHasNoMore) {
  train(table, too_long());
  const Training resumed = train(table, too_long().set("resume", "true"));
  EXPECT_TRUE(folder.read("m.shoal") == resumed.model.bytes());
  EXPECT_THAT(folder.names(), ElementsAre("m.shoal", "m.shoal.checkpoint"));

  const std::string others = kFleetHeader + fleet_rows("x", 100) + fleet_rows("y", 100);
  train(inputs.write("others.csv", others), too_long());
  EXPECT_TRUE(folder.read("m.shoal") == resumed.model.bytes());
}

TEST_F(StoppedJobs, IdsThatAWarmStartDoesNotReachKeepTheirNets) {
  const Training first = train(table, job("2"));
  const Training second = train(table, too_long().set("init", folder.path("m.shoal")));
  EXPECT_THAT(folder.names(), ElementsAre("m.shoal"));
  EXPECT_TRUE(folder.read("m.shoal") == second.model.bytes());
  const std::string last = inputs.write("last.csv", kFleetHeader + fleet_rows("3", 10));
  EXPECT_EQ(csv_of(second.model.predict(last)), csv_of(first.model.predict(last)));
}

TEST_F(StoppedJobs, RepeatedStopsLeaveOneModelAndTheFinishedJobRemovesOnlyThat) {
  folder.write("m.interrupted.shoal", "another job's");
  folder.write("m.shoal.checkpoint.old", "another job's");
  // Long enough to be stopped halfway, which takes far fewer epochs under a sanitizer.
  const Options options = job(std::getenv("ASAN_OPTIONS") != nullptr ? "150" : "2500");
  const Options resumed = Options(options).set("resume", "true");
  for (const Options& run : {options, resumed, options, resumed}) interrupt(run);
  EXPECT_THAT(folder.names(),
              ElementsAre("m.interrupted-2.shoal", "m.interrupted.shoal", "m.shoal.checkpoint",
                          "m.shoal.checkpoint.old", "m.shoal.checkpoint.old-2"));
  train(table, options);
  EXPECT_THAT(folder.names(),
              ElementsAre("m.interrupted.shoal", "m.shoal", "m.shoal.checkpoint.old"));

  // Its own file is someone else's once they have changed it.
  interrupt(options);
  folder.write("m.interrupted-2.shoal", "changed");
  train(table, resumed);
  EXPECT_EQ(folder.read("m.interrupted-2.shoal"), "changed");
}

}  // namespace
}  // namespace shoal::test
