// The program under Open MPI's mpirun, on this machine's loopback alone.

#include "base/system.h"
#include "base/text.h"
#include "support/long_jobs.h"
#include "support/tones.h"

namespace shoal::test {
namespace {

class Mpi : public LongJobs {
 protected:
  /// mpirun listens on every address, so where it can it gets a network of its own. Open MPI's
  /// leaks are not ours.
  std::string launch(int ranks, const std::string& transport = "vader") {
    const bool can_confine = run("unshare -n ip link set lo up").status == 0;
    return fmt::format(
        "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 ASAN_OPTIONS=detect_leaks=0 "
        "{} "
        "mpirun --oversubscribe --bind-to none --timeout 200 --mca pml ob1 --mca btl self,{} "
        "--mca btl_vader_single_copy_mechanism none --mca btl_tcp_if_include lo "
        "--mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 1 -np {} ",
        can_confine ? "unshare -n sh -c 'ip link set lo up && exec \"$@\"' sh" : "", transport,
        ranks);
  }

  static std::vector<std::string> errors_in(const Result& result) {
    std::vector<std::string> errors = split(result.err, '\n');
    std::erase_if(errors,
                  [](const std::string& line) { return !line.starts_with("shoal: error"); });
    return errors;
  }
};

TEST_F(Mpi, AFleetHasTheSameBitsOnOneTwoAndThreeRanksOverMemoryAndTcp) {
  const std::string job = fleet + "--epochs 100 --device cpu";
  const std::string whole = result_of(job);
  for (const auto& [ranks, transport] :
       {std::pair{1, "vader"}, {2, "vader"}, {3, "vader"}, {2, "tcp"}, {3, "tcp"}}) {
    const Result result = run("rm out; " + launch(ranks, transport) + job + " -o out --json");
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_TRUE(folder.read("out") == whole) << ranks << transport;
    const auto workers = nlohmann::json::parse(result.out)["devices"];
    EXPECT_EQ(workers.size(), ranks == 1 ? 0 : ranks);
    EXPECT_TRUE(ranks == 1 || workers.back()["share"] > 0);
  }
}

TEST_F(Mpi, EveryKindOfRowsTravels) {
  folder.write("t.csv", write_tones(folder, ".wav"));
  for (const std::string& job :
       {single + "--epochs 3", "shoal backtest" + series + "--pooling blend --epochs 5",
        "shoal train" + series + "--lags all --net gru:4 --epochs 10",
        std::string(
            "shoal train t.csv --task ctc --target y --net bigru:4 --epochs 3 --ensemble 4"),
        std::string("shoal train t.csv --task ctc --target y --net bigru:64 --batch 0 --epochs 12 "
                    "--dropout 0.1")}) {
    EXPECT_TRUE(result_of(job + " --device cpu") == result_of(launch(2) + job + " --device cpu"))
        << job;
  }
}

TEST_F(Mpi, TheFoldsOfOneSeriesAreSpread) {
  folder.write("s.csv", kSeriesHeader + wave_rows("a", 200));
  const Result result =
      run(launch(2) + "shoal backtest" + series + "--epochs 200 --threads 1 --json");
  EXPECT_GT(nlohmann::json::parse(result.out)["devices"][1]["share"], 0);
}

TEST_F(Mpi, OnlyTheLeadNeedsTheFiles) {
  const std::string job = fleet + "--epochs 20 -o out ";
  const Result result = run("mkdir empty; " + launch(1) + job + ": -np 1 -wdir empty " + job);
  EXPECT_THAT(result.out, HasSubstr("rank 1: cpu")) << result.err;
  EXPECT_EQ(run("rmdir empty").status, 0);
}

TEST_F(Mpi, ASwarmRunsAsIslandsAndOneNetWithNoBarrier) {
  for (const char* method :
       {"--optimizer pso --net 4 --epochs 500", "--async --net 32 --epochs 300"}) {
    const Result result = run(launch(2) + single + method + " --threads 1 -o out --json");
    const auto report = nlohmann::json::parse(result.out);
    EXPECT_GT(report["devices"][1]["share"], 0) << method;
    EXPECT_LT(report["scores"][0]["rmse"], 3) << method;
  }
}

TEST_F(Mpi, AfterOneRankIsKilledAnyNumberOfRanksResume) {
  const std::string job = fleet + "--epochs 2500 --device cpu --threads 1";
  const std::string whole = result_of(job);
  const std::string noted = R"(sh -c 'echo $$ > rank$OMPI_COMM_WORLD_RANK; exec "$@"' sh )";
  for (const int victim : {1, 0}) {
    ASSERT_EQ(run("rm -f out out.checkpoint").status, 0);
    EXPECT_NE(stop(launch(2).append(noted).append(job), 0.02,
                   fmt::format("kill -9 $(cat rank{})", victim))
                  .status,
              0);
    ASSERT_THAT(folder.names(), Contains("out.checkpoint"));
    EXPECT_TRUE(result_of(launch(3) + job + " --resume") == whole);
  }
}

TEST_F(Mpi, AnErrorOnAnyRankEndsTheJobWithOneMessage) {
  const std::string job = fleet + "-o out ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {launch(3) + job + "--target nothing", "'nothing'"},
      {launch(3) + job + "--epoch 1", "did you mean"},
      {launch(2) + job + ": -np 1 " + job + "--device opencl:99", "rank 2: "},
      {launch(1) + job + ": -np 1 " + fleet + "-o other", "SHOAL_CLUSTER=off"},
      {"SHOAL_MPI=absent.so " + launch(3) + job, "apt install libopenmpi-dev"}};
  for (const auto& [line, cause] : cases) {
    const Result result = run(line);
    EXPECT_NE(result.status, 0) << line;
    EXPECT_THAT(errors_in(result), ElementsAre(HasSubstr(cause))) << line;
  }
  EXPECT_THAT(folder.names(), ElementsAre("d.csv", "s.csv"));
}

TEST_F(Mpi, SlurmsTasksAreOneJobUnlessTheClusterIsOff) {
  const std::string job = "SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0 PMIX_RANK=0 SHOAL_MPI=absent.so " +
                          fleet + "--epochs 1 -o out";
  EXPECT_THAT(run(job).err, HasSubstr("one of 2 processes"));
  EXPECT_EQ(run("SHOAL_CLUSTER=off " + job).status, 0);
}

TEST_F(Mpi, ASlurmStepThatMpiCannotJoinNeverStartsIt) {
  const std::string step = "export SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SHOAL_MPI=absent.so; ";
  const std::string job = fleet + "--epochs 1 -o out";
  EXPECT_THAT(run(step + "sh -c 'SLURM_TASK_PID=$$ exec " + job + "'").err,
              HasSubstr("srun --mpi=pmix"));
  // As in the shell of srun -n4 --pty bash.
  EXPECT_EQ(run(step + "SLURM_PTY_PORT=4000 SLURM_TASK_PID=$$ " + job).status, 0);
  EXPECT_THAT(folder.names(), Contains("out"));
}

TEST_F(Mpi, ALauncherThatSetsOnlyPmixVariablesRunsOneJob) {
  const Result result = run(launch(2) + "env -u OMPI_COMM_WORLD_RANK -u OMPI_COMM_WORLD_SIZE " +
                            fleet + "--epochs 5 --device cpu -o out --json");
  ASSERT_EQ(result.status, 0) << result.err;
  const auto report = nlohmann::json::parse(result.out);
  EXPECT_EQ(report["devices"].size(), 2);
  EXPECT_EQ(report["threads"], (usable_cores() + 1) / 2);
}

TEST_F(Mpi, RanksLearnWhichCardsTheyShare) {
  // The stand-in has no memory to spare, so no kernel is built.
  const auto train_on = [&](int first_card, int second_card) {
    const auto rank = [&](int card) {
      return fmt::format(
          "env FAKE_CUDA_UUID={1} FAKE_CUDA_FREE=100000 CUDA_VISIBLE_DEVICES=0 "
          "OCL_ICD_VENDORS=$PWD/none "
          "LD_LIBRARY_PATH='{0}' SHOAL_NVRTC='{0}/libnvrtc.so.12' SHOAL_CACHE=$PWD/cache "
          "{2} --net 8:tanh --optimizer pso --population 3000 --epochs 100000 --max-time 0.5 "
          "--threads 1 -o out --json ",
          beside_tests("fake_cuda"), card, single);
    };
    return run("mkdir -p none; " + launch(1) + rank(first_card) + ": -np 1 " + rank(second_card));
  };
  const auto cards = [&](const Result& result) {
    std::vector<int> ranks;
    const auto report = nlohmann::json::parse(result.out);
    for (const auto& device : report["devices"]) {
      if (device["device"].get<std::string>().starts_with("cuda")) ranks.push_back(device["rank"]);
    }
    return ranks;
  };
  EXPECT_THAT(cards(train_on(1, 2)), testing::UnorderedElementsAre(0, 1));
  EXPECT_THAT(cards(train_on(1, 1)), ElementsAre(0));
}

}  // namespace
}  // namespace shoal::test
