#include "train/dist/machine_share.h"

#include <numeric>

#include <fmt/ranges.h>
#include <gmock/gmock.h>

namespace shoal::test {
namespace {

using testing::ElementsAre;

RankResources with_cores(int first, int count, const std::vector<CpuQuota>& quotas = {}) {
  RankResources rank{std::vector<int>(count), quotas};
  std::iota(rank.cores.begin(), rank.cores.end(), first);
  return rank;
}

/// Each letter is a card. A rank numbers those that it sees from 0.
RankResources with_cards(std::string_view letters, bool is_named = false) {
  RankResources rank{.names_cards = is_named};
  for (const char letter : letters) {
    rank.card_ids.push_back(fmt::format("cuda:{}", rank.card_ids.size()));
    rank.identities.emplace_back(1, letter);
  }
  return rank;
}

std::vector<int> threads_of(const std::vector<RankResources>& ranks) {
  std::vector<int> threads(ranks.size());
  for (int i = 0; i < std::ssize(ranks); ++i)
    threads[i] = DeviceOptions().threads_for({.share = share_of_machine(ranks, i)});
  return threads;
}

std::vector<std::string> cards_of_ranks(const std::vector<RankResources>& ranks) {
  std::vector<std::string> cards(ranks.size());
  for (Index i = 0; i < std::ssize(ranks); ++i)
    cards[i] = fmt::to_string(fmt::join(share_of_machine(ranks, i).cards, " "));
  return cards;
}

TEST(MachineShare, RanksDivideTheCoresThatTheyShareAndKeepTheirOwn) {
  EXPECT_THAT(threads_of(std::vector(3, with_cores(40, 8))), ElementsAre(3, 3, 2));
  EXPECT_THAT(threads_of({with_cores(0, 12), with_cores(12, 2)}), ElementsAre(12, 2));
  EXPECT_THAT(threads_of({with_cores(0, 8), with_cores(8, 8), with_cores(0, 8)}),
              ElementsAre(4, 8, 4));
  EXPECT_THAT(threads_of({with_cores(0, 8), with_cores(0, 4)}), ElementsAre(4, 4));
  EXPECT_THAT(threads_of(std::vector(3, with_cores(0, 2))), ElementsAre(1, 1, 1));
}

TEST(MachineShare, RanksDivideTheQuotaOfACgroupThatTheyShare) {
  EXPECT_THAT(threads_of(std::vector(2, with_cores(0, 64, {{7, 5}}))), ElementsAre(3, 2));
  EXPECT_THAT(threads_of({with_cores(0, 64, {{7, 5}}), with_cores(0, 64, {{8, 5}})}),
              ElementsAre(5, 5));
  EXPECT_THAT(
      threads_of({with_cores(0, 64, {{1, 8}, {7, 6}}), with_cores(0, 64, {{1, 8}, {8, 2}})}),
      ElementsAre(4, 2));
}

TEST(MachineShare, RanksDivideOnlyTheCardsThatTheyShare) {
  EXPECT_THAT(cards_of_ranks({with_cards("a"), with_cards("b"), with_cards("c")}),
              ElementsAre("cuda:0", "cuda:0", "cuda:0"));
  EXPECT_THAT(cards_of_ranks(std::vector(2, with_cards("abc"))),
              ElementsAre("cuda:0 cuda:2", "cuda:1"));
  EXPECT_THAT(cards_of_ranks({with_cards("a"), with_cards("a"), with_cards("b"), with_cards("b")}),
              ElementsAre("cuda:0", "", "cuda:0", ""));
  EXPECT_THAT(cards_of_ranks({with_cards("ab"), with_cards("ba")}),
              ElementsAre("cuda:0", "cuda:0"));
  EXPECT_THAT(cards_of_ranks({with_cards("ab"), with_cards("a")}), ElementsAre("cuda:1", "cuda:0"));
  EXPECT_THAT(cards_of_ranks({with_cards("ab"), with_cards("a", true)}), ElementsAre("cuda:1", ""));
}

TEST(MachineShare, EachProblemWithACardIsToldOnce) {
  const std::vector<RankResources> ranks{
      {}, {.card_problem = "no NVRTC"}, {.card_problem = "no NVRTC"}};
  EXPECT_EQ(share_of_machine(ranks, 1).card_problem, "no NVRTC");
  EXPECT_EQ(share_of_machine(ranks, 2).card_problem, "");
}

}  // namespace
}  // namespace shoal::test
