#include "support/jobs.h"

#include <cmath>

#include "backend/cpu/cpu_device.h"
#include "backend/gpu/nets/gpu_device.h"
#include "support/checkpoint_hooks.h"
#include "support/gpus.h"
#include "support/shell.h"

namespace shoal::test {
namespace {

/// Whole jobs. Most have one shape, so that they share a program.
class GpuJobs : public EveryGpu {
 protected:
  static std::string fleet(int ids, int rows) {
    std::string csv = kFleetHeader;
    for (int i = 0; i < ids; ++i) csv += fleet_rows(std::to_string(i), rows + 3 * i, i % 5 - 2, i);
    return csv;
  }

  Training train_on(const std::string& device, const std::string& csv, Options options) {
    return train(
        folder.write("train.csv", csv),
        options.set("device", device).set("by", "id").set("target", "y").set("net", "8:tanh"));
  }
  std::vector<double> values(const Model& model, const std::string& device) {
    return model.predict(folder.path("train.csv"), {{"device", device}})
        .table.numbers("prediction");
  }
  /// Over the rows that were trained on.
  double error(const Model& model) {
    const std::vector<double> found = values(model, "cpu");
    std::istringstream lines(folder.read("train.csv"));
    std::string line;
    std::getline(lines, line);
    double squares = 0;
    for (const double value : found) {
      std::getline(lines, line);
      squares += std::pow(value - std::stod(line.substr(line.rfind(',') + 1)), 2);
    }
    return std::sqrt(squares / static_cast<double>(found.size()));
  }

  Folder folder;
};
SHOAL_ON_EVERY_GPU(GpuJobs);

TEST_P(GpuJobs, AFleetOfEnsemblesStopsAndPredictsAsOnTheCpu) {
  const Options options{{"epochs", "30"}, {"patience", "3"}, {"ensemble", "2"}};
  const Training here = train_on(id(), fleet(40, 40), options);
  EXPECT_THAT(json_of(here.report)["device"].get<std::string>(), testing::StartsWith(id()));
  const auto expected = values(train_on("cpu", fleet(40, 40), options).model, "cpu");
  EXPECT_THAT(values(here.model, id()), testing::Pointwise(testing::DoubleNear(2e-3), expected));
}

TEST_P(GpuJobs, ABlendTrainsAndPredictsAsOnTheCpu) {
  const std::string path = folder.write("train.csv", fleet(2, 60));
  const auto on = [&](const std::string& device) {
    return train(path, {{"device", device}, {"by", "id"}, {"target", "y"}, {"epochs", "3"}}).model;
  };
  EXPECT_THAT(values(on(id()), id()),
              testing::Pointwise(testing::DoubleNear(2e-3), values(on("cpu"), "cpu")));
}

TEST_P(GpuJobs, ANetsBitsDependOnNeitherThreadsNorOtherIds) {
  const Training few = train_on(id(), fleet(3, 50), {{"epochs", "5"}, {"threads", "1"}});
  const auto expected = values(few.model, id());
  auto found =
      values(train_on(id(), fleet(50, 50), {{"epochs", "5"}, {"threads", "3"}}).model, id());
  found.resize(expected.size());
  EXPECT_EQ(found, expected);
}

TEST_P(GpuJobs, AModelNamesNoDeviceAndRunsWithNoDriver) {
  const std::string file = folder.path("m.shoal");
  const Training training = train_on(id(), fleet(2, 50), {{"epochs", "5"}, {"output", file}});
  const std::string bytes = folder.read("m.shoal");
  for (const std::string& word : {id().substr(0, 4), gpu()->info().name, std::string("device")})
    EXPECT_EQ(bytes.find(word), std::string::npos) << word;
  EXPECT_THAT(values(Model::load(file), "auto"),
              testing::Pointwise(testing::DoubleNear(1e-5), values(training.model, id())));
}

TEST_P(GpuJobs, EveryOptimizerLearnsAboutAsWellAsOnTheCpu) {
  for (Options options : std::vector<Options>{{{"optimizer", "rprop"}},
                                              {{"optimizer", "lbfgs"}},
                                              {{"optimizer", "lm"}},
                                              {{"optimizer", "snes"}},
                                              {{"optimizer", "pso"}},
                                              {{"optimizer", "pso"}, {"set", "topology=ring"}},
                                              {{"optimizer", "pso"}, {"batch", "30"}},
                                              {{"optimizer", "pso"}, {"async", "true"}}}) {
    options.set("epochs", 40);
    const double expected = error(train_on("cpu", fleet(8, 60), options).model);
    EXPECT_LT(error(train_on(id(), fleet(8, 60), options).model), 1.5 * expected + 0.01)
        << testing::PrintToString(options.values());
  }
}

TEST_P(GpuJobs, AForecasterAgreesWithTheCpu) {
  std::string csv = "id,t,y\n";
  for (int i = 0; i < 4 * 90; ++i)
    csv += fmt::format("{},{},{:.4f}\n", i / 90, i % 90, std::sin(i * 0.7) + i % 7 * 0.1);
  const auto forecast_on = [&](const std::string& device) {
    const Model model =
        train_on(
            device, csv,
            {{"time", "t"}, {"lags", "4"}, {"epochs", "4"}, {"loss", "mse"}, {"pooling", "none"}})
            .model;
    return model.forecast(folder.path("train.csv"), {{"device", device}})
        .table.numbers("prediction");
  };
  EXPECT_THAT(forecast_on(id()), testing::Pointwise(testing::DoubleNear(1e-3), forecast_on("cpu")));
}

TEST_P(GpuJobs, TheDefaultForecasterAgreesWithTheCpu) {
  std::string csv = "t,y\n";
  for (int i = 0; i < 20; ++i) csv += fmt::format("{},{:.4f}\n", i, std::sin(i * 0.7) + i * 0.1);
  const std::string path = folder.write("short.csv", csv);
  const auto forecast_on = [&](const std::string& device) {
    return train(path, {{"time", "t"}, {"target", "y"}, {"horizon", "2"}, {"device", device}})
        .model.forecast(path, {{"device", device}, {"quantiles", "0.9"}})
        .table.numbers("q0.9");
  };
  EXPECT_THAT(forecast_on(id()), testing::Pointwise(testing::DoubleNear(1e-3), forecast_on("cpu")));
}

TEST_P(GpuJobs, ANetGoesOnFromItsStateWithTheSameBitsOrOnTheCpu) {
  FiberPool pool(2);
  GpuDevice device(gpu(), GpuLimits(gpu()->info()), pool);
  CpuDevice cpu(pool);
  for (const char* optimizer : {"adam", "pso"}) {
    const TestNet job({{"optimizer", optimizer}, {"epochs", "40"}, {"patience", "0"}});
    const Fit whole = job.fit(device, pool);
    Interrupter hook(3);
    Fit pieces;
    while (pieces.outcome.was_stopped()) pieces = job.fit(device, pool, &hook);
    EXPECT_EQ(pack(pieces), pack(whole)) << optimizer;

    Interrupter mover(3);
    for (pieces = {}; pieces.outcome.was_stopped();)
      pieces = job.fit(mover.stops % 2 == 0 ? device : static_cast<Device&>(cpu), pool, &mover);
    EXPECT_EQ(pieces.outcome.epochs, 40);
    EXPECT_LT(job.held_out_loss(cpu, pieces), 1.5 * job.held_out_loss(cpu, whole)) << optimizer;
  }
}

TEST_P(GpuJobs, ASliceOfABatchHasTheCpusGradient) {
  FiberPool pool(2);
  GpuDevice device(gpu(), GpuLimits(gpu()->info()), pool);
  CpuDevice cpu(pool);
  const TestNet job({{"net", "64:tanh,64:tanh"}, {"batch", "1100"}, {"dropout", "0.2"}}, 2300);
  const FitTask task = job.task();
  auto slice = BatchSlice::of_step(task.arch, task.optim, {task.arch, task.optim, 1500}, {5, 4});
  const std::vector<Index> ends = CpuDevice::part_ends(task.arch, task.training, slice);
  slice.from = ends.at(1);
  slice.to = ends.at(2);
  const PartialGradients expected = cpu.part_gradients(task.arch, task.start, task.training, slice);
  const PartialGradients found = device.part_gradients(task.arch, task.start, task.training, slice);
  EXPECT_NEAR(found.losses.at(0), expected.losses.at(0), 1e-4 * expected.losses.at(0));
  EXPECT_TRUE(near(found.gradients, {expected.gradients.begin(), expected.gradients.end()}, 1e-4));
}

using TwoGpus = Shell;

TEST_F(TwoGpus, ShareAFleetASwarmAndOneNet) {
  std::string csv = kFleetHeader;
  for (int id = 0; id < 200; ++id) csv += fleet_rows(std::to_string(id), 40, 1, id);
  folder.write("d.csv", csv);
  for (const char* job : {"--by id --net 8:tanh --epochs 60 --lr 0.03",
                          "--ignore id --net 8:tanh --optimizer snes --epochs 60",
                          "--ignore id --net 8:tanh --optimizer pso --async --epochs 80",
                          "--ignore id --net 8:tanh --async --epochs 10",
                          "--ignore id --net 32:tanh,32:tanh --optimizer rprop --epochs 30"}) {
    const Result result = run(fmt::format(
        "POCL_DEVICES='pthread pthread' shoal train d.csv --target y --device opencl:0,opencl:1 "
        "--patience 0 -o m.shoal --json {}",
        job));
    ASSERT_EQ(result.status, 0) << result.err;
    const auto report = nlohmann::json::parse(result.out);
    ASSERT_EQ(report["devices"].size(), 2);
    EXPECT_NEAR(
        report["devices"][0]["share"].get<double>() + report["devices"][1]["share"].get<double>(),
        1, 1e-6)
        << job;
    EXPECT_LT(report["scores"][0]["rmse"], 0.35) << job;
  }
  EXPECT_THAT(run("shoal train d.csv --target y --device cpu,opencl:99 -o m.shoal").err,
              HasSubstr("opencl:99"));
  EXPECT_THAT(run("shoal train d.csv --target y --device opencl,opencl:0 -o m.shoal").err,
              HasSubstr("twice"));
}

/// The program on a machine with only the stand-in's card, and a job that can be long.
class AutoDevice : public Shell {
 protected:
  Result train(const std::string& settings, const std::string& more) {
    std::ignore = folder.write("d.csv", kFleetHeader + fleet_rows("a", 300));
    return run(
        fmt::format("mkdir -p none; env CUDA_VISIBLE_DEVICES=0 OCL_ICD_VENDORS=$PWD/none "
                    "LD_LIBRARY_PATH='{0}' SHOAL_NVRTC='{0}/libnvrtc.so.12' "
                    "SHOAL_CACHE=$PWD/cache {1} shoal train d.csv --target y --ignore id --net "
                    "8:tanh --optimizer pso "
                    "--population 3000 --threads 1 -o m.shoal --json {2}",
                    beside_tests("fake_cuda"), settings, more));
  }
  static std::string device_of(const Result& result) {
    EXPECT_EQ(result.status, 0) << result.err;
    return nlohmann::json::parse(result.out)["device"];
  }
};

TEST_F(AutoDevice, WarnsAndUsesTheCpuWhereANamedCardIsAnError) {
  for (const auto& [fault, cause] : {std::pair{"FAKE_CUDA_INIT=803", "Restart the machine"},
                                     {"FAKE_NVRTC_FAILS=1", "did not build"},
                                     {"FAKE_CUDA_FREE=100000", "out of memory"}}) {
    const Result named = train(fault, "--epochs 100000 --device cuda:0");
    EXPECT_EQ(named.status, 1);
    EXPECT_THAT(named.err, HasSubstr(cause));
    const Result chosen = train(fault, "--epochs 100000 --patience 0 --max-time 3");
    EXPECT_THAT(device_of(chosen), testing::StartsWith("cpu"));
    EXPECT_THAT(chosen.err, AllOf(testing::AnyOf(HasSubstr("a GPU could not be used"),
                                                 HasSubstr("other devices did its work")),
                                  HasSubstr(cause)));
  }
}

TEST_F(AutoDevice, AShortJobNeverAsksForADriver) {
  const Result result = train("FAKE_CUDA_INIT=803", "--epochs 2");
  EXPECT_THAT(device_of(result), testing::StartsWith("cpu"));
  EXPECT_THAT(result.err, testing::Not(HasSubstr("GPU")));
}

}  // namespace
}  // namespace shoal::test
