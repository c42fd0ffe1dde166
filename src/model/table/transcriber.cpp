#include "model/table/transcriber.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_ops.h"

namespace shoal {
namespace {

/// Where the chunks of rows start that are encoded and run at a time, and then their end.
std::vector<Index> cut_by_steps(const Encoder& encoder, std::span<const Index> rows,
                                Index step_floats) {
  constexpr Index kChunkFloats = Index{1} << 22;
  std::vector<Index> starts;
  Index floats = kChunkFloats;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (floats >= kChunkFloats) {
      starts.push_back(i);
      floats = 0;
    }
    floats += encoder.steps(rows[i]) * step_floats;
  }
  starts.push_back(std::ssize(rows));
  return starts;
}

/// The first of those with the least sum of losses.
Index likeliest(std::span<const std::vector<Label>> proposals,
                std::span<const StepScores<float>> members) {
  std::vector<CtcItem> items;
  for (const std::vector<Label>& labels : proposals) {
    for (const StepScores<float>& own : members)
      items.push_back({own.data - members.front().data, own.steps, labels});
  }
  const StepScores<float>& first = members.front();
  std::vector<double> losses(items.size());
  CpuOps::best().lattice(nullptr)->run(
      CtcBatch<float>{first.data, first.classes, first.stride, kBlank, true, items}, losses);
  std::vector<double> sums(proposals.size());
  for (std::size_t i = 0; i < losses.size(); ++i) sums[i / members.size()] += losses[i];
  return std::ranges::min_element(sums) - sums.begin();
}

}  // namespace

void Transcriber::run(const TableMember& member, const Scaling& scaling,
                      std::span<const Index> rows,
                      const std::function<void(Index, Members)>& visit) const {
  constexpr Index kChunksAtOnce = 4;
  const Architecture& arch = member.arch();
  const Index nets = member.trained_runs();
  const Index classes = arch.outputs();
  const auto starts = cut_by_steps(encoder_, rows, arch.step_inputs() + nets * classes);
  pool_.for_each(std::ssize(starts) - 1, kChunksAtOnce, [&](Index chunk) {
    const Index first = starts[chunk];
    const auto own_rows = rows.subspan(first, starts[chunk + 1] - first);
    const SteppedRows encoded = encoder_.encode_steps(own_rows, scaling, pool_);
    const Index steps = encoded.steps().size;
    std::vector<float> logits(nets * steps * classes);
    member.predict({device_, pool_, encoder_, scaling, own_rows, encoded}, logits);
    pool_.for_each(encoded.size(), [&](Index i) {
      const History own = encoded.history(i);
      std::vector<StepScores<float>> members(nets);
      for (Index net = 0; net < nets; ++net) {
        members[net] = {&logits[(net * steps + own.first) * classes], own.steps(), classes, classes,
                        kBlank};
      }
      visit(first + i, members);
    });
  });
}

std::optional<std::vector<Label>> Transcriber::decode(const StepScores<float>& scores) const {
  std::vector<Label> labels;
  if (beam_) {
    std::vector<Hypothesis> best = search_beam(scores, {.width = *beam_});
    if (best.empty()) return std::nullopt;
    labels = std::move(best.front().labels);
  } else {
    const BestPath path = decode_greedily(scores);
    if (!std::isfinite(path.log_probability)) return std::nullopt;
    for (const TokenSpan& stretch : path.spans) labels.push_back(stretch.label);
  }
  return encoder_.schema().targets.front().alphabet->tidied(labels);
}

std::optional<std::vector<Label>> Transcriber::recognise(Members members) const {
  std::vector<std::vector<Label>> proposals;
  for (const StepScores<float>& scores : members) {
    auto labels = decode(scores);
    if (!labels) return std::nullopt;
    if (std::ranges::count(proposals, *labels) == 0) proposals.push_back(std::move(*labels));
  }
  return std::move(proposals[proposals.size() > 1 ? likeliest(proposals, members) : 0]);
}

void Transcriber::transcribe(const TableMember& member, const Scaling& scaling,
                             std::span<const Index> rows, const LabelSink& sink) const {
  run(member, scaling, rows, [&](Index i, Members members) { sink(rows[i], recognise(members)); });
}

void Transcriber::align(const TableMember& member, const Scaling& scaling,
                        std::span<const Index> rows, const StretchSink& sink) const {
  run(member, scaling, rows, [&](Index i, Members members) {
    const bool forced = encoder_.has_transcripts();
    const auto recognised = forced ? std::nullopt : recognise(members);
    if (!forced && !recognised) return sink(rows[i], std::nullopt);
    const std::span<const Label> labels = forced ? encoder_.transcript(rows[i]) : *recognised;
    BestPath best{{}, -HUGE_VAL};
    for (const StepScores<float>& scores : members) {
      BestPath own = align_labels(scores, labels);
      if (own.log_probability > best.log_probability) best = std::move(own);
    }
    if (!std::isfinite(best.log_probability)) return sink(rows[i], std::nullopt);
    sink(rows[i], std::move(best.spans));
  });
}

Score Transcriber::score(const TableMember& member, const Scaling& scaling,
                         std::span<const Index> rows) const {
  std::vector<Edits> edits(rows.size());
  run(member, scaling, rows, [&](Index i, Members members) {
    edits[i] = count_edits(encoder_.transcript(rows[i]),
                           recognise(members).value_or(std::vector<Label>()));
  });
  const std::vector<double>& baseline = scaling.baseline;
  MetricSums sums;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const std::span<const Label> truth = encoder_.transcript(rows[i]);
    const std::vector<Label> trivial(
        std::llround(baseline[1] * static_cast<double>(encoder_.steps(rows[i]))),
        static_cast<Label>(baseline[0]));
    sums.add_transcript(std::ssize(truth), encoder_.weight(rows[i]), edits[i],
                        count_edits(truth, trivial));
  }
  return {std::ssize(rows), {sums}};
}

}  // namespace shoal
