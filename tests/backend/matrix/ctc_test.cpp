#include "shoal/ctc.h"

#include <cfenv>
#include <cmath>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/child.h"
#include "support/files.h"
#include "support/gpus.h"
#include "support/property.h"
#include "support/reference_ctc.h"

namespace shoal::test {
namespace {

using Fault = CtcProblem::Kind;
using Targets = std::vector<CtcTarget>;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

/// Sequences side by side, with NaN as their padding.
struct CtcTask {
  explicit CtcTask(const std::vector<CtcCase>& cases)
      : options{cases[0].blank,
                cases[0].from_logits ? CtcScores::logits : CtcScores::log_probabilities, true},
        scores(cases[0].classes, std::ssize(cases),
               std::ranges::max(cases, {}, &CtcCase::steps).steps(), fill::value(NAN)) {
    for (const CtcCase& own : cases) {
      for (Index i = 0; i < std::ssize(own.scores); ++i)
        scores(i % own.classes, std::ssize(targets), i / own.classes) = own.scores[i];
      targets.push_back({own.labels, own.steps()});
    }
  }

  struct Answer : CtcLosses {
    cube gradient;
  };

  template <class T>
  [[nodiscard]] Cube<T> on(const std::string& device) const {
    Cube<T> own(scores.n_rows, scores.n_cols, scores.n_slices);
    std::ranges::copy(scores, own.begin());
    return own.to(device);
  }

  template <class T>
  [[nodiscard]] Answer run_as(const std::string& device) const {
    Cube<T> gradient(scores.n_rows, scores.n_cols, scores.n_slices, fill::value(7), device);
    Answer answer{ctc_loss(on<T>(device), targets, gradient, options), scores};
    std::ranges::copy(gradient.to("cpu"), answer.gradient.begin());
    return answer;
  }

  CtcOptions options;
  cube scores;
  Targets targets;
};

CtcCase plain_case(Index steps, Index labels, std::uint64_t seed) {
  return CtcCase::random(steps, labels, 6, CtcCase::Look::plain, seed);
}

/// A device, and whether in double.
class CtcLoss : public testing::TestWithParam<std::tuple<std::string, bool>> {
 protected:
  void SetUp() override {
    if (error_of([&] { cube(1, 1, 1, fill::none, device).reset(); }).find("no double") !=
            std::string::npos &&
        is_double)
      GTEST_SKIP() << device << " has no double precision";
  }
  [[nodiscard]] CtcTask::Answer run(const CtcTask& task) const {
    return is_double ? task.run_as<double>(device) : task.run_as<float>(device);
  }

  const std::string device = std::get<0>(GetParam());
  const bool is_double = std::get<1>(GetParam());
  const double tolerance = is_double ? 1e-11 : 1e-5;
};

TEST_P(CtcLoss, IsTheSumOverEveryPath) {
  for_all([&] {
    const auto up_to = [](Index most) {
      return *rc::gen::resize(100, rc::gen::inRange<Index>(0, most + 1));
    };
    const auto blank = static_cast<Label>(up_to(2));
    const bool from_logits = up_to(1) == 1;
    std::vector<CtcCase> cases(1 + up_to(3));
    for (CtcCase& own : cases) {
      own = CtcCase::random(up_to(6), up_to(3), 3, static_cast<CtcCase::Look>(up_to(3)), up_to(999),
                            blank);
      own.from_logits = from_logits;
      if (own.steps() > 2) own.scores[up_to(8)] = -HUGE_VAL;
    }
    const CtcTask task(cases);
    const CtcTask::Answer found = run(task);
    const CtcLosses alone = is_double
                                ? ctc_loss(task.on<double>(device), task.targets, task.options)
                                : ctc_loss(task.on<float>(device), task.targets, task.options);
    for (Index item = 0; item < std::ssize(cases); ++item) {
      const double loss = cases[item].brute_force();
      for (const double own : {found.items[item], alone.items[item]})
        RC_ASSERT((std::isinf(loss) ? own == loss
                                    : std::abs(own - loss) <= tolerance * (1 + std::abs(loss))));
      std::vector<double> gradient = cases[item].answer().gradient;
      gradient.resize(3 * task.scores.n_slices);
      for (Index i = 0; i < std::ssize(gradient); ++i)
        RC_ASSERT(std::abs(found.gradient(i % 3, item, i / 3) - gradient[i]) <= 3 * tolerance);
    }
  });
}

TEST_P(CtcLoss, FiniteDifferencesAgreeForLogitsAndForLogProbabilities) {
  for (const CtcCase& own : {plain_case(8, 3, 1), plain_case(8, 3, 1).normalised()}) {
    // Item 2 i + 1 has score i raised, and the next has it lowered.
    const double nudge = is_double ? 0x1p-17 : 0x1p-6;
    std::vector<CtcCase> cases(1 + 2 * own.scores.size(), own);
    for (std::size_t i = 1; i < cases.size(); ++i)
      cases[i].scores[(i - 1) / 2] += i % 2 == 1 ? nudge : -nudge;
    const CtcTask::Answer found = run(CtcTask(cases));
    for (Index i = 0; i < std::ssize(own.scores); ++i) {
      EXPECT_NEAR(found.gradient(i % 6, 0, i / 6),
                  (found.items[2 * i + 1] - found.items[2 * i + 2]) / (2 * nudge),
                  is_double ? 1e-8 : 3e-4);
    }
  }
}

/// As in make_torch_ctc.py.
Index torch_noise(Index place, Index stream) {
  const std::uint32_t x = static_cast<std::uint32_t>(place * 64 + stream) * 2654435761U;
  return (x ^ x >> 15) * 2246822519U >> 20;
}

CtcCase torch_case(const nlohmann::json& known, Index item) {
  CtcCase own{known["classes"], known["blank"], known["logits"], {}, {}};
  const Index steps = known["steps"][item];
  const Index length = known["labels"][item];
  const Index stride = std::ssize(known["steps"]) * own.classes;
  const double on_path = known["on_path"];
  const double on_blank = known["on_blank"];
  for (Index i = 0; i < length; ++i)
    own.labels.push_back(static_cast<Label>(
        (own.blank + 1 + torch_noise(i, 2 + item) % (own.classes - 1)) % own.classes));
  own.scores.resize(steps * own.classes);
  for (Index step = 0; step < steps; ++step) {
    const auto row = std::span(own.scores).subspan(step * own.classes, own.classes);
    for (Index place = step * stride + item * own.classes; double& score : row)
      score = static_cast<double>(torch_noise(place++, 0)) / 1024;
    row[own.blank] += on_blank;
    if (length > 0) row[own.labels[step * length / steps]] += on_path;
    const double top = own.from_logits ? 0 : std::ranges::max(row);
    for (double& score : row) score -= top;
  }
  return own;
}

TEST_P(CtcLoss, MatchesPyTorchOnLongTargetsLongInputsAndSharpOutputs) {
  const auto all = nlohmann::json::parse(read_file(source_file("tests/fixtures/torch_ctc.json")));
  ASSERT_EQ(all.size(), 8);
  for (const auto& known : all) {
    SCOPED_TRACE(known["name"].dump());
    std::vector<CtcCase> cases(known["steps"].size());
    for (Index item = 0; CtcCase & own : cases) own = torch_case(known, item++);
    const CtcTask::Answer found = run(CtcTask(cases));
    for (Index item = 0; item < std::ssize(cases); ++item) {
      const double loss = known["losses"][item];
      EXPECT_NEAR(found.items[item], loss, tolerance * (1 + std::abs(loss)));
      const Index steps = cases[item].steps();
      const Index classes = cases[item].classes;
      std::array<double, 8> sums{};
      for (Index i = 0; i < steps * classes; ++i) {
        const Index place = (i / classes * std::ssize(cases) + item) * classes + i % classes;
        sums[i / classes * 8 / steps] +=
            found.gradient[place] * (torch_noise(place, 1) % 2 == 1 ? 1 : -1);
      }
      // Errors add up as a random walk. PyTorch's own are those of logarithms as large as the loss.
      const double slack = (is_double ? 1e-9 : 1e-4) * std::sqrt(steps);
      EXPECT_THAT(sums, testing::Pointwise(testing::DoubleNear(slack),
                                           known["sums"][item].get<std::vector<double>>()));
    }
  }
}

TEST_P(CtcLoss, AnEmptyTargetIsThePathOfBlanks) {
  const CtcTask::Answer found =
      run(CtcTask({{2, 1, false, {-1, -2, -3, -4}, {}}, {2, 1, false, {}, {}}}));
  EXPECT_THAT(found.items, ElementsAre(testing::DoubleNear(6, tolerance), 0));
  EXPECT_THAT(std::vector(found.gradient.begin(), found.gradient.end()),
              testing::Pointwise(testing::DoubleNear(tolerance), {0, -1, 0, 0, 0, -1, 0, 0}));
}

/// All items but the first and last have a problem.
CtcTask troubled_task() {
  CtcTask task(std::vector(12, plain_case(4, 2, 3)));
  task.targets[1] = {{1, 1, 2}, 3};
  task.targets[2].labels = {1, 6};
  task.targets[3].labels = {-1};
  task.targets[4].labels = {2, 0};
  task.targets[5].steps = 5;
  task.targets[6].steps = -1;
  task.scores(0, 7, 1) = NAN;
  task.scores(5, 8, 3) = HUGE_VAL;
  for (Index label = 0; label < 6; ++label) task.scores(label, 9, 2) = -HUGE_VAL;
  task.targets[10].labels = {3};
  for (Index step = 0; step < 4; ++step) task.scores(3, 10, step) = -HUGE_VAL;
  return task;
}

void expect_troubles(const std::vector<CtcProblem>& problems) {
  const auto is = [](Index item, Fault kind, const char* text) -> testing::Matcher<CtcProblem> {
    return FieldsAre(item, kind, testing::StartsWith(fmt::format("item {}: {}", item, text)));
  };
  EXPECT_THAT(problems,
              testing::ElementsAreArray(
                  {is(1, Fault::impossible,
                      "its labels need 4 steps with a blank between repeats, but it has 3"),
                   is(2, Fault::bad_label, "labels[1] is 6, but the classes are 0 to 5"),
                   is(3, Fault::bad_label, "labels[0] is -1"),
                   is(4, Fault::bad_label, "labels[1] is 0, which is the blank"),
                   is(5, Fault::bad_length, "its length is 5, but the scores allow 0 to 4 steps"),
                   is(6, Fault::bad_length, "its length is -1"),
                   is(7, Fault::bad_scores, "its logits hold NaN"),
                   is(8, Fault::bad_scores, "its logits hold NaN or plus infinity"),
                   is(9, Fault::bad_scores, "its logits"),
                   is(10, Fault::impossible, "its scores rule out every path")}));
}

TEST_P(CtcLoss, NamesEachItemWithAProblemAndSparesTheRest) {
  CtcTask task = troubled_task();
  const CtcTask::Answer found = run(task);
  expect_troubles(found.problems);
  const CtcTask::Answer alone = run(CtcTask({plain_case(4, 2, 3)}));
  EXPECT_EQ(found.sum, 2 * alone.sum);
  for (Index item = 0; item < 12; ++item) {
    const bool is_good = item == 0 || item == 11;
    const double lost = item == 1 || item == 10 ? HUGE_VAL : NAN;
    EXPECT_THAT(found.items[item], testing::NanSensitiveDoubleEq(is_good ? alone.sum : lost));
    for (Index i = 0; i < 24; ++i)
      ASSERT_EQ(found.gradient(i % 6, item, i / 6), is_good ? alone.gradient[i] : 0) << item;
  }
  task.options.skip_problems = false;
  EXPECT_THAT(error_of([&] { (void)run(task); }),
              testing::MatchesRegex("item 1: .*skip_problems.*"));
}

TEST_P(CtcLoss, AMaskOnANeededClassIsExactUntilItRulesTheTargetOut) {
  // Since every path takes class 2 just once, the mask adds to the loss and changes no share.
  const auto masked = [](double mask) {
    CtcCase own = plain_case(9, 3, 1);
    own.labels = {1, 2, 3};
    for (Index step = 0; step < 9; ++step) own.scores[6 * step + 2] = mask;
    return own;
  };
  const CtcCase::Answer mild = masked(-100).answer();
  for (const double mask : {-1e4, -1e6, -1e8, -1e9, -1e30, -3e38}) {
    SCOPED_TRACE(mask);
    const CtcTask task({masked(mask)});
    const CtcTask::Answer found = run(task);
    const auto aligned = is_double ? ctc_align(task.on<double>(device), task.targets, task.options)
                                   : ctc_align(task.on<float>(device), task.targets, task.options);
    if (mask <= (is_double ? -1e30 : -1e9)) {
      for (const auto& problems : {found.problems, aligned.problems})
        EXPECT_THAT(problems, ElementsAre(FieldsAre(0, Fault::impossible, testing::_)));
      EXPECT_THAT(std::vector(found.gradient.begin(), found.gradient.end()), testing::Each(0));
      continue;
    }
    EXPECT_NEAR(found.sum, mild.loss - 100 - mask, 1e-4);
    EXPECT_THAT(std::vector(found.gradient.begin(), found.gradient.end()),
                testing::Pointwise(testing::DoubleNear(1e-5), mild.gradient));
    EXPECT_EQ(aligned.items[0].spans.at(1).end, aligned.items[0].spans[1].begin + 1);
  }
}

TEST_P(CtcLoss, LogitsThatAreAllAlikeCountTheSameHoweverLarge) {
  CtcCase own = plain_case(5, 2, 1);
  std::fill_n(&own.scores[12], 6, 0);
  const double expected = own.brute_force();
  for (const double all : {-1e30, 1e30, double{std::numeric_limits<float>::lowest()}}) {
    std::fill_n(&own.scores[12], 6, all);
    EXPECT_NEAR(run(CtcTask({own})).sum, expected, 10 * tolerance) << all;
  }
}

std::vector<std::string> ctc_devices() {
  std::vector<std::string> all = gpu_ids();
  std::erase(all, "none");
  all.insert(all.begin(), "cpu");
  return all;
}

INSTANTIATE_TEST_SUITE_P(, CtcLoss,
                         testing::Combine(testing::ValuesIn(ctc_devices()), testing::Bool()),
                         [](const auto& info) {
                           return gpu_test_name({std::get<0>(info.param), 0}) +
                                  (std::get<1>(info.param) ? "_double" : "_float");
                         });

TEST(CtcCalls, DecodersReportByItemAndReadScoresFromAnyDevice) {
  const CtcTask task = troubled_task();
  const CtcPath expected =
      ctc_align(CtcTask({plain_case(4, 2, 3)}).scores, {task.targets[0]}).items[0];
  for (const std::string& device : ctc_devices()) {
    const fcube scores = task.on<float>(device);
    const auto aligned = ctc_align(scores, task.targets, task.options);
    expect_troubles(aligned.problems);
    EXPECT_EQ(aligned.items[11].labels, task.targets[11].labels);
    EXPECT_NEAR(aligned.items[11].log_probability, expected.log_probability, 1e-5);
    EXPECT_EQ(aligned.items[1].log_probability, -HUGE_VAL);

    const std::vector<Index> steps{4, 0, 4, 4, 4, 5, 4, 1, 4, 2, 4, 4};
    const auto greedy = ctc_greedy(scores, steps, task.options);
    const auto beam = ctc_beam_search(scores, steps, {.n_best = 2}, task.options);
    for (const auto& problems : {greedy.problems, beam.problems})
      EXPECT_THAT(problems, ElementsAre(FieldsAre(5, Fault::bad_length, testing::_),
                                        FieldsAre(8, Fault::bad_scores, testing::_)));
    EXPECT_TRUE(std::isnan(greedy.items[8].log_probability));
    EXPECT_TRUE(beam.items[8].empty());
    EXPECT_THAT(beam.items[1], ElementsAre(FieldsAre(testing::IsEmpty(), 0)));
    EXPECT_EQ(beam.items[11].size(), 2);
    EXPECT_THAT(error_of([&] { (void)ctc_greedy(scores); }), HasSubstr("item 7"));
  }
  const cube ruled_out(2, 1, 3, fill::value(-HUGE_VAL));
  EXPECT_THAT(error_of([&] {
                (void)ctc_beam_search(ruled_out, {}, {}, {.scores = CtcScores::log_probabilities});
              }),
              HasSubstr("rule out every path"));
}

TEST(CtcCalls, RefusesWhatNoScoresCouldMakeRight) {
  const cube scores(3, 2, 4);
  EXPECT_EQ(error_of([&] { (void)ctc_loss(scores, Targets(4)); }),
            "CTC scores of 3x2x4 are classes x batch x steps, so they need 2 targets, not 4");
  EXPECT_THROW((void)ctc_greedy(scores, {4}), UsageError);
  EXPECT_THROW((void)ctc_greedy(cube()), UsageError);
  for (const CtcOptions options : {CtcOptions{.blank = 3}, {.blank = -1}, {.threads = -1}})
    EXPECT_THROW((void)ctc_loss(scores, Targets(2), options), UsageError);
  for (const CtcBeam beam : {CtcBeam{0}, {2, 0}, {2, 3}, {2, 1, 1.5}, {2, 1, NAN}})
    EXPECT_THROW((void)ctc_beam_search(scores, {}, beam), UsageError);
  cube gradient;
  EXPECT_TRUE(ctc_loss(cube(3, 0, 4), {}, gradient).items.empty());
  EXPECT_TRUE(ctc_align(cube(3, 2, 0), Targets(2)).items.at(1).spans.empty());
}

TEST(CtcCalls, TheGradientFollowsTheScoresAndMayReplaceThem) {
  const CtcTask task({plain_case(5, 2, 1), plain_case(3, 1, 2)});
  const cube expected = task.run_as<double>("cpu").gradient;
  fcube gradient;
  for (const std::string& device : ctc_devices()) {
    fcube scores = task.on<float>(device);
    ctc_loss(scores + 1.0F, task.targets, gradient);
    ctc_loss(scores, task.targets, scores);
    EXPECT_EQ(gradient.device(), device);
    for (const fcube& own : {gradient.to("cpu"), scores.to("cpu")})
      EXPECT_TRUE(std::ranges::equal(own, expected,
                                     [](double a, double b) { return std::abs(a - b) < 1e-5; }));
  }
  std::vector<double> memory(60);
  cube borrowed(memory.data(), 6, 2, 5, false);
  ctc_loss(task.scores, task.targets, borrowed);
  EXPECT_TRUE(std::ranges::equal(memory, expected));
}

#ifdef __linux__
TEST(CtcCalls, GiveTheSameBitsOnAnyThreadsInAnyModeAndAfterFork) {
  std::vector<CtcCase> cases(24);
  for (Index i = 0; CtcCase & own : cases) own = plain_case(200 - 5 * i, 20, i), ++i;
  const CtcTask task(cases);
  const auto on_threads = [&](int threads) {
    cube gradient;
    std::vector<double> all =
        ctc_loss(task.scores, task.targets, gradient, {.threads = threads}).items;
    all.insert(all.end(), gradient.begin(), gradient.end());
    for (const CtcPath& path : ctc_align(task.scores, task.targets, {.threads = threads}).items)
      all.push_back(path.log_probability);
    return all;
  };
  const std::vector<double> expected = on_threads(1);
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (const int threads : {0, 2, 3, 3}) {
    callers.emplace_back([&, threads] {
      std::fesetround(FE_UPWARD);
      for (int round = 0; round < 3; ++round) EXPECT_TRUE(on_threads(threads) == expected);
      EXPECT_EQ(std::fegetround(), FE_UPWARD);
    });
  }
  callers.clear();
  const pid_t child = fork_child();
  if (child == 0) _exit(on_threads(3) == expected ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
#endif

TEST(CtcCalls, TheManualsWorkedExampleIsRight) {
  const std::string page = read_file(source_file("docs/tutorials/ctc.md"));
  const auto expect_row = [&](std::string_view name, const auto& cell) {
    const std::string row =
        fmt::format("| {} | {:.3f} | {:.3f} | {:.3f} |", name, cell(0), cell(1), cell(2));
    EXPECT_NE(page.find(row), std::string::npos) << row;
  };
  const double chances[] = {0.5, 0.4, 0.1, 0.5, 0.3, 0.2, 0.4, 0.1, 0.5};
  const cube p(chances, 3, 1, 3);
  const Targets ab{{{1, 2}}};
  cube by_logits;
  cube by_logs;
  const double loss = ctc_loss(log(p), ab, by_logits).sum;
  ctc_loss(log(p), ab, by_logs, {.scores = CtcScores::log_probabilities});
  EXPECT_THAT(page, HasSubstr(fmt::format("-ln {:.3f} = {:.3f}", std::exp(-loss), loss)));
  for (Index label = 0; const char* name : {"`-`", "`a`", "`b`"}) {
    expect_row(name, [&](Index step) { return p(label, 0, step); });
    expect_row(fmt::format("Share of {}", name),
               [&](Index step) { return std::abs(by_logs(label, 0, step)); });
    expect_row(fmt::format("Gradient by {}", name),
               [&](Index step) { return by_logits(label, 0, step); });
    ++label;
  }
  // The paths that are in a state after a step are those that spell so much, and end in its class.
  for (Index state = 0; const char* name : {"1: `-`", "2: `a`", "3: `-`", "4: `b`", "5: `-`"}) {
    const Targets spelt{{{ab[0].labels.begin(), ab[0].labels.begin() + (state + 1) / 2}}};
    expect_row(name, [&](Index step) {
      cube logs = log(p.slices(0, step));
      for (Index label = 0; label < 3; ++label) {
        if (label != (state % 2) * (state + 1) / 2) logs(label, 0, step) = -HUGE_VAL;
      }
      return std::exp(-ctc_loss(logs, spelt, {0, CtcScores::log_probabilities, true}).items[0]);
    });
    ++state;
  }
  for (const std::string_view path : {"aab", "abb", "a-b", "-ab", "ab-"}) {
    const auto at = [&](Index step) {
      return p(path[step] == '-' ? 0 : path[step] - 'a' + 1, 0, step);
    };
    EXPECT_THAT(page, HasSubstr(fmt::format("| `{}` | {} x {} x {} | {:.3f} |", path, at(0), at(1),
                                            at(2), at(0) * at(1) * at(2))));
  }
}

}  // namespace
}  // namespace shoal::test
