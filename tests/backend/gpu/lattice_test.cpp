#include <cmath>

#include <gmock/gmock.h>

#include "backend/gpu/gpu_lattice.h"
#include "support/ctc_net.h"
#include "support/files.h"
#include "support/gpu_nets.h"
#include "support/nvrtc.h"
#include "support/posing_gpu.h"
#include "support/reference_ctc.h"

namespace shoal::test {
namespace {

class GpuCtc : public EveryGpu {
 protected:
  using Look = CtcCase::Look;
  using Cases = std::vector<CtcCase>;
  static constexpr float kUntouched = 7;

  /// Runs cases of one form as steps x items x classes, with gaps, at no alignment. Returns each
  /// one's loss and gradient, after checking that nothing else was written.
  template <class T>
  std::vector<CtcCase::Answer> run(const Cases& cases, bool has_gradient = true) {
    const CtcCase& form = cases.front();
    const Index stride = std::ssize(cases) * form.classes + 3;
    std::vector<T> scores(1 + stride * std::ranges::max(cases, {}, &CtcCase::steps).steps(), NAN);
    std::vector<CtcItem> items;
    const auto place = [&](Index item, Index i) {
      return items[item].first + i / form.classes * stride + i % form.classes;
    };
    for (Index item = 0; const CtcCase& own : cases) {
      items.push_back({1 + item * form.classes, own.steps(), own.labels, 0.5F});
      for (Index i = 0; i < std::ssize(own.scores); ++i) scores[place(item, i)] = own.scores[i];
      ++item;
    }
    const auto in = to_gpu(*gpu(), scores);
    const auto out = to_gpu(*gpu(), std::vector<T>(scores.size(), kUntouched));
    std::vector<double> losses(cases.size());
    GpuLattice(posing(), round_bytes)
        .run(CtcBatch<T>{in.get(), form.classes, stride, form.blank, form.from_logits, items,
                         has_gradient ? out.get() : nullptr},
             losses);
    std::vector<T> gradient = from_gpu(*gpu(), out.get(), std::ssize(scores));
    std::vector<CtcCase::Answer> answers;
    for (Index item = 0; item < std::ssize(cases); ++item) {
      answers.push_back({losses[item], {}});
      for (Index i = 0; has_gradient && i < std::ssize(cases[item].scores); ++i)
        answers.back().gradient.push_back(2 * std::exchange(gradient[place(item, i)], kUntouched));
    }
    EXPECT_EQ(std::ranges::count(gradient, kUntouched), std::ssize(gradient));
    return answers;
  }

  static void expect_near(const CtcCase::Answer& found, const CtcCase::Answer& expected,
                          double of_loss, double of_gradient) {
    if (std::isfinite(expected.loss)) {
      EXPECT_NEAR(found.loss, expected.loss, of_loss * (1 + std::abs(expected.loss)));
    } else {
      EXPECT_THAT(found.loss, testing::NanSensitiveDoubleEq(expected.loss));
    }
    double worst = 0;
    for (std::size_t i = 0; i < found.gradient.size(); ++i) {
      const double error = std::abs(found.gradient[i] - expected.gradient[i]);
      worst = error > worst || std::isnan(error) ? error : worst;
    }
    EXPECT_LE(worst, std::isfinite(expected.loss) ? of_gradient : 0);
  }

  template <class T>
  void expect_agreement(const Cases& cases, double of_loss, double of_gradient) {
    const auto found = run<T>(cases);
    const auto alone = run<T>(cases, false);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      SCOPED_TRACE(i);
      expect_near(found[i], cases[i].answer(), of_loss, of_gradient);
      EXPECT_EQ(alone[i].loss, found[i].loss);
    }
  }

  /// In every look, with an empty target, no steps, no room to spare and no room.
  static Cases mixed(Index steps, Index labels, Index classes, Label blank, bool from_logits) {
    Cases cases;
    for (const auto& [own_steps, own_labels] : {std::pair{steps, labels},
                                                {steps - 1, labels / 2},
                                                {labels, labels},
                                                {steps, 1},
                                                {3, 0},
                                                {0, 0},
                                                {0, 1},
                                                {1, 1},
                                                {2, 3}}) {
      const auto look = static_cast<Look>(cases.size() % 4);
      const auto own = CtcCase::random(own_steps, own_labels, classes, look, cases.size(), blank);
      cases.push_back(from_logits ? own : own.normalised());
    }
    return cases;
  }

  const std::shared_ptr<PosingGpu>& posing() {
    if (!posing_) posing_ = std::make_shared<PosingGpu>(gpu());
    return posing_;
  }

  static constexpr Index kOneRound = Index{1} << 30;
  Index round_bytes = kOneRound;

 private:
  std::shared_ptr<PosingGpu> posing_;
};
SHOAL_ON_EVERY_GPU(GpuCtc);

TEST_P(GpuCtc, SmallBatchesAgreeInBothFormsAndInStrips) {
  expect_agreement<float>(mixed(7, 3, 4, 3, false), 1e-6, 2e-6);
  posing()->pose.largest_group = 32;
  expect_agreement<float>({CtcCase::random(35, 32, 3, Look::plain, 1, 1)}, 1e-6, 2e-6);
  const CtcCase tiny = CtcCase::random(5, 2, 3, Look::plain, 2);
  EXPECT_NEAR(run<float>({tiny}).front().loss, tiny.brute_force(), 1e-6);
}

TEST_P(GpuCtc, SmallBatchAgreesInACardsKernels) {
  posing()->pose.is_card = true;
  expect_agreement<float>({CtcCase::random(6, 3, 260, Look::plain, 1, 7)}, 1e-6, 2e-6);
}

TEST_P(GpuCtc, SmallBatchAgreesInDoubleOrIsRefused) {
  const Cases cases{CtcCase::random(6, 3, 4, Look::misled, 1, 2)};
  if (gpu()->info().has_double) expect_agreement<double>(cases, 1e-13, 1e-12);
  posing()->pose.has_double = false;
  EXPECT_THAT(error_of([&] { run<double>(cases); }), testing::HasSubstr("no double precision"));
}

TEST_P(GpuCtc, SmallScoresThatAreNotFiniteSpareTheOtherItems) {
  for (const bool from_logits : {true, false}) {
    CtcCase sound = CtcCase::random(3, 1, 3, Look::plain, 1);
    sound.from_logits = from_logits;
    sound.labels = {1};
    Cases cases(7, sound);
    cases[1].scores[3] = cases[1].scores[7] = -HUGE_VAL;
    cases[2].scores[1] = cases[2].scores[4] = cases[2].scores[7] = -HUGE_VAL;
    cases[3].scores[4] = NAN;
    cases[4].scores[3] = HUGE_VAL;
    std::fill_n(&cases[5].scores[3], 3, -HUGE_VAL);
    cases[6].scores[5] = NAN;  // Of a class that only the softmax reads.
    const std::vector<double> zeros(9);
    const CtcCase::Answer unknown{NAN, zeros};
    const CtcCase::Answer never{HUGE_VAL, zeros};
    const std::array expected{sound.answer(),
                              cases[1].answer(),
                              never,
                              unknown,
                              unknown,
                              from_logits ? unknown : never,
                              from_logits ? unknown : sound.answer()};
    const auto found = run<float>(cases);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      SCOPED_TRACE(i);
      expect_near(found[i], expected[i], 1e-6, 2e-6);
    }
  }
}

TEST_P(GpuCtc, SmallLossesAreAddedToTheirNets) {
  const CtcCase own = CtcCase::random(4, 2, 3, Look::misled, 1);
  const std::vector<CtcItem> items{
      {0, 4, own.labels, 1, 2, 0}, {0, 4, own.labels, 1, 0.5F, 0}, {0, 1, own.labels, 1, 1, 2}};
  const auto scores = to_gpu(*gpu(), std::vector<float>(own.scores.begin(), own.scores.end()));
  const auto sums = to_gpu<float>(*gpu(), {1, 0, 3, 0, 0, 0});
  GpuLattice(gpu(), 1).add({scores.get(), 3, 3, 0, true, items},
                           {reinterpret_cast<double*>(sums.get()), 3});
  const auto sum = static_cast<float>(1 + 2.5 * own.answer().loss);
  EXPECT_THAT(from_gpu(*gpu(), sums.get(), 6),
              testing::ElementsAre(testing::FloatEq(sum), 0, 3, 0, HUGE_VALF, 0));
}

TEST_P(GpuCtc, AgreesAtEverySizeOfGroupAndRow) {
  for (const auto& [labels, classes] :
       {std::pair{31, 2}, {32, 28}, {33, 5000}, {64, 300}, {65, 17}}) {
    SCOPED_TRACE(labels);
    expect_agreement<float>(mixed(150, labels, classes, labels % classes, labels != 64), 2e-6,
                            1e-5);
  }
  if (gpu()->info().has_double) expect_agreement<double>(mixed(150, 70, 28, 0, true), 1e-13, 1e-10);
  posing()->pose.is_card = true;
  expect_agreement<float>({CtcCase::random(700, 513, 28, Look::blank_heavy, 1)}, 1e-6, 1e-5);
}

TEST_P(GpuCtc, NoLengthIsALimit) {
  expect_agreement<float>({CtcCase::random(2300, 2000, 28, Look::misled, 1)}, 1e-6, 1e-4);
  expect_agreement<float>({CtcCase::random(30000, 20, 5, Look::plain, 2),
                           CtcCase::random(20000, 40, 5, Look::blank_heavy, 3)},
                          1e-6, 1e-4);
}

TEST_P(GpuCtc, RoundsAndNeighboursChangeNoBit) {
  const Cases cases = mixed(90, 40, 9, 0, true);
  round_bytes = 1;
  const auto apart = run<float>(cases);
  EXPECT_LT(posing()->most_bytes, 1.25 * GpuLattice::most_bytes({9, 90, 40, 9, 4}, 1));
  EXPECT_EQ(posing()->downloads, 1);
  round_bytes = kOneRound;
  const auto together = run<float>(cases);
  for (std::size_t i = 0; i < cases.size(); ++i) expect_near(apart[i], together[i], 0, 0);
  expect_near(run<float>({cases[1]}).front(), together[1], 0, 0);

  posing()->pose.largest_block = 1 << 16;
  EXPECT_THAT(error_of([&] { run<float>(cases); }),
              testing::HasSubstr("a sequence with 90 steps and 40 labels needs"));
}

class GpuCtcNets : public EveryGpuDevice {};
SHOAL_ON_EVERY_GPU(GpuCtcNets);

TEST_P(GpuCtcNets, AgreeWithTheOracle) {
  for (const char* net : {"bigru:3,2:tanh", "conv:4:3:tanh", "3:tanh"}) {
    SCOPED_TRACE(net);
    CtcNet(2, net, {9, 4, 6, 1, 20}).expect_answers(device(Path::layered));
  }
}

TEST_P(GpuCtcNets, SeveralNetsOnSeveralPartsGiveTheCpusOutputsInAnyLaunches) {
  const CtcNet problem(2, "gru:3,2:tanh", {30, 8200, 7, 40, 11});
  const Architecture& arch = problem.net.arch;
  std::vector<float> weights = problem.net.floats();
  for (const float weight : problem.net.floats()) weights.push_back(-weight / 2);
  const RowRange rows(problem, 0, 4);
  std::vector<float> expected(2 * rows.steps() * arch.outputs());
  const std::vector<double> losses = cpu.evaluate(arch, weights, rows, expected);
  for (const Index scratch : {1 << 24, 1}) {
    GpuLimits own = limits(Path::layered);
    own.scratch = scratch;
    std::vector<float> outputs(expected.size(), NAN);
    EXPECT_THAT(device(own).evaluate(arch, weights, rows, outputs),
                testing::Pointwise(testing::DoubleNear(1e-5 * losses[0]), losses));
    EXPECT_TRUE(near(outputs, {expected.begin(), expected.end()}, 1e-5));
  }
}

TEST_P(GpuCtcNets, TrainOnTheCpusBatchesSideBySide) {
  std::vector<Index> lengths(23);
  for (Index row = 0; row < 23; ++row) lengths[row] = 3 + row * 7 % 19;
  const CtcNet problem(2, "gru:3,2:tanh", lengths);
  const Architecture& arch = problem.net.arch;
  const OptimizerConfig optim{.optimizer = Optimizer::sgd, .epochs = 2, .batch = 4, .rate = 0.02F};
  GpuDevice& own = device(Path::layered);
  const auto learnt = [&](Device& on, std::uint64_t seed) {
    const auto held = seed == 0 ? on.hold(arch, problem) : nullptr;
    return take_steps(on, arch, optim, problem, {optim, problem.net.floats(), seed}, 12).weights;
  };
  std::array<Floats, 3> together;
  pool.for_each(3, [&](Index seed) { together[seed] = learnt(own, seed); });
  for (const int seed : {0, 1, 2}) {
    const Floats expected = learnt(cpu, seed);
    EXPECT_TRUE(near(together[seed], {expected.begin(), expected.end()}, 2e-5));
  }
  EXPECT_EQ(learnt(own, 1), together[1]);
}

TEST(GpuCtcKernels, KeepTheirRowsInRegisters) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  for (const auto& [name, use] :
       compile_with_nvrtc(GpuLattice::Build{false, true, 512}.source(), 90))
    EXPECT_EQ(use.spilled_bytes + use.stack_bytes, 0) << name;
}

}  // namespace
}  // namespace shoal::test
