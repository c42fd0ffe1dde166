#include "nn/ctc/decode.h"

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "nn/ctc/prefix_trie.h"
#include "nn/ctc/step.h"
#include "support/every_target.h"
#include "support/property.h"
#include "support/reference_ctc.h"

namespace shoal::test {
namespace {

using Labels = std::vector<Label>;
using Look = CtcCase::Look;
using testing::ElementsAre;
using testing::FieldsAre;

StepScores<double> scores_of(const CtcCase& own) {
  return {own.scores.data(), own.steps(), own.classes, own.classes, own.blank, own.from_logits};
}

double log_sum(double a, double b) {
  const double top = std::max(a, b);
  return top == -HUGE_VAL ? top : top + std::log(std::exp(a - top) + std::exp(b - top));
}

/// Log-probabilities of any look, with some classes ruled out.
CtcCase drawn_case(Index most_steps, Index most_classes) {
  const Index classes = *rc::gen::resize(100, rc::gen::inRange<Index>(2, most_classes + 1));
  CtcCase own =
      CtcCase::random(*rc::gen::resize(100, rc::gen::inRange<Index>(0, most_steps + 1)), 0, classes,
                      *rc::gen::element(Look::plain, Look::plain, Look::misled),
                      *rc::gen::arbitrary<std::uint64_t>(),
                      *rc::gen::inRange<Label>(0, static_cast<Label>(classes)));
  own.from_logits = false;
  for (Index step = 0; step < own.steps(); step += 3)
    own.scores[step * classes + *rc::gen::inRange<Index>(0, classes)] = -HUGE_VAL;
  return own;
}

struct Paths {
  double sum = -HUGE_VAL;
  double best = -HUGE_VAL;
};

/// Every path, by what it spells.
std::map<Labels, Paths> every_path(const CtcCase& own) {
  std::map<Labels, Paths> all;
  Labels path(own.steps());
  for (Index number = 0; number < std::llround(std::pow(own.classes, own.steps())); ++number) {
    double score = 0;
    for (Index step = 0, rest = number; step < own.steps(); ++step, rest /= own.classes) {
      path[step] = static_cast<Label>(rest % own.classes);
      score += own.scores[step * own.classes + path[step]];
    }
    Paths& paths = all[collapse(path, own.blank)];
    paths = {log_sum(paths.sum, score), std::max(paths.best, score)};
  }
  return all;
}

/// Whether it spells the labels, and has the score that it and the caller say.
bool is_path(const BestPath& found, const CtcCase& own, const Labels& labels, double score) {
  if (score == -HUGE_VAL) return found.log_probability == score && found.spans.empty();
  Labels path(own.steps(), own.blank);
  for (const TokenSpan& part : found.spans)
    std::fill(path.begin() + part.begin, path.begin() + part.end, part.label);
  double sum = 0;
  for (Index step = 0; step < own.steps(); ++step)
    sum += own.scores[step * own.classes + path[step]];
  return collapse(path, own.blank) == labels && found.spans.size() == labels.size() &&
         std::abs(sum - score) < 1e-8 && std::abs(found.log_probability - score) < 1e-8;
}

TEST(CtcDecode, AgreesWithEveryPathCountedOut) {
  for_all([] {
    const CtcCase own = drawn_case(5, 4);
    std::map<Labels, Paths> all = every_path(own);
    for (const auto& [labels, paths] : all)
      RC_ASSERT(is_path(align_labels(scores_of(own), labels), own, labels, paths.best));
    const auto top = std::ranges::max_element(all, {}, [](const auto& x) { return x.second.best; });
    RC_ASSERT(is_path(decode_greedily(scores_of(own)), own, top->first, top->second.best));

    std::erase_if(all, [](const auto& x) { return x.second.sum == -HUGE_VAL; });
    double before = HUGE_VAL;
    for (const Hypothesis& found : search_beam(scores_of(own), {.width = 400, .best = 400})) {
      RC_ASSERT(std::abs(found.log_probability - all.at(found.labels).sum) < 1e-10);
      RC_ASSERT(found.log_probability <= std::exchange(before, found.log_probability));
      all.erase(found.labels);
    }
    RC_ASSERT(all.empty());
  });
}

/// Prefix beam search as the textbook has it: every class after every prefix, and no trie.
std::multimap<double, Labels, std::greater<>> plain_beam(const CtcCase& own, const Beam& beam) {
  struct Ends {
    double blank = -HUGE_VAL;
    double label = -HUGE_VAL;
  };
  std::map<Labels, Ends> ends{{{}, {0}}};
  std::multimap<double, Labels, std::greater<>> kept{{0, {}}};
  for (Index step = 0; step < own.steps(); ++step) {
    const double* row = &own.scores[step * own.classes];
    const bool skips = beam.skip_above < 1 && std::exp(row[own.blank]) > beam.skip_above;
    std::map<Labels, Ends> next;
    const auto add = [&](const Labels& to, double x) {
      next[to].label = log_sum(next[to].label, x);
    };
    for (const auto& [total, prefix] : kept) {
      next[prefix].blank = total + row[own.blank];
      for (Label label = 0; label < own.classes && !skips; ++label) {
        const bool repeats = !prefix.empty() && prefix.back() == label;
        if (repeats) add(prefix, ends[prefix].label + row[label]);
        Labels longer = prefix;
        longer.push_back(label);
        if (label != own.blank) add(longer, (repeats ? ends[prefix].blank : total) + row[label]);
      }
    }
    ends = std::move(next);
    kept.clear();
    for (const auto& [prefix, x] : ends) kept.emplace(log_sum(x.blank, x.label), prefix);
    kept.erase(-HUGE_VAL);
    while (std::ssize(kept) > beam.width) kept.erase(std::prev(kept.end()));
  }
  return kept;
}

TEST(CtcDecode, ANarrowBeamLosesNothingByTryingFewClasses) {
  for_all([] {
    const CtcCase own = drawn_case(24, *rc::gen::element(3, 20));
    const Beam beam{*rc::gen::element(1, 2, 3, 6), 6, *rc::gen::element(1.0, 1.0, 0.9)};
    const auto expected = plain_beam(own, beam);
    const std::vector<Hypothesis> found = search_beam(scores_of(own), beam);
    RC_ASSERT(found.size() == expected.size());
    for (auto next = found.begin(); const auto& [total, labels] : expected) {
      RC_ASSERT(next->labels == labels);
      RC_ASSERT(std::abs(next++->log_probability - total) < 1e-9);
    }
  });
}

TEST(CtcDecode, ABlankSeparatesRepeatsEvenWhenItsStepIsSkipped) {
  const CtcCase own{2, 1, true, {9, 0, 0, 9, 9, 0, 9, 0}, {}};
  const auto any = testing::_;
  EXPECT_THAT(decode_greedily(scores_of(own)).spans,
              ElementsAre(FieldsAre(0, 0, 1, any),
                          FieldsAre(0, 2, 4, testing::DoubleEq(1 / (1 + std::exp(-9.0))))));
  for (const Beam beam : {Beam{1}, Beam{10}, Beam{10, 1, 0.95}})
    EXPECT_THAT(search_beam(scores_of(own), beam), ElementsAre(FieldsAre(Labels{0, 0}, any)));
}

TEST(CtcDecode, TiesGoToTheLowerClassAndTheEarlierStep) {
  const CtcCase own{3, 2, true, std::vector<double>(15), {}};
  const auto any = testing::_;
  EXPECT_THAT(decode_greedily(scores_of(own)).spans, ElementsAre(FieldsAre(0, 0, 5, any)));
  EXPECT_THAT(align_labels(scores_of(own), Labels{1, 1}).spans,
              ElementsAre(FieldsAre(1, 0, 1, any), FieldsAre(1, 2, 3, any)));
  EXPECT_THAT(search_beam(StepScores<double>{own.scores.data(), 1, 3, 3, 2}, {2, 2}),
              ElementsAre(FieldsAre(Labels{}, any), FieldsAre(Labels{0}, any)));
}

TEST(CtcDecode, AlignsAcrossBlocksAsAPlainViterbiScores) {
  for (const auto& [steps, count] : {std::pair{2048, 3}, {3100, 400}, {1400, 1250}, {1025, 0}}) {
    CtcCase own = CtcCase::random(steps, count, 20, Look::plain, count, 3);
    own.from_logits = false;
    std::vector<double> best(2 * count + 3, -HUGE_VAL);
    best[2] = 0;
    for (Index step = 0; step < steps; ++step) {
      for (Index state = Index{2} * count; state >= 0; --state) {
        const Label* label = state % 2 == 1 ? &own.labels[state / 2] : &own.blank;
        const bool skips = state % 2 == 1 && state > 1 && label[0] != label[-1];
        double* at = &best[state + 2];
        *at = std::max(std::max(at[0], at[-1]), skips ? at[-2] : at[0]) +
              own.scores[step * own.classes + *label];
      }
    }
    EXPECT_TRUE(is_path(align_labels(scores_of(own), own.labels), own, own.labels,
                        std::max(best.back(), best[best.size() - 2])))
        << steps;
  }
}

TEST(CtcDecode, ASmallLeadStillCountsAfterManySteps) {
  // A float sum would be at -2,000,000 by then, where its steps are 0.125 wide.
  constexpr Index kSteps = 100'000;
  std::vector<float> scores;
  for (Index step = 0; step < kSteps; ++step) scores.insert(scores.end(), {-20, -21, 0});
  scores[(kSteps - 5) * 3 + 1] += 1e-4F;
  const StepScores<float> view{scores.data(), kSteps, 3, 3, 0, false};
  const BestPath path = align_labels(view, Labels{1});
  EXPECT_EQ(path.spans.at(0).begin, kSteps - 5);
  EXPECT_NEAR(path.log_probability, -20 * kSteps - 1 + 1e-4, 2e-6);
}

TEST(CtcDecode, TheTrieKeepsOnlyWhatLeadsToAHeldPrefix) {
  PrefixTrie trie(5);
  const Index first = trie.hold_child(PrefixTrie::kEmpty, 1);
  const Index second = trie.hold_child(first, 2);
  trie.release(first);
  for (int round = 0; round < 100; ++round) {
    const Index branch = trie.hold_child(second, round % 5);
    const Index leaf = trie.hold_child(branch, 0);
    trie.release(branch);
    trie.release(leaf);
  }
  EXPECT_EQ(trie.room(), 5);
  EXPECT_EQ(trie.find(second, 4), PrefixTrie::kNone);
  EXPECT_EQ(trie.hold_child(PrefixTrie::kEmpty, 1), first);
  EXPECT_THAT(trie.labels(second), ElementsAre(1, 2));
}

template <class T>
void expect_softmax(Index classes, double tolerance) {
  CtcCase own = CtcCase::random(1, 0, classes, Look::plain, classes);
  if (classes > 2) own.scores[1] = -HUGE_VAL;
  std::vector<T> scores(own.scores.begin(), own.scores.end());
  const StepScores<T> view{scores.data(), 1, classes, classes};
  double sum = 0;
  for (const double score : own.scores) sum += std::exp(score);
  const ScoredStep<T> step(view, 0);
  EXPECT_EQ(step.best(), std::ranges::max_element(scores) - scores.begin());
  EXPECT_NEAR(step.log_probability(0), own.scores[0] - std::log(sum), tolerance);
  for (const T bad : {NAN, HUGE_VALF}) {
    for (const Index place : {Index{0}, classes - 1}) {
      const T kept = std::exchange(scores[place], bad);
      EXPECT_TRUE(ScoredStep<T>(view, 0).is_broken());
      scores[place] = kept;
    }
  }
}

class CtcStep : public EveryTarget {};

TEST_P(CtcStep, IsASoftmaxOfAnyNumberOfClasses) {
  for (const Index classes : {1, 2, 7, 16, 17, 28, 513, 5000}) {
    SCOPED_TRACE(classes);
    expect_softmax<float>(classes, 1e-6);
    expect_softmax<double>(classes, 1e-13);
  }
}

SHOAL_ON_EVERY_TARGET(CtcStep);

}  // namespace
}  // namespace shoal::test
