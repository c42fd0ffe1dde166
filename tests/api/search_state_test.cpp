// What a search remembers: its episodes from step to step, and all of itself in a file.

#include <cmath>

#include "io/safetensors.h"
#include "model/file/seal.h"
#include "shoal/search.h"
#include "shoal/weights.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

using SearchState = Jobs;

template <class Failure = UsageError>
auto fails_with(const char* words) {
  return testing::ThrowsMessage<Failure>(HasSubstr(words));
}

std::vector<float> normal_floats(Index count, std::uint64_t seed) {
  RandomStream random(seed, Draw::bench);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.normal());
  return values;
}

std::vector<float> one_step(Search& search, Index episodes, std::uint64_t seed) {
  std::vector<float> outputs(search.ask() * episodes * search.outputs());
  search.step(normal_floats(search.ask() * episodes * search.inputs(), seed), outputs);
  return outputs;
}

/// One more step of two episodes, which then decides the losses.
void end_with_step(Search& search) {
  const std::vector<float> outputs = one_step(search, 2, 7);
  std::vector<double> losses(search.ask());
  for (std::size_t i = 0; i < losses.size(); ++i)
    losses[i] = std::abs(outputs[2 * i] - 1) + std::abs(outputs[2 * i + 1]);
  search.tell(losses);
}

std::vector<float> weights_now(Search& search) {
  return {search.weights().begin(), search.weights().end()};
}

TEST_F(SearchState, StepsGiveWhatTheWholeSeriesGives) {
  constexpr Index kSteps = 9;
  for (const char* net : {"lstm:5", "gru:17,rnn:3:relu", "mingru:4,latch:3,6:gelu", "4:tanh",
                          "7:elu,conv:4:3:dilation=2,layernorm:tanh,rnn:4,conv:2:2"}) {
    for (const Index episodes : {1, 70}) {
      Search search(3, 2, {{"net", net}, {"population", "3"}});
      const Index nets = search.ask();
      std::vector<std::vector<float>> inputs;
      std::vector<std::vector<float>> outputs;
      for (Index step = 0; step < kSteps; ++step) {
        inputs.push_back(normal_floats(nets * episodes * 3, step));
        outputs.push_back(one_step(search, episodes, step));
      }
      for (const Index episode : {Index{0}, episodes - 1}) {
        const auto series_of = [&](const std::vector<std::vector<float>>& all, Index width) {
          std::vector<float> series(nets * kSteps * width);
          for (Index i = 0; i < std::ssize(series); ++i) {
            const Index own = i / width / kSteps * episodes + episode;
            series[i] = all[i / width % kSteps][own * width + i % width];
          }
          return series;
        };
        std::vector<float> whole(nets * kSteps * 2);
        search.forward_each(series_of(inputs, 3), whole);
        EXPECT_THAT(series_of(outputs, 2), testing::Pointwise(testing::FloatNear(1e-5), whole))
            << net;
      }
    }
  }
}

TEST_F(SearchState, StepsAreTheSameOnAnyThreads) {
  const auto third_step = [](int threads) {
    Search search(3, 2, Options{{"net", "lstm:24"}}.set("threads", threads));
    for (const int seed : {1, 2}) one_step(search, 100, seed);
    return one_step(search, 100, 3);
  };
  EXPECT_EQ(third_step(1), third_step(3));
}

TEST_F(SearchState, ResetForgetsAllEpisodesOrThoseThatEnded) {
  Search search(1, 1, {{"net", "conv:2:3,lstm:3"}, {"population", "3"}});
  const std::vector<float> first = one_step(search, 70, 1);
  std::vector<float> expected = one_step(search, 70, 1);
  EXPECT_NE(expected, first);
  EXPECT_THAT([&] { one_step(search, 2, 1); }, fails_with("70 episodes under way"));
  EXPECT_THAT([&] { search.reset(std::vector<std::uint8_t>(3)); }, fails_with("x 70 episodes"));
  search.reset();
  EXPECT_EQ(one_step(search, 70, 1), first);
  std::vector<std::uint8_t> ended(first.size());
  for (const int i : {0, 69, 70, 209}) {
    ended[i] = 1;
    expected[i] = first[i];
  }
  search.reset(ended);
  EXPECT_EQ(one_step(search, 70, 1), expected);

  search.tell(std::vector{1.0, 2.0, 3.0});
  EXPECT_THAT([&] { search.step({}, {}); }, fails_with("call ask() first"));
  const std::vector<float> fresh = one_step(search, 2, 1);
  search.reset();
  EXPECT_EQ(one_step(search, 2, 1), fresh);
}

TEST_F(SearchState, EveryMethodGoesOnExactlyFromAnyPoint) {
  for (const char* optimizer : {"pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"}) {
    for (const auto losses : {Search::Losses::steady, Search::Losses::drifting}) {
      const Options options{
          {"net", "gru:2"}, {"optimizer", optimizer}, {"population", "9"}, {"seed", "5"}};
      Search whole(1, 1, options, losses);
      Search broken(1, 1, options, losses);
      for (int round = 0; round < 12; ++round) {
        if (round % 3 == 0) broken = Search::from_bytes(broken.bytes(), {{"threads", "1"}});
        ASSERT_EQ(one_step(broken, 2, round), one_step(whole, 2, round)) << optimizer;
        if (round % 2 == 0) broken = Search::from_bytes(broken.bytes());
        end_with_step(whole);
        end_with_step(broken);
      }
      EXPECT_EQ(broken.bytes(), whole.bytes()) << optimizer;
      EXPECT_EQ(Search::from_bytes(broken.bytes()).best_model().bytes(),
                whole.best_model().bytes());
    }
  }
}

TEST_F(SearchState, AFileNeedsNotTheModelThatItStartedFrom) {
  for (const char* name : {"m.shoal", "m.eg"}) {
    const std::vector<float> start = normal_floats(7, 1);
    model_from_weights({.shape = {1}, .net = "2:tanh"}, start).save(folder.path(name));
    Search search(1, 1, {{"init", folder.path(name)}});
    EXPECT_TRUE(std::ranges::equal(search.weights().first(7), start));
    end_with_step(search);
    search.save(folder.path("s"));
    std::filesystem::remove(folder.path(name));
    Search loaded = Search::load(folder.path("s"));
    EXPECT_EQ(weights_now(loaded), weights_now(search));
    EXPECT_EQ(loaded.best_model().bytes(), search.best_model().bytes());
  }
}

TEST_F(SearchState, AFileOfTheFirstFormatGoesOn) {
  Search search = Search::load(SHOAL_SOURCE_DIR "/tests/fixtures/search1/cmaes.search");
  EXPECT_EQ(search.generations(), 3);
  EXPECT_EQ(search.candidates(), 5);
  std::vector<float> outputs(5 * 2);
  search.step(std::vector(5 * 2, 1.0F), outputs);
  EXPECT_NEAR(outputs.back(), -0.2352923, 1e-5);
}

TEST_F(SearchState, RefusesOtherFilesAndOptions) {
  Search search(1, 1);
  end_with_step(search);
  const std::string bytes = search.bytes();
  const auto loading = [](const std::string& all) {
    return [=] { return Search::from_bytes(all); };
  };
  EXPECT_THAT(loading(bytes.substr(0, bytes.size() - 1)), fails_with<Error>("as a search"));
  std::string altered = bytes;
  altered.back() ^= 1;
  EXPECT_THAT(loading(altered), fails_with<Error>("damaged"));
  EXPECT_THAT(loading(search.best_model().bytes()), fails_with<Error>("it is a model"));
  EXPECT_THAT([&] { return Model::from_bytes(bytes); }, fails_with<Error>("it is a saved search"));
  TensorFile newer = TensorFile::parse(bytes);
  seal(newer, kSearchFile, 2);
  EXPECT_THAT(loading(newer.bytes()), fails_with<Error>("use a newer shoal"));
  EXPECT_THAT([&] { return Search::from_bytes(bytes, {{"lr", "1"}}); }, fails_with("no --lr"));
}

TEST_F(SearchState, WrongValuesUnderARightChecksumAreRefusedOrHarmless) {
  RandomStream random(1, Draw::bench);
  Index refused = 0;
  for (const char* optimizer : {"pso", "ga", "cmaes", "nelder-mead"}) {
    Search search(1, 1, {{"net", "rnn:1"}, {"optimizer", optimizer}, {"population", "3"}});
    end_with_step(search);
    one_step(search, 2, 1);
    const TensorFile sound = TensorFile::parse(search.bytes());
    for (const auto& [name, tensor] : sound.tensors) {
      if (tensor.dtype != "I64" && name != "method") continue;
      for (Index place = std::ssize(tensor.bytes) - 8; place >= 0; place -= 4) {
        TensorFile file = sound;
        const Index wrong = random.normal() > 0 ? -1 : 1000;
        std::memcpy(&file.tensors[name].bytes[place], &wrong, sizeof wrong);
        seal(file, kSearchFile, 1);
        try {
          Search loaded = Search::from_bytes(file.bytes(), {{"threads", "1"}});
          for (int round = 0; round < 2; ++round) end_with_step(loaded);
        } catch (const Error&) {
          ++refused;
        }
      }
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace shoal::test
