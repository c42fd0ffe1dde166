#include "shoal/search.h"

#include <cfenv>
#include <cmath>
#include <future>

#include "base/sanitizers.h"
#include "support/child.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

using Searching = Jobs;

const std::vector<float> kCorners{0, 0, 0, 1, 1, 0, 1, 1};
constexpr const char* kCornersCsv = "a,b\n0,0\n0,1\n1,0\n1,1\n";

template <class Numbers>
double xor_error(const Numbers& y) {
  return std::pow(y[0], 2) + std::pow(y[1] - 1.0, 2) + std::pow(y[2] - 1.0, 2) + std::pow(y[3], 2);
}
const Search::LossFunction kXorError = xor_error<std::span<const float>>;

template <class Failure = UsageError>
auto is_refused(const char* words) {
  return testing::ThrowsMessage<Failure>(HasSubstr(words));
}

TEST_F(Searching, EveryMethodLearnsXorAndItsModelEarnsItsLoss) {
  for (const char* optimizer : {"pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"}) {
    Search search(2, 1, {{"net", "4:tanh"}, {"optimizer", optimizer}});
    double least = HUGE_VAL;
    const auto watched = [&](std::span<const float> outputs) {
      least = std::min(least, xor_error(outputs));
      return xor_error(outputs);
    };
    while (search.best_loss() > 0.01 && search.generations() < 500)
      ASSERT_EQ(search.minimize(kCorners, watched, 1), least) << optimizer;
    EXPECT_LE(least, 0.01) << optimizer;
    for (const char* name : {"m.shoal", "m.eg"}) {
      search.best_model().save(folder.path(name));
      EXPECT_NEAR(xor_error(values_on(Model::load(folder.path(name)), kCornersCsv)), least, 1e-6);
    }
  }
}

TEST_F(Searching, MinimizeStopsAtItsTargetOrAfterSoManyMoreGenerations) {
  Search search(2, 1);
  search.minimize(kCorners, kXorError, 2);
  search.minimize(kCorners, kXorError, 3);
  EXPECT_EQ(search.generations(), 5);
  EXPECT_THAT(search.minimize(kCorners, kXorError, 1000, 0.1),
              AllOf(testing::Le(0.1), testing::Gt(1e-4)));
  EXPECT_LT(search.generations(), 200);
}

TEST_F(Searching, OutputsAreCandidatesByRowsByOutputs) {
  Search search(2, 3, {{"population", "5"}, {"optimizer", "ga"}});
  ASSERT_EQ(search.ask(), 5);
  for (const int rows : {300, 1, 4}) {
    RandomStream random(1, Draw::bench);
    std::vector<float> inputs(5 * rows * 2);
    for (float& value : inputs) value = static_cast<float>(random.normal());
    std::vector<float> each(5 * rows * 3);
    std::vector<float> shared(each.size());
    search.forward_each(inputs, each);
    for (int candidate = 0; candidate < 5; ++candidate) {
      search.forward(std::span(inputs).subspan(candidate * rows * 2, rows * 2), shared);
      EXPECT_TRUE(std::ranges::equal(std::span(each).subspan(candidate * rows * 3, rows * 3),
                                     std::span(shared).subspan(candidate * rows * 3, rows * 3)));
    }
  }
  std::vector<float> outputs(5 * 4 * 3);
  search.forward(kCorners, outputs);
  search.forward({}, {});
  search.tell(std::vector<double>{9, 9, 9, 1, 9});
  const Table table = predict_on(search.best_model(), kCornersCsv).table;
  for (int i = 0; i < 4 * 3; ++i)
    EXPECT_NEAR(table.numbers(table.names()[i % 3])[i / 3], outputs[3 * 4 * 3 + i], 1e-6);
}

TEST_F(Searching, DriftingLossesAreNotComparedAcrossGenerations) {
  Search search(2, 1, {{"optimizer", "pso"}}, Search::Losses::drifting);
  search.minimize(
      kCorners, [](auto outputs) { return xor_error(outputs) - 100; }, 1);
  const double loss = search.minimize(kCorners, kXorError, 300, 0.01);
  EXPECT_LE(loss, 0.01);
  EXPECT_NEAR(xor_error(values_on(search.best_model(), kCornersCsv)), loss, 1e-6);
  EXPECT_EQ(search.minimize(
                kCorners, [](auto) { return std::nan(""); }, 1),
            loss);
}

TEST_F(Searching, SaysSoIfNoCandidateWasValidAndCanGoOn) {
  Search search(2, 1);
  EXPECT_THAT([&] { return search.best_model(); }, is_refused("scored yet"));
  EXPECT_THAT(
      [&] {
        search.minimize(
            kCorners, [](auto) { return -HUGE_VAL; }, 3);
      },
      is_refused<Error>("no candidate has had a finite loss"));
  EXPECT_THAT([&] { return search.best_model(); }, is_refused<Error>("finite loss"));
  EXPECT_EQ(search.best_loss(), HUGE_VAL);
  EXPECT_LE(search.minimize(kCorners, kXorError, 500, 0.01), 0.01);
}

TEST_F(Searching, MisuseAndExceptionsChangeNothing) {
  const Options options{{"population", "5"}};
  Search search(2, 1, options);
  std::vector<float> outputs(5);
  EXPECT_THAT([&] { search.tell({}); }, is_refused("call ask() first"));
  EXPECT_THAT([&] { search.forward(kCorners, outputs); }, is_refused("call ask() first"));
  EXPECT_EQ(search.ask(), search.ask());
  EXPECT_THAT([&] { search.tell(std::vector(4, 0.0)); }, is_refused("each of 5 candidates, not 4"));
  EXPECT_THAT([&] { search.forward(kCorners, outputs); }, is_refused("room for 20 values, not 5"));
  EXPECT_THAT([&] { search.forward_each(kCorners, outputs); },
              is_refused("5 candidates x rows x 2 inputs"));
  EXPECT_THAT([&] { search.minimize(outputs, kXorError, 1); }, is_refused("rows x 2 inputs"));
  EXPECT_THROW(search.minimize(kCorners, {}, 1), UsageError);
  EXPECT_THROW(search.minimize(
                   kCorners, [](auto) -> double { throw std::range_error("mine"); }, 1),
               std::range_error);
  Search moved = std::move(search);
  EXPECT_EQ(moved.minimize(kCorners, kXorError, 9),
            Search(2, 1, options).minimize(kCorners, kXorError, 9));
}

TEST_F(Searching, RefusesOptionsThatMakeNoSearch) {
  EXPECT_THAT([] { Search(2, 1, {{"optimizer", "adam"}}); }, is_refused("use one of pso, ga"));
  EXPECT_THAT([] { Search(2, 1, {{"set", "c1=1"}}); }, is_refused("no effect"));
  EXPECT_THAT([] { Search(2, 1, {{"max-time", "1"}}); }, is_refused("takes no --max-time"));
  EXPECT_THAT([] { Search(0, 1); }, is_refused("not 0 and 1"));
  EXPECT_THAT([] { Search(1000, 1000, {{"population", "10000000"}}); }, is_refused<Error>("GB"));
  EXPECT_EQ(Search(2, 1, {{"population", "7"}}).ask(), 7);
}

TEST_F(Searching, ContinuesFromASavedModel) {
  Search first(2, 1, {{"net", "3:tanh"}});
  const double loss = first.minimize(kCorners, kXorError, 500, 0.1);
  for (const char* name : {"m.shoal", "m.eg"}) {
    first.best_model().save(folder.path(name));
    const Options options{{"init", folder.path(name)}};
    Search next(2, 1, options);
    EXPECT_LE(next.minimize(kCorners, kXorError, 1), loss + 1e-6);
    EXPECT_LT(next.minimize(kCorners, kXorError, 100), loss / 2);
    EXPECT_NEAR(xor_error(values_on(next.best_model(), kCornersCsv)), next.best_loss(), 1e-6);
    EXPECT_THAT([&] { Search(3, 1, options); }, is_refused<Error>("has 2 inputs and 1 output"));
    EXPECT_THAT([&] { Search(2, 1, Options(options).set("net", "9")); },
                is_refused("--net differs"));
  }
  train_on(kFleetHeader + fleet_rows("a", 50), {}).model.save(folder.path("named.shoal"));
  EXPECT_THAT(
      [&] {
        Search(2, 1, {{"init", folder.path("named.shoal")}});
      },
      is_refused<Error>("named columns"));
}

/// Large enough to use its threads.
Search wide_search(int threads) {
  return {2, 1, Options{{"population", "301"}}.set("threads", threads)};
}

TEST_F(Searching, GivesTheSameOnAnyThreadsAndFromAnyThread) {
  const double expected = wide_search(1).minimize(kCorners, kXorError, 4);
  Search search = wide_search(3);
  search.minimize(kCorners, kXorError, 2);
  const auto finish = [](Search own) { return own.minimize(kCorners, kXorError, 2); };
  EXPECT_EQ(std::async(std::launch::async, finish, std::move(search)).get(), expected);
}

#ifdef __linux__
TEST_F(Searching, LeavesTheFloatingPointModeToTheCallerAndItsFunction) {
  int foreign = 0;
  const auto exact = [&](std::span<const float> outputs) {
    const volatile float tiny = 1e-38F;
    foreign += std::fegetround() != FE_UPWARD || tiny / 16 == 0 ? 1 : 0;
    return outputs[0] > 0 ? std::nan("") : outputs[0];
  };
  const double expected = wide_search(3).minimize(kCorners, exact, 3);
  foreign = 0;
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  Search search = wide_search(3);
  const double loss = search.minimize(kCorners, exact, 3);
  exact(kCorners);
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(foreign, 0);
  EXPECT_EQ(loss, expected);
}

TEST_F(Searching, GoesOnOrEndsInAForkedChild) {
#ifdef SHOAL_TSAN
  GTEST_SKIP() << "ThreadSanitizer cannot follow threads that start after such a fork";
#endif
  const double expected = wide_search(1).minimize(kCorners, kXorError, 4);
  for (const bool goes_on : {true, false}) {
    std::optional<Search> search = wide_search(3);
    search->minimize(kCorners, kXorError, 2);
    const pid_t child = fork_child();
    if (child == 0) {
      const bool same = !goes_on || search->minimize(kCorners, kXorError, 2) == expected;
      search.reset();
      _exit(same ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(search->minimize(kCorners, kXorError, 2), expected);
  }
}
#endif

}  // namespace
}  // namespace shoal::test
