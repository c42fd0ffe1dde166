#include "model/table/edits.h"

#include "support/property.h"

namespace shoal::test {
namespace {

/// The fewest edits over every way to pair the two, and of those the fewest substitutions.
std::pair<int, int> edits_by_search(std::span<const Label> a, std::span<const Label> b) {
  if (a.empty() || b.empty()) return {a.size() + b.size(), 0};
  const int differs = a.front() != b.front() ? 1 : 0;
  const auto paired = edits_by_search(a.subspan(1), b.subspan(1));
  const auto gap = std::min(edits_by_search(a.subspan(1), b), edits_by_search(a, b.subspan(1)));
  return std::min(std::pair(paired.first + differs, paired.second + differs),
                  std::pair(gap.first + 1, gap.second));
}

TEST(Edits, AreTheFewestOverAllPairings) {
  for_all([] {
    const auto labels = rc::gen::resize(
        6, rc::gen::container<std::vector<Label>>(rc::gen::element<Label>(1, 2, 3)));
    const std::vector<Label> truth = *labels;
    const std::vector<Label> recognised = *labels;
    const Edits edits = count_edits(truth, recognised);
    const auto [total, substitutions] = edits_by_search(truth, recognised);
    RC_ASSERT(edits.total() == total && edits.substitutions == substitutions);
    RC_ASSERT(std::lround(edits.deletions - edits.insertions) ==
              std::ssize(truth) - std::ssize(recognised));
  });
}

}  // namespace
}  // namespace shoal::test
