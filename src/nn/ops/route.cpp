#include "nn/ops/route.h"

#include <algorithm>

namespace shoal {
namespace {

bool continues(const History& before, const History& own) {
  return own.first == before.first && own.last > before.last;
}

}  // namespace

void Route::lay(const RowSource& source, std::span<const Index> rows, const Terms& terms) {
  spans.clear();
  origins.clear();
  lasts.clear();
  transcripts.clear();
  steps = 0;
  History before{-1, -1};
  if (terms.carries && !rows.empty() && rows.front() > 0) before = source.history(rows.front() - 1);
  for (const Index row : rows) {
    const History own = source.history(row);
    const bool goes_on = continues(before, own);
    const Index first = goes_on ? before.last + 1 : own.first;
    if (!goes_on || spans.empty()) {
      spans.push_back(
          {.first = steps, .bptt = terms.bptt, .serial = terms.serial, .resumes = goes_on});
      origins.push_back(first);
      transcripts.push_back(source.transcript(row));
    }
    spans.back().count += own.last + 1 - first;
    steps += own.last + 1 - first;
    lasts.push_back(steps - 1);
    before = own;
  }
  if (terms.carries && !spans.empty()) spans.back().saves = true;
}

void Route::copy_inputs(const StepTable& table, float* to) const {
  for (std::size_t i = 0; i < spans.size(); ++i)
    to = std::copy_n(table.data + origins[i] * table.inputs, spans[i].count * table.inputs, to);
}

std::vector<Index> cut_routes(const RowSource& source, std::span<const Index> rows, Index steps,
                              Index least_spans) {
  constexpr Index kLongSteps = Index{1} << 15;
  std::vector<Index> ends;
  History before{-1, -1};
  Index own_steps = 0;
  Index own_spans = 0;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const History own = source.history(rows[i]);
    const bool goes_on = continues(before, own);
    if (!goes_on && own_steps >= steps &&
        (own_spans % least_spans == 0 || own_steps >= kLongSteps)) {
      ends.push_back(i);
      own_steps = own_spans = 0;
    }
    own_steps += own.last - (goes_on ? before.last : own.first - 1);
    own_spans += goes_on ? 0 : 1;
    before = own;
  }
  if (!rows.empty()) ends.push_back(std::ssize(rows));
  return ends;
}

}  // namespace shoal
