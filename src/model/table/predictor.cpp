#include "model/table/predictor.h"

#include <algorithm>
#include <cmath>

#include "model/table/answers.h"
#include "model/table/transcriber.h"

namespace shoal {

Index Predictor::chunk_rows(const TableMember& member) const {
  // A chunk of a series would have to run all the steps before it again.
  if (encoder_.schema().all_lags || member.traits().is_sequential) return encoder_.frame().rows;
  constexpr Index kMostRecordings = 64;
  if (encoder_.schema().recording) return kMostRecordings;
  constexpr Index kMostOutputs = Index{1} << 20;
  constexpr Index kMostFields = Index{1} << 24;
  const Index answers = std::ssize(member.runs) * encoder_.schema().answers();
  return std::clamp<Index>(
      std::min(kMostOutputs / answers, kMostFields / encoder_.shape().fields()), 64,
      kMostChunkRows);
}

void Predictor::for_each_chunk(
    const TableMember& member, const Scaling& scaling, std::span<const Index> rows,
    const RowSource* encoded, bool is_scored,
    const std::function<void(Index, std::span<const Index>, std::span<const double>)>& visit)
    const {
  const Schema& schema = encoder_.schema();
  const Index step = chunk_rows(member);
  // On a GPU, each chunk in flight has its rows and a copy of the weights.
  constexpr Index kMostFloats = Index{1} << 24;
  const Index floats =
      std::ssize(member.weights) +
      step * (encoder_.shape().fields() + std::ssize(member.runs) * schema.answers());
  const Index at_once = schema.recording ? 1 : kMostFloats / floats;
  pool_.for_each(ceil_div(std::ssize(rows), step), at_once, [&](Index chunk) {
    const Index first = chunk * step;
    const Index count = std::min(step, std::ssize(rows) - first);
    TableRowsToAnswer task{device_, pool_,    encoder_, scaling, rows.subspan(first, count),
                           {},      is_scored};
    if (encoded != nullptr) task.encoded.emplace(*encoded, first, first + count);
    std::vector<float> outputs(member.trained_runs() * member.arch().outputs() * count);
    member.predict(task, outputs);
    std::vector<double> answers(count * schema.answers());
    write_answers(schema, member.arch(), scaling, outputs, answers);
    visit(chunk, task.rows, answers);
  });
}

void Predictor::predict(const TableMember& member, const Scaling& scaling,
                        std::span<const Index> rows, const Sink& sink) const {
  const Index width = encoder_.schema().answers();
  for_each_chunk(member, scaling, rows, nullptr, false,
                 [&](Index /*chunk*/, std::span<const Index> own, std::span<const double> answers) {
                   for (Index i = 0; i < std::ssize(own); ++i)
                     encoder_.for_each_row_of(
                         own[i], [&](Index row) { sink(row, answers.subspan(i * width, width)); });
                 });
}

Score Predictor::score(const TableMember& member, const Scaling& scaling,
                       std::span<const Index> rows, const RowSource* encoded) const {
  if (member.arch().labels_steps())
    return Transcriber(encoder_, device_, pool_).score(member, scaling, rows);
  const Schema& schema = encoder_.schema();
  const Index width = schema.answers();
  const bool has_unusable = member.traits().is_sequential;
  std::vector<Score> chunks(ceil_div(std::ssize(rows), chunk_rows(member)));
  const auto add_chunk = [&](Index chunk, std::span<const Index> own,
                             std::span<const double> answers) {
    Score& score = chunks[chunk];
    score.rows =
        has_unusable ? std::ssize(encoder_.usable({own.begin(), own.end()})) : std::ssize(own);
    Index column = 0;
    for (Index t = 0; t < std::ssize(schema.targets); ++t) {
      const Index count = schema.targets[t].answers();
      const auto trivial = std::span(scaling.baseline).subspan(column, count);
      std::vector<double> persisting;
      const auto baseline_at = [&](Index row) -> std::span<const double> {
        const double last =
            schema.tells_next_class() ? encoder_.target(t, encoder_.previous(row)) : -1;
        if (!(last >= 0)) return trivial;
        const double stays = scaling.baseline[width + t];
        persisting.assign(trivial.begin(), trivial.end());
        for (double& share : persisting) share *= 1 - stays;
        persisting[static_cast<Index>(last)] += stays;
        return persisting;
      };
      MetricSums& sums = score.targets.emplace_back();
      for (Index i = 0; i < std::ssize(own) && !std::isnan(trivial.front()); ++i) {
        const double truth = encoder_.target(t, own[i]);
        const double weight = encoder_.weight(own[i]);
        if (!std::isnan(truth) && weight > 0)
          sums.add(schema, truth, weight, answers.subspan(i * width + column, count),
                   baseline_at(own[i]));
      }
      column += count;
    }
  };
  for_each_chunk(member, scaling, rows, encoded, true, add_chunk);
  Score total{.rows = 0, .targets = std::vector<MetricSums>(schema.targets.size())};
  for (const Score& chunk : chunks) total += chunk;
  return total;
}

}  // namespace shoal
