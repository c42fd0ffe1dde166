#include <gmock/gmock.h>

#include "nn/initial_weights.h"
#include "nn/net_spec.h"
#include "nn/optimizer_config.h"
#include "nn/outcome.h"
#include "nn/train_state.h"

namespace shoal::test {
namespace {

TEST(NetSpec, ReadsAndWritesLayers) {
  const Architecture arch = Architecture::make(24, parse_net("32:tanh, 32"), {Head{}});
  EXPECT_EQ(format_net(arch), "32:tanh,32:relu");
  EXPECT_EQ(format_shape(arch), "24-32-32-1");
  EXPECT_EQ(arch.weights(), 1889);
  EXPECT_EQ(arch.training_work(), 2 * 24 * 32 + 3 * 32 * 32 + 3 * 32);
  EXPECT_TRUE(parse_net("none").empty());
}

TEST(NetSpec, RefusesWhatItCannotRead) {
  for (const char* text :
       {"", "0", "-3", "8,", "8x", "8:", "8:tan", "8:relu:relu", "1.5", "99999999999", "none,8"}) {
    EXPECT_THROW(parse_net(text), UsageError) << text;
  }
  EXPECT_THROW(Architecture::make(1, parse_net("2000000000,2000000000"), {Head{}}), Error);
}

constexpr Volume kDigit{1, 28, 28, 2};

TEST(NetSpec, CountsTheWeightsAndWorkOfConvolution) {
  const Architecture arch = Architecture::make(
      kDigit, parse_net("conv:8:3:padding=same,maxpool:2,conv:16:3x3:relu:padding=1,maxpool:2"),
      {Head{Loss::cross_entropy, 10}});
  EXPECT_EQ(format_shape(arch), "1x28x28-8x28x28-8x14x14-16x14x14-16x7x7-10");
  EXPECT_EQ(arch.weights(), 9098);
  EXPECT_EQ(arch.training_work(), 2 * 8 * 784 * 9 + 3 * 16 * 196 * 72 + 3 * 7840);
  EXPECT_FALSE(arch.is_dense());
}

TEST(NetSpec, WritesEveryLayerSoThatItReadsTheSame) {
  for (const auto& [volume, text] :
       {std::pair{kDigit,
                  "dropout:0.1,conv:3:2x5:gelu:stride=2x1:padding=0x3:dilation=2,layernorm:tanh,"
                  "conv:4:4x3:padding=same,maxpool:3:stride=1:padding=1,avgpool:all,5"},
        {{3, 1, 40, 1, true},
         "conv:2:4:padding=same:dilation=3:tanh,avgpool:2:stride=3,maxpool:all"}}) {
    const Architecture arch = Architecture::make(volume, parse_net(text), {Head{}});
    EXPECT_TRUE(Architecture::make(volume, parse_net(format_net(arch)), {Head{}}) == arch)
        << format_net(arch);
  }
}

TEST(NetSpec, RefusesWindowsThatMakeNoSense) {
  for (const char* text : {"conv",
                           "conv:8",
                           "conv:0:3",
                           "conv:8:0",
                           "conv:8:3x",
                           "conv:8:3x3x3",
                           "conv:8:3:stride=0",
                           "conv:8:3:pad=1",
                           "conv:8:3:stride=1:stride=2",
                           "conv:8:all",
                           "conv:8:3:padding=-1",
                           "maxpool",
                           "maxpool:2:relu",
                           "maxpool:2:padding=2",
                           "avgpool:2:dilation=2",
                           "avgpool:all:stride=2",
                           "dropout",
                           "dropout:1",
                           "dropout:nan",
                           "layernorm:8"})
    EXPECT_THROW(parse_net(text), UsageError) << text;
  const auto refusal = [](Volume volume, const char* text, const char* words) {
    EXPECT_THAT([&] { Architecture::make(volume, parse_net(text), {Head{}}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  };
  refusal({784}, "conv:8:3", "--shape");
  refusal(kDigit, "8,maxpool:2", "before the dense layers");
  refusal({1, 1, 30, 1}, "conv:8:3x3", "sequence");
  refusal(kDigit, "maxpool:8,conv:8:3:dilation=2", "spans 5x5, but its input is only 3x3");
  refusal(kDigit, "conv:2000000000:1:padding=16000000", "too large");
}

TEST(NetSpec, CountsAndWritesRecurrentLayers) {
  const Architecture series =
      Architecture::make(Volume{100}, parse_net("lstm:32"), {Head{}}, Reach::series);
  EXPECT_EQ(format_shape(series), "100-32-1");
  EXPECT_EQ(series.weights(), 17'152 + 33);
  EXPECT_EQ(series.training_work(), 2 * 128 * 100 + 3 * 128 * 32 + 3 * 32);
  for (const auto& [volume, text, reach] :
       {std::tuple{Volume{3, 1, 9, 1}, "4,birnn:2:relu,maxpool:2,bilatch:3,5", Reach::row},
        {{3}, "4,conv:2:3:dilation=2,rnn:2:tanh,conv:2:1,mingru:3,conv:2:2", Reach::series},
        {{3}, "conv:2:4:padding=same,layernorm,bigru:2,conv:2:3,bimingru:3", Reach::sequence}}) {
    const Architecture arch = Architecture::make(volume, parse_net(text), {Head{}}, reach);
    EXPECT_TRUE(Architecture::make(volume, parse_net(format_net(arch)), {Head{}}, reach) == arch)
        << format_net(arch);
  }
}

TEST(NetSpec, RefusesRecurrentNetsThatMakeNoSense) {
  for (const char* text : {"lstm", "lstm:0", "lstm:8:relu", "rnn:8:elu", "bibilstm:8", "biconv:8:3",
                           "recurrent:8", "gru:8:3"})
    EXPECT_THROW(parse_net(text), UsageError) << text;
  const auto refusal = [](Volume volume, Reach reach, const char* text, const char* words) {
    EXPECT_THAT([&] { Architecture::make(volume, parse_net(text), {Head{}}, reach); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  };
  refusal({5}, Reach::row, "lstm:8", "--time");
  refusal(kDigit, Reach::row, "gru:8", "an image");
  refusal({5}, Reach::series, "gru:8,bilstm:8", "bilstm in --net would see the future");
  refusal({5}, Reach::series, "conv:4:3:padding=same,gru:8", "would see the future");
  refusal({5}, Reach::series, "8", "needs a recurrent layer");
  refusal({5}, Reach::sequence, "gru:8,maxpool:2,gru:8", "merge steps");
  refusal({5}, Reach::sequence, "conv:4:3:padding=2,gru:8", "length");
  refusal({5}, Reach::sequence, "gru:8,conv:4:3", "after any convolutions");
  refusal({5}, Reach::series, "lstm:2000000000", "too large");
}

TEST(InitialWeights, AreZeroOnADeadChannelAndOneForGains) {
  const Architecture arch =
      Architecture::make({2, 1, 3, 1, true}, parse_net("conv:1:2,layernorm"), {Head{}});
  const auto weights = initial_weights(arch, 0, {false, false, true, false, false, false});
  using testing::Ne;
  EXPECT_THAT(weights,
              testing::ElementsAre(Ne(0), Ne(0), 0, 0, Ne(0), 1, 1, 0, 0, Ne(0), Ne(0), Ne(0)));
}

TEST(Schedule, WarmsUpAndThenFalls) {
  OptimizerConfig optim{.rate = 1, .warmup = 0.125F};
  EXPECT_DOUBLE_EQ(optim.rate_at(0, 80), 0.1);
  EXPECT_DOUBLE_EQ(optim.rate_at(9, 80), 1);
  EXPECT_DOUBLE_EQ(optim.rate_at(45, 80), 0.5);
  EXPECT_NEAR(optim.rate_at(79, 80), 1.0 / 70, 1e-12);
  EXPECT_DOUBLE_EQ(optim.rate_at(0, 1), 1);
  optim.schedule = Schedule::cosine;
  EXPECT_NEAR(optim.rate_at(24, 80), 0.9045085, 1e-7);
  optim.schedule = Schedule::constant;
  EXPECT_DOUBLE_EQ(optim.rate_at(79, 80), 1);
}

TEST(Curve, StaysSmallAndKeepsEachPointAtItsEpoch) {
  Curve curve;
  for (int epoch = 1; epoch <= 1000; ++epoch) curve.add(epoch, epoch, -epoch);
  EXPECT_EQ(curve.points(), 31);
  for (Index i = 0; i < curve.points(); ++i) {
    EXPECT_EQ(curve.losses[2 * i], (i + 1) * curve.stride);
    EXPECT_EQ(curve.losses[2 * i + 1], -(i + 1) * curve.stride);
  }
}

}  // namespace
}  // namespace shoal::test
