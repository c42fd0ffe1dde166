#include <cmath>

#include "backend/gpu/gpu_ops.h"
#include "support/gpu_nets.h"

namespace shoal::test {
namespace {

/// Every net here has tanh alone and one head, so that all share their programs.
class GpuScans : public EveryGpuDevice {
 protected:
  testing::AssertionResult net_agrees(Volume inputs, const std::string& net, Index rows = 3) {
    if (device_ == nullptr) device_ = &device(Path::layered);
    return agrees(*device_, {inputs, net, {Head{}}, rows}) << " of " << net;
  }

 private:
  GpuDevice* device_ = nullptr;
};
SHOAL_ON_EVERY_GPU(GpuScans);

TEST_P(GpuScans, SmallNetWithEveryLayerAgrees) {
  EXPECT_TRUE(net_agrees(
      {1, 3, 4, 2},
      "conv:2:2:tanh:padding=1,maxpool:2:stride=1,layernorm,conv:1:2:tanh:stride=2x1,avgpool:1x2"));
}

TEST_P(GpuScans, StridesPaddingsAndDilationsAgree) {
  for (const char* window :
       {"conv:3:3:tanh", "conv:3:2x3:tanh:stride=2x3:padding=4x1", "conv:1:4x2:tanh:padding=same",
        "conv:2:3:tanh:stride=2:dilation=2x3:padding=2", "conv:2:1:tanh:stride=4", "maxpool:2",
        "maxpool:3:stride=1", "maxpool:3x2:stride=2x3:padding=1", "maxpool:all",
        "avgpool:3:stride=1:padding=1", "avgpool:2x4:stride=3x2:padding=1x2"}) {
    // A layer with weights comes first, so that the gradient by the window's input shows.
    for (const bool channels_last : {false, true})
      EXPECT_TRUE(net_agrees({2, 7, 8, 2, channels_last}, std::string("layernorm,") + window));
  }
}

TEST_P(GpuScans, ChannelsPlacesAndRowsOnEitherSideOfEveryTileAgree) {
  for (const Index channels : {1, 7, 8, 9, 17, 43, 127, 128, 129}) {
    EXPECT_TRUE(net_agrees({channels, 1, 4, 1},
                           fmt::format("conv:{}:1:tanh,conv:9:3:tanh:padding=1", channels)));
  }
  for (const Index places : {1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 131})
    EXPECT_TRUE(
        net_agrees({1, 1, places, 1}, "layernorm,conv:1:3:tanh:padding=1,maxpool:1,layernorm"));
  for (const Index rows : {1, 2, 4, 5, 15, 16, 17, 63, 64, 65, 131, 257})
    EXPECT_TRUE(net_agrees({2, 3, 3, 2}, "conv:2:2:tanh,layernorm,conv:2:1:tanh,maxpool:2", rows));
}

TEST_P(GpuScans, NoRowsGiveAGradientOfZero) {
  const GpuOps ops(gpu());
  const Scan scan{{1, 1, 2, 1}, {1, 1, 1, 1}, {}, {2}};
  const auto values = to_gpu(*gpu(), std::vector<float>(32, NAN));
  const auto gradient = to_gpu(*gpu(), std::vector<float>(3, NAN));
  const Tile tile{values.get(), 16};
  ops.convolve({1, 1, 0}, scan, {gradient.get(), 2, 1, 0, gradient.get() + 2}, tile, tile);
  ops.pool({1, 1, 0}, scan, tile, {}, tile);
  ops.convolve_gradient({1, 1, 0}, scan, tile, tile, {gradient.get(), gradient.get() + 2});
  EXPECT_EQ(from_gpu(*gpu(), gradient.get(), 3), std::vector<float>(3));
  ops.normalize_gradient({1, 1, 0}, {gradient.get()}, tile, tile, tile,
                         {values.get(), values.get() + 1}, tile);
  EXPECT_EQ(from_gpu(*gpu(), values.get(), 2), std::vector<float>(2));
}

TEST_P(GpuScans, MaxPoolingKeepsNaN) {
  GpuDevice& own = device(Path::layered);
  for (int place = 0; place < 3; ++place) {
    Problem problem({1, 1, 3, 1}, "maxpool:3,1:tanh", {Head{}}, 1);
    problem.rows[0].inputs[place] = NAN;
    EXPECT_TRUE(std::isnan(own.evaluate(problem.arch, problem.floats(), problem.source(), {})[0]));
  }
}

TEST_P(GpuScans, ANetOnImagesTrainsAsOnTheCpu) {
  const Problem problem({1, 8, 8, 2}, "conv:9:3:tanh:padding=1,maxpool:2,dropout:0.3,conv:4:3:tanh",
                        {Head{}}, 170);
  EXPECT_TRUE(
      trains_as_the_cpu(device(Path::fused), problem,
                        {.optimizer = Optimizer::sgd, .epochs = 2, .batch = 100, .rate = 0.05F}));
}

}  // namespace
}  // namespace shoal::test
