// checks.cmake runs these on the stand-in for CUDA, which emulates the instruction.

#include <cmath>

#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/nets/fused_source.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "kernels/products.h"
#include "nn/net_spec.h"
#include "support/gpu_nets.h"
#include "support/jobs.h"
#include "support/nvrtc.h"

namespace shoal::test {
namespace {

bool has_tensor_kernels(const std::optional<FusedSource>& source) {
  return source && source->shared.find("mma.sync") != std::string::npos;
}

Training train_small_fleet(const Folder& folder, Options options) {
  return train(folder.write("rows.csv", kFleetHeader + fleet_rows("a", 40) + fleet_rows("b", 30)),
               options.set("by", "id").set("target", "y").set("net", "8:tanh").set("epochs", 2));
}

class GpuTensorCores : public EveryGpuDevice {
 protected:
  void SetUp() override {
    EveryGpuDevice::SetUp();
    if (gpu() && !gpu()->info().has_tensor_cores) GTEST_SKIP() << "It has no tensor cores";
  }

  static Problem fleet_net(Index rows, std::uint64_t seed = 1) {
    return {24, "32:tanh,32:tanh", {Head{}}, rows, seed};
  }

  /// The root of the mean square of the errors in sums of positive terms, relative to those sums.
  double error_of_products(TensorCores cores, Index depth) {
    constexpr Index kSide = 8;
    RandomStream random(1, Draw::bench);
    std::vector<float> values(2 * kSide * depth);
    for (float& value : values) value = static_cast<float>(random.uniform());
    const auto factors = to_gpu(*gpu(), values);
    const auto out = to_gpu(*gpu(), std::vector<float>(kSide * kSide));
    GpuOps(gpu(), Formulas(fleet_net(1).arch), cores)
        .multiply({1, kSide, kSide}, depth, {factors.get(), depth, 1},
                  {factors.get() + kSide * depth, depth, 1}, {out.get(), kSide});
    const std::vector<float> found = from_gpu(*gpu(), out.get(), kSide * kSide);
    double squares = 0;
    for (Index i = 0; i < kSide * kSide; ++i) {
      double sum = 0;
      for (Index k = 0; k < depth; ++k)
        sum += double{values[i / kSide * depth + k]} * values[(kSide + i % kSide) * depth + k];
      squares += std::pow(found[i] / sum - 1, 2);
    }
    return std::sqrt(squares) / kSide;
  }
};
SHOAL_ON_EVERY_GPU(GpuTensorCores);

TEST_P(GpuTensorCores, ThreePassesAreAsExactAsFloatsInShortAndLongSums) {
  for (const Index depth : {5, 64, 4096}) {
    EXPECT_LT(error_of_products(Precision::exact, depth),
              std::max(0x1p-22, error_of_products({}, depth)))
        << depth;
  }
  EXPECT_THAT(error_of_products(Precision::fast, 64), AllOf(testing::Gt(1e-5), testing::Lt(1e-4)));
}

TEST_P(GpuTensorCores, EveryNotANumberReachesTheResult) {
  for (const Precision precision : {Precision::exact, Precision::fast}) {
    const GpuOps ops(gpu(), Formulas(fleet_net(1).arch), precision);
    const auto values =
        to_gpu<std::uint32_t>(*gpu(), {0x3F800000, 0x7FFFFFFF, 0xFFFFFFFF, 0x7F800001, 0, 0, 0});
    auto* const floats = reinterpret_cast<float*>(values.get());
    ops.multiply({1, 1, 3}, 1, {floats, 1, 1}, {floats + 1, 1, 1}, {floats + 4, 3});
    EXPECT_THAT(from_gpu(*gpu(), floats + 4, 3), testing::Each(testing::IsNan()));
  }
}

TEST_P(GpuTensorCores, LayersOnEitherSideOfEveryBlockAgreeWithTheReference) {
  GpuDevice& own = device(Path::layered);
  for (const Index size : {1, 15, 17, 33, 65})
    EXPECT_TRUE(agrees(own, {size, fmt::format("{0}:tanh,{0}:tanh", size), {Head{}}, 19})) << size;
  EXPECT_TRUE(agrees(own, {3, "2:tanh", {Head{}}, 300}));
}

TEST_P(GpuTensorCores, RowsOnEitherSideOfEverySliceAgreeWithTheReference) {
  ASSERT_TRUE(has_tensor_kernels(
      fused_source(fleet_net(1).arch, limits(Path::fused).local_bytes, Precision::exact)));
  GpuDevice& own = device(Path::fused);
  for (const Index rows : {1, 16, 17, 64, 65}) EXPECT_TRUE(agrees(own, fleet_net(rows))) << rows;
}

TEST_P(GpuTensorCores, EveryOptimizerFollowsTheReference) {
  const Problem problem = fleet_net(20);
  for (OptimizerConfig optim :
       {OptimizerConfig{.rate = 0.01F, .weight_decay = 0.1F, .clip = 0.1F, .epsilon = 0.01F},
        OptimizerConfig{
            .optimizer = Optimizer::sgd, .rate = 0.05F, .first_l1 = 0.6F, .last_l1 = 0.2F},
        OptimizerConfig{.optimizer = Optimizer::rprop, .rate = 0.01F}}) {
    optim.schedule = Schedule::constant;
    optim.epochs = 3;
    EXPECT_TRUE(near(trained(device(Path::fused), problem, optim).weights,
                     reference_training(problem.arch, problem.weights, problem.rows, optim), 1e-5))
        << kOptimizers[optim.optimizer];
  }
}

TEST_P(GpuTensorCores, ARaggedNetAgreesWhereWarpsShareASlice) {
  Problem problem(9, "41:gelu,7:relu,18:silu",
                  {Head{Loss::mae}, Head{Loss::cross_entropy, 9}, Head{Loss::poisson}}, 37);
  problem.add_skip();
  problem.arch.held = {0, 17, 500};
  GpuLimits tight = limits(Path::fused);
  tight.local_bytes = 1;
  while (!has_tensor_kernels(fused_source(problem.arch, tight.local_bytes, Precision::exact)))
    tight.local_bytes += 1024;
  EXPECT_TRUE(agrees(device(tight), problem));
  EXPECT_TRUE(trains_as_the_cpu(
      device(tight), problem,
      {.optimizer = Optimizer::sgd, .batch = 20, .rate = 0.05F, .dropout = 0.2F, .clip = 0.2F}));
  const auto plain = fused_source(problem.arch, tight.local_bytes - 1024, Precision::exact);
  EXPECT_TRUE(plain && !has_tensor_kernels(plain));
}

TEST_P(GpuTensorCores, AWideNetAgreesOnEightWarps) {
  const Problem problem(125, "130:tanh", {Head{}}, 18);
  if (!has_tensor_kernels(
          fused_source(problem.arch, limits(Path::fused).local_bytes, Precision::exact)))
    GTEST_SKIP() << "Its local memory is too small";
  EXPECT_TRUE(trains_as_the_cpu(
      device(Path::fused), problem,
      {.batch = 17, .rate = 0.01F, .first_l1 = 0.1F, .last_l1 = 0.1F, .epsilon = 1e-3F}));
}

TEST_P(GpuTensorCores, BitsDependOnNeitherOtherNetsNorTheLengthOfLaunches) {
  const OptimizerConfig optim{.batch = 33, .rate = 0.01F, .dropout = 0.1F};
  GpuLimits brief = limits(Path::fused);
  brief.launch_seconds = 1e-9;
  GpuDevice& own = device(Path::fused);
  std::vector<Floats> together(2);
  pool.for_each(
      2, [&](Index net) { together[net] = trained(own, fleet_net(40 + net, net), optim).weights; });
  for (const Index net : {0, 1})
    EXPECT_EQ(trained(device(brief), fleet_net(40 + net, net), optim).weights, together[net]);
}

TEST_P(GpuTensorCores, AStepHasTwoBarriers) {
  int (*barriers)() = nullptr;
  const SharedLibrary driver("libcuda.so.1");
  if (!driver.find("fake_barriers", barriers)) GTEST_SKIP() << "Only the stand-in counts them";
  GpuLimits unhurried = limits(Path::fused);
  unhurried.launch_seconds = 1e3;
  GpuDevice& own = device(unhurried);
  const auto count = [&](Index steps) {
    const int before = barriers();
    trained(own, fleet_net(4 * steps), {.batch = 4, .rate = 0.01F});
    return barriers() - before;
  };
  EXPECT_EQ(count(4) - count(1), 3 * 2);
}

TEST_P(GpuTensorCores, AFastJobDiffersByRoundingAndGivesNoWarning) {
  const Folder folder;
  const auto predictions = [&](const std::string& device, const char* precision) {
    const Training training =
        train_small_fleet(folder, {{"device", device}, {"precision", precision}});
    EXPECT_THAT(training.report.warnings(), testing::Not(Contains(HasSubstr("tensor cores"))));
    return training.model.predict(folder.path("rows.csv"), {{"device", "cpu"}})
        .table.numbers("prediction");
  };
  const auto exact = predictions(id(), "exact");
  EXPECT_THAT(exact, testing::Pointwise(testing::DoubleNear(1e-6), predictions("cpu", "exact")));
  EXPECT_THAT(predictions(id(), "fast"),
              AllOf(testing::Pointwise(testing::DoubleNear(1e-3), exact), testing::Ne(exact)));
  predictions("cpu," + id(), "fast");
}

TEST(Precision, FastChangesNothingOnTheCpuAndSaysSo) {
  const Folder folder;
  const auto warning = Contains(HasSubstr("--precision fast changed nothing"));
  const Training exact = train_small_fleet(folder, {{"device", "cpu"}});
  const Training fast = train_small_fleet(folder, {{"device", "cpu"}, {"precision", "fast"}});
  EXPECT_THAT(exact.report.warnings(), testing::Not(warning));
  EXPECT_THAT(fast.report.warnings(), warning);
  EXPECT_EQ(csv_of(fast.model.predict(folder.path("rows.csv"))),
            csv_of(exact.model.predict(folder.path("rows.csv"))));
}

TEST(Staged, FaultyTensorCoresGiveWayToThePlainKernelsWithAWarning) {
  const bool is_wrong = !environment("FAKE_CUDA_WRONG_MMA").empty();
  if (!is_wrong && environment("FAKE_NVRTC_LACKS_MMA").empty())
    GTEST_SKIP() << "It needs a faulty stand-in";
  const auto warning = Contains(AllOf(HasSubstr("cuda:0 (Stand-in) works without its tensor cores"),
                                      HasSubstr(is_wrong ? "wrong answers" : "did not build")))
                           .Times(1);
  const Folder folder;
  const std::string rows = folder.path("rows.csv");
  const Training training = train_small_fleet(folder, {{"device", "cuda:0"}});
  EXPECT_THAT(training.report.warnings(), warning);
  const Prediction prediction = training.model.predict(rows, {{"device", "cuda:0"}});
  EXPECT_THAT(prediction.report.warnings(), warning);
  EXPECT_THAT(
      prediction.table.numbers("prediction"),
      testing::Pointwise(testing::DoubleNear(1e-5), train_small_fleet(folder, {{"device", "cpu"}})
                                                        .model.predict(rows)
                                                        .table.numbers("prediction")));
  EXPECT_THAT(train_small_fleet(folder, {{"device", "cpu,cuda:0"}, {"precision", "fast"}})
                  .report.warnings(),
              AllOf(warning, Contains(HasSubstr("--precision fast changed nothing"))));
}

class ReferenceWorkloadsOnTensorCores : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, ReferenceWorkloadsOnTensorCores, testing::Values(80, 90));

/// The fleet's net, the default one, and one of a table's blend.
TEST_P(ReferenceWorkloadsOnTensorCores, HaveNoSpills) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const Index local_bytes = GetParam() == 80 ? 163 << 10 : 227 << 10;
  std::string beside = kernels::products;
  for (const auto& [inputs, net] :
       {std::pair{24, "32:tanh,32:tanh"}, {24, "64,64"}, {120, "64,32"}}) {
    const auto source = fused_source(Architecture::make(inputs, parse_net(net), {Head{}}),
                                     local_bytes, Precision::exact, std::exchange(beside, {}));
    ASSERT_TRUE(has_tensor_kernels(source)) << net;
    auto kernels = compile_with_nvrtc(source->steps(), GetParam());
    kernels.merge(compile_with_nvrtc(source->gradients(), GetParam()));
    EXPECT_GE(kernels.size(), 3);
    for (const auto& [name, use] : kernels)
      EXPECT_EQ(use.spilled_bytes + use.stack_bytes, 0) << name << " of " << net;
  }
}

}  // namespace
}  // namespace shoal::test
