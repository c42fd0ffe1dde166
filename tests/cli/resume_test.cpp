// Jobs that are killed, interrupted or short of disk, and resumed.

#include "support/long_jobs.h"

namespace shoal::test {
namespace {

using testing::Not;

using Resumed = LongJobs;

TEST_F(Resumed, AfterKillsAtRandomMomentsAJobEndsWithTheBitsOfAnUnbrokenOne) {
  RandomStream random(1, Draw::bench);
  for (const std::string& job :
       {fleet + "--epochs 300 --ensemble 2 --sweep lr=0.01 --sweep lr=0.02 --net 8",
        single + "--epochs 300 --dropout 0.1", single + "--optimizer cmaes --net 8 --epochs 400",
        "shoal train" + series + "--pooling blend --epochs 150",
        "shoal backtest" + series + "--epochs 400"}) {
    const std::string whole = result_of(job + " --threads 2");
    ASSERT_EQ(run("rm out").status, 0);
    int kills = 0;
    for (const char* threads : {"1", "3", "2"}) {
      const std::string command = job + " --resume --threads " + threads;
      kills += stop(command, 0.03 * random.uniform(), "kill -9 $job").status == 137 ? 1 : 0;
    }
    EXPECT_GT(kills, 0) << job;
    EXPECT_TRUE(result_of(job + " --resume") == whole) << job;
    EXPECT_THAT(folder.names(), Not(Contains("out.checkpoint")));
  }
}

TEST_F(Resumed, ASignalOrTheTimeLimitLeavesACheckpointThoughNoneWasDue) {
  const std::string job = fleet + "--epochs 1500 --threads 1";
  const std::string whole = result_of(job);
  const std::string endless = fleet + "--epochs 100000000 --threads 1 -o other.shoal";
  const Result stopped = run_on_terminal(endless, " left", "\x03");
  EXPECT_THAT(stopped.out, HasSubstr("the same command with --resume finishes the job"));
  const auto resumed = [&](const std::string& command) {
    return nlohmann::json::parse(run(command + " --resume --json").out)["resumed"];
  };
  EXPECT_EQ(resumed(endless + " --max-time 0.1")["under_way"], 1);

  EXPECT_THAT(run(job + " --max-time 0.1 -o out").out, HasSubstr("Kept out.checkpoint"));
  EXPECT_EQ(stop(job + " --resume --epochs 1500", 0, "true").status, 0);
  EXPECT_TRUE(folder.read("out") == whole);
  EXPECT_EQ(stop(job, 0.03, "kill -TERM $job").status, 143);
  const auto kept = resumed(job + " -o out");  // The signal may have come between two nets.
  EXPECT_GE(kept["under_way"].get<int>() + kept["finished"].get<int>(), 1);
  EXPECT_TRUE(folder.read("out") == whole);
}

TEST_F(Resumed, OutOfTimeOnFewerThreadsNoNetIsLost) {
  const std::string job = fleet + "--net 64,64 --epochs 100000000 -o out ";
  ASSERT_EQ(run(job + "--threads 12 --max-time 0.5").status, 0);
  const auto predicted = [&] { return run("shoal predict out d.csv | grep -c ',.'").out; };
  const std::string before = predicted();
  ASSERT_EQ(run(job + "--threads 1 --max-time 0.1 --resume").status, 0);
  EXPECT_EQ(predicted(), before);

  // It replaces what it began from.
  EXPECT_THAT(run(job + "--init out --max-time 0.1").out, Not(HasSubstr("Kept")));
  EXPECT_THAT(folder.names(), Not(Contains("out.checkpoint")));
}

TEST_F(Resumed, ABacktestThatRunsOutOfTimeKeepsItsWork) {
  const Result result =
      run("shoal backtest" + series + "--epochs 100000000 --threads 1 --max-time 0.3 -o out");
  EXPECT_THAT(result.err, HasSubstr("the same command with --resume goes on"));
  EXPECT_THAT(folder.names(), Contains("out.checkpoint"));
}

TEST_F(Resumed, AForgottenResumeIsSaidAtOnceAndOnlyOnce) {
  folder.write("out.checkpoint", "a night's work");
  const Result result = run_on_terminal(fleet + "--epochs 100000000 -o out", "began anew", "\x03");
  EXPECT_EQ(result.out.find("began anew"), result.out.rfind("began anew"));
  EXPECT_EQ(folder.read("out.checkpoint.old"), "a night's work");
}

TEST_F(Resumed, ChangedDataOrOptionsAreRefusedAndTheCheckpointStays) {
  const std::string job = fleet + "--optimizer adam --epochs 100000000 --max-time 0.1 -o out ";
  ASSERT_EQ(run(job).status, 0);
  const std::string before = folder.read("out.checkpoint");
  EXPECT_THAT(run(job + "--resume --seed 3").err, HasSubstr("--seed was 0 and is now 3"));
  EXPECT_THAT(run(job + "--resume --net 4").err, HasSubstr("--net was not given and is now 4"));
  const Result changed = run("cp d.csv e.csv; echo 0,1,1,1 >> d.csv; " + job + "--resume");
  EXPECT_EQ(changed.status, 1);
  EXPECT_THAT(changed.err, HasSubstr("the data has changed"));
  EXPECT_EQ(folder.read("out.checkpoint"), before);
  EXPECT_THAT(run("gzip -c e.csv > d.csv; " + job + "--resume --seed 0").out,
              HasSubstr("Resumed with"));

  EXPECT_EQ(run("shoal backtest" + series + "--resume").status, 2);
  EXPECT_EQ(run(fleet + "-o out --checkpoint-every -1").status, 2);
  EXPECT_THAT(run(fleet + "--epochs 1 -o new --resume").err,
              HasSubstr("there was no new.checkpoint"));
  EXPECT_EQ(
      run(fleet + "--net 8 --epochs 100000000 --max-time 0.05 -o bare --checkpoint-every never")
          .status,
      0);
  EXPECT_THAT(folder.names(), Not(Contains("bare.checkpoint")));
}

TEST_F(Resumed, AFullDiskLeavesTheOldModelAndCheckpointWhole) {
  const std::string job = fleet + "--epochs 600 --threads 1";
  const std::string whole = result_of(job);
  ASSERT_EQ(run(job + " --max-time 0.05 -o out").status, 0);
  const std::string model = folder.read("out");
  const std::string checkpoint = folder.read("out.checkpoint");
  // In blocks of 512 bytes: an append begins, but no model fits.
  const Result full =
      run(fmt::format("ulimit -f {} && {} -o out --resume --checkpoint-every 0",
                      std::min(checkpoint.size(), whole.size() - 1024) / 512 + 1, job));
  EXPECT_THAT(full.err, HasSubstr("File too large; the old file is unchanged. Only the training up "
                                  "to the last checkpoint is kept"));
  EXPECT_TRUE(folder.read("out") == model);
  EXPECT_TRUE(folder.read("out.checkpoint") == checkpoint);
  EXPECT_TRUE(result_of(job + " --resume") == whole);
}

TEST_F(Resumed, AFullDisksMessageSaysWhatWasKept) {
  const std::string job = fleet + "--epochs 1 --net 2 -o out ";
  EXPECT_THAT(run("ulimit -f 1; " + job).err,
              HasSubstr("no file was made. There is no checkpoint"));
  EXPECT_THAT(folder.names(), ElementsAre("d.csv", "s.csv"));

  const std::size_t blocks = result_of(job).size() / 512 + 1;
  EXPECT_THAT(run(fmt::format("rm out; ulimit -f {}; {} --report r.html", blocks, job)).err,
              HasSubstr("r.html: File too large; no file was made. Only the report is missing: the "
                        "result is saved in out"));
  EXPECT_THAT(folder.names(), ElementsAre("d.csv", "out", "s.csv"));

  folder.write("p.csv", "old");
  EXPECT_THAT(run("ulimit -f 1; shoal predict out d.csv -o p.csv").err,
              HasSubstr("the old file is unchanged"));
  EXPECT_EQ(folder.read("p.csv"), "old");
}

TEST_F(Resumed, AHangUpStopsAJobAsSigtermDoesButNotUnderNohup) {
  const std::string job = fleet + "--epochs 100000000";
  // Its messages cannot be written any more.
  EXPECT_EQ(stop(job + " >/dev/full 2>&1", 0, "kill -HUP $job").status, 129);
  EXPECT_THAT(folder.names(),
              ElementsAre("d.csv", "out.checkpoint", "out.interrupted.shoal", "s.csv"));
  ASSERT_EQ(run("rm out.*").status, 0);
  EXPECT_EQ(stop("nohup " + job + " --max-time 0.3", 0, "kill -HUP $job").status, 0);
}

TEST_F(Resumed, TheFirstFormatsCheckpointsStillOpen) {
  const std::string data = source_file("tests/fixtures/checkpoint1/data.csv");
  for (const char* optimizer : {"adam", "sgd", "rprop", "lbfgs", "lm", "pso", "ga", "pgpe", "snes",
                                "cmaes", "nelder-mead"}) {
    folder.write("out.checkpoint",
                 read_file(source_file(fmt::format("tests/fixtures/checkpoint1/{}", optimizer))));
    const Result result = run(
        fmt::format("shoal train '{}' --target y --by id --net 2:tanh --optimizer {} --epochs 40 "
                    "--patience 0 -o out --resume --json",
                    data, optimizer));
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(nlohmann::json::parse(result.out)["resumed"],
              nlohmann::json::parse(R"({"finished": 1, "under_way": 1})"))
        << optimizer;
    EXPECT_THAT(result.err, Not(HasSubstr("diverged"))) << optimizer;
  }
}

// Its nets read nine targets and a text column, on day numbers with their gaps closed up.
TEST_F(Resumed, TheFirstReleasesNetsKeepTheirInputsAndTheirCalendar) {
  const std::string stored = source_file("tests/fixtures/checkpoint1/wide");
  folder.write("out.checkpoint", read_file(stored));
  const Result result =
      run(fmt::format("shoal train '{}.csv' --time t --target y0,y1,y2,y3,y4,y5,y6,y7,y8 --net 2 "
                      "--lags 2 --epochs 1000 -o out --resume --json",
                      stored));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(nlohmann::json::parse(result.out)["resumed"],
            (nlohmann::json{{"finished", 12}, {"under_way", 1}}));
  const auto next =
      nlohmann::json::parse(run(fmt::format("shoal forecast out '{}.csv' --json", stored)).out);
  EXPECT_NEAR(next["columns"]["prediction_y0"][0].get<double>(), 18.90172, 1e-3);
}

// Two ranks wrote these, so they have the records of whole groups.
TEST_F(Resumed, StoredGroupsStillOpen) {
  const std::string stored = source_file("tests/fixtures/checkpoint1/");
  for (const auto& [name, options, finished, under_way] :
       {std::tuple{"table-groups", "--epochs 3000", 3, 2},
        {"series-groups", "--time t --pooling blend --epochs 1000", 28, 1}}) {
    folder.write("out.checkpoint", read_file(stored + name));
    const Result result =
        run(fmt::format("shoal train '{}series.csv' --by id --target y --net 2 --patience 0 {} -o "
                        "out --resume --json",
                        stored, options));
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(nlohmann::json::parse(result.out)["resumed"],
              (nlohmann::json{{"finished", finished}, {"under_way", under_way}}));
  }
}

}  // namespace
}  // namespace shoal::test
