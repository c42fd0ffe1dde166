#include "model/table/predictor.h"

#include <algorithm>

#include "model/table/answers.h"
#include "model/table/scoring.h"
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
  const std::vector<NetShare> shares = member.shares();
  Index nets = 0;
  for (const NetShare& own : shares) nets += own.nets;
  const Index at_once = schema.recording ? 1 : kMostFloats / floats;
  pool_.for_each(ceil_div(std::ssize(rows), step), at_once, [&](Index chunk) {
    const Index first = chunk * step;
    const Index count = std::min(step, std::ssize(rows) - first);
    TableRowsToAnswer task{device_, pool_,    encoder_, scaling, rows.subspan(first, count),
                           {},      is_scored};
    if (encoded != nullptr) task.encoded.emplace(*encoded, first, first + count);
    std::vector<float> outputs(nets * member.arch().outputs() * count);
    member.predict(task, outputs);
    std::vector<double> answers(count * schema.answers());
    write_answers(schema, shares, scaling, outputs, answers);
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

std::vector<double> Predictor::answers(const TableMember& member, const Scaling& scaling,
                                       std::span<const Index> rows,
                                       const RowSource* encoded) const {
  const Index width = encoder_.schema().answers();
  const Index step = chunk_rows(member);
  std::vector<double> all(rows.size() * width);
  for_each_chunk(member, scaling, rows, encoded, true,
                 [&](Index chunk, std::span<const Index> /*own*/, std::span<const double> answers) {
                   std::ranges::copy(answers, all.begin() + chunk * step * width);
                 });
  return all;
}

Score Predictor::score(const TableMember& member, const Scaling& scaling,
                       std::span<const Index> rows, const RowSource* encoded) const {
  if (member.arch().labels_steps())
    return Transcriber(encoder_, device_, pool_).score(member, scaling, rows);
  return score_answers(encoder_, scaling, rows, answers(member, scaling, rows, encoded));
}

}  // namespace shoal
