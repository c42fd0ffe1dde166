// Whole jobs whose groups go to other ranks, all within this process.

#include "api/options/settings.h"
#include "api/train_job.h"
#include "model/training/trainer.h"
#include "support/forecasts.h"
#include "support/workers.h"

namespace shoal::test {
namespace {

/// While it lives, train() and backtest() lead these ranks.
class OtherRanks : public TestCluster {
 public:
  explicit OtherRanks(const std::vector<DeviceList>& others = {{{test_worker()}}})
      : TestCluster(others, 60, trainer_task_loader(for_trainer)) {
    TransportClaim::offer(transport.get());
  }
  ~OtherRanks() { TransportClaim::offer(nullptr); }
};

Options joined(Options options, const Options& more) {
  for (const auto& [name, values] : more.values()) {
    options.set(name, values.front());
    for (const std::string& value : std::span(values).subspan(1)) options.add(name, value);
  }
  return options;
}

class GroupTasks : public Forecasts {
 protected:
  /// With a category, a date, holes, weights, and ids with too few rows or no target.
  static std::string mixed_table(int ids, int rows) {
    std::string csv = "id,kind,day,a,w,y,class\n";
    for (int id = 0; id < ids; ++id) {
      csv += make_rows(
          id == 2 ? 2 : rows + id,
          [&](int row, double a, double b) {
            return fmt::format("{},{},{},{},{},{},{}", id, "pqr"[(row + id) % (id % 2 + 2)],
                               day(row), row % 7 == 3 ? "" : fmt::to_string(a), 1 + row % 2,
                               id == 3 ? "" : fmt::to_string(a + b), b > 0 ? "up" : "down");
          },
          id);
    }
    return csv;
  }

  static std::string waves(int ids, int steps) {
    std::string csv = kSeriesHeader;
    for (int id = 0; id < ids; ++id) csv += wave_rows(std::to_string(id), id == 1 ? 5 : steps + id);
    return csv;
  }

  Training run(const std::string& csv, const Options& options, const Monitor& monitor = {}) {
    return train(folder.write("d.csv", csv), joined({{"threads", "1"}, {"device", "cpu"}}, options),
                 monitor);
  }

  /// Returns the model, which must be the same with other ranks as without.
  Model expect_same(const std::string& csv, const Options& options) {
    const Training alone = run(csv, options);
    const OtherRanks ranks({{{test_worker()}}, {{test_worker(true)}}});
    const Training spread = run(csv, options);
    EXPECT_TRUE(spread.model.bytes() == alone.model.bytes());
    EXPECT_EQ(spread.report.warnings(), alone.report.warnings());
    // One shared net is all that some jobs train.
    if (json_of(spread.report)["nets"] > 1) {
      EXPECT_GT(json_of(spread.report)["devices"][1]["share"], 0);
    }
    return alone.model;
  }

  const Options table{{"by", "id"}, {"target", "y"}, {"net", "4"}, {"epochs", "6"}};
  const Options series{{"by", "id"},     {"target", "y"}, {"time", "t"},
                       {"horizon", "2"}, {"net", "4"},    {"epochs", "3"}};
};

TEST_F(GroupTasks, ATableHasTheBitsOfOneThread) {
  const std::string csv = mixed_table(16, 40);
  for (const Options& more :
       {Options{{"weight", "w"}, {"ensemble", "2"}},
        Options{{"sweep", "lr=0.01"}, {"sweep", "lr=0.1"}},
        Options{{"target", "class"}, {"time", "day"}},
        Options{{"time", "day"}, {"horizon", "0"}, {"lags", "all"}, {"net", "gru:2"}}}) {
    expect_same(csv, joined(table, more)).save(folder.path("first.shoal"));
    expect_same(mixed_table(18, 50), {{"init", folder.path("first.shoal")}});
  }
}

TEST_F(GroupTasks, AForecasterHasTheBitsOfOneThread) {
  for (const Options& more :
       {Options{{"ensemble", "2"}}, Options{{"pooling", "shared"}},
        Options{{"pooling", "blend"}, {"sweep", "lr=0.01"}, {"sweep", "lr=0.1"}},
        Options{{"pooling", "blend"}, {"validate", "0"}},
        Options{{"pooling", "blend"}, {"lags", "all"}, {"net", "gru:2"}}}) {
    expect_same(waves(16, 50), joined(series, more)).save(folder.path("first.shoal"));
    expect_same(waves(18, 60), {{"init", folder.path("first.shoal")}});
  }
}

TEST_F(GroupTasks, TheNetsOfOneLargeGroupAreSpread) {
  expect_same(kSeriesHeader + wave_rows("a", 200), joined(series, {{"ensemble", "8"}}));
  expect_same(mixed_table(1, 200), joined(table, {{"ensemble", "8"}}));
}

TEST_F(GroupTasks, ASeriesTravelsAsItsRowsAndNeverAsItsWindows) {
  constexpr int kIds = 12;
  constexpr int kSteps = 800;
  for (const char* pooling : {"none", "blend"}) {
    const OtherRanks ranks;
    const Training training =
        run(waves(kIds, kSteps),
            joined(series, {{"lags", "200"}, {"epochs", "1"}, {"pooling", pooling}}));
    EXPECT_GT(json_of(training.report)["devices"][1]["share"], 0);
    // A series' windows alone would be 640,000 bytes. How many series travel depends on the clock.
    EXPECT_LT(ranks.mpi.bytes_sent() / kIds, 200'000) << pooling;
  }
}

TEST_F(GroupTasks, AJobThatIsStoppedResumesWithOrWithoutOtherRanks) {
  const std::string output = folder.path("m.shoal");
  const Options longer{{"epochs", "60"}, {"patience", "0"}, {"output", output}};
  for (const auto& [csv, options] :
       {std::pair{mixed_table(24, 60), joined(joined(table, longer), {{"ensemble", "2"}})},
        {waves(16, 60), joined(joined(series, longer), {{"pooling", "blend"}})}}) {
    const std::string whole = run(csv, options).model.bytes();
    const Options resumed = joined(options, {{"resume", "true"}});
    for (const bool starts_alone : {false, true}) {
      // Each run is stopped by a rank of its own, so how far it gets does not depend on a clock.
      std::atomic<int> steps{0};
      std::optional<OtherRanks> ranks;
      const auto stop_soon = [&] {
        if (++steps < 200) return;
        ranks->is_stopped = true;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      };
      if (starts_alone) {
        try {
          run(csv, joined(resumed, {{"max-time", "0.02"}}));
        } catch (const Error& error) {
          EXPECT_THAT(error.what(), HasSubstr("no net was trained"));
        }
      }
      ranks.emplace(std::vector<DeviceList>{{{test_worker(false, stop_soon)}}});
      run(csv, resumed);
      ranks.reset();
      const Training last = run(csv, resumed);
      EXPECT_TRUE(last.model.bytes() == whole);
      EXPECT_FALSE(std::filesystem::exists(output + ".checkpoint"));
    }
  }
}

TEST_F(GroupTasks, TheGroupsOfADeviceThatFailsGoOnElsewhere) {
  const std::string csv = mixed_table(16, 40);
  const std::string whole = run(csv, table).model.bytes();
  std::atomic<int> steps{0};
  const OtherRanks ranks({{{test_worker(false, [&] {
    if (++steps > 3) fail_device("it fell off the bus");
  })}}});
  const Training training = run(csv, table);
  EXPECT_TRUE(training.model.bytes() == whole);
  EXPECT_THAT(training.report.warnings(), Contains(HasSubstr("fell off the bus")));
}

TEST_F(GroupTasks, ProgressEndsAtItsWhole) {
  const OtherRanks ranks;
  for (const auto& [csv, options] :
       {std::pair{mixed_table(16, 40), joined(table, {{"ensemble", "2"}})},
        {waves(16, 50), joined(series, {{"pooling", "blend"}})}}) {
    JobMeters meters;
    run_training(folder.write("d.csv", csv), options, nullptr, meters);
    EXPECT_EQ(meters.training.done, meters.training.total);
    EXPECT_EQ(meters.training.nets_done, meters.nets);
  }
}

}  // namespace
}  // namespace shoal::test
