#include "model/predictor.h"

#include <algorithm>
#include <cmath>

#include "model/answers.h"
#include "model/members/encog/encog_precision.h"
#include "model/members/encog/encog_stepper.h"
#include "model/transcriber.h"

namespace shoal {

Index Predictor::chunk_rows(const Entry& entry) const {
  // A chunk of a series would have to run all the steps before it again.
  if (encoder_.schema().all_lags) return encoder_.frame().rows;
  constexpr Index kMostRecordings = 64;
  if (encoder_.schema().recording) return kMostRecordings;
  constexpr Index kMostOutputs = Index{1} << 20;
  constexpr Index kMostFields = Index{1} << 24;
  const Index answers = std::ssize(entry.members) * encoder_.schema().answers();
  return std::clamp<Index>(
      std::min(kMostOutputs / answers, kMostFields / encoder_.shape().fields()), 64,
      kMostChunkRows);
}

Index Predictor::chunks_at_once(const Entry& entry) const {
  if (encoder_.schema().recording) return 1;
  constexpr Index kMostFloats = Index{1} << 24;
  const Index answers = std::ssize(entry.members) * encoder_.schema().answers();
  return kMostFloats /
         (std::ssize(entry.weights) + chunk_rows(entry) * (encoder_.shape().fields() + answers));
}

std::vector<double> Predictor::answer(const Architecture& arch, const Entry& entry,
                                      std::span<const Index> rows, Index first,
                                      const RowSource* encoded,
                                      std::span<const float> stepped) const {
  const Schema& schema = encoder_.schema();
  const Index count = std::min(chunk_rows(entry), std::ssize(rows) - first);
  const Index nets = std::ssize(entry.weights) / arch.weights();
  std::vector<float> outputs(nets * arch.outputs() * count);
  if (!stepped.empty()) {
    for (Index i = 0; i < std::ssize(outputs); ++i)
      outputs[i] = stepped[(first + i % count) * arch.outputs() + i / count];
  } else if (encoded != nullptr) {
    device_.evaluate(arch, entry.weights, {*encoded, first, first + count}, outputs);
  } else if (encog_ != nullptr) {
    evaluate_encog(device_, *encog_, arch, entry.weights, encoder_, rows.subspan(first, count),
                   outputs);
  } else if (arch.reads_steps()) {
    device_.evaluate(arch, entry.weights,
                     encoder_.encode_steps(rows.subspan(first, count), entry.scaling, pool_),
                     outputs);
  } else {
    device_.evaluate(arch, entry.weights,
                     encoder_.encode(rows.subspan(first, count), entry.scaling, pool_), outputs);
  }

  std::vector<double> answers(count * schema.answers());
  write_answers(schema, arch, entry.scaling, outputs, answers);
  return answers;
}

void Predictor::predict(const Architecture& arch, const Entry& entry, std::span<const Index> rows,
                        const Sink& sink) const {
  const Index width = encoder_.schema().answers();
  const Index step = chunk_rows(entry);
  const auto stepped = has_context() ? step_through(EncogStepper(*encog_), encoder_, rows, rows)
                                     : std::vector<float>();
  pool_.for_each(ceil_div(std::ssize(rows), step), chunks_at_once(entry), [&](Index chunk) {
    const std::vector<double> answers = answer(arch, entry, rows, chunk * step, nullptr, stepped);
    for (Index i = 0; i * width < std::ssize(answers); ++i) {
      const auto own = std::span(answers).subspan(i * width, width);
      encoder_.for_each_row_of(rows[chunk * step + i], [&](Index row) { sink(row, own); });
    }
  });
}

Score Predictor::score(const Architecture& arch, const Entry& entry, std::span<const Index> rows,
                       const RowSource* encoded) const {
  if (arch.labels_steps()) return Transcriber(encoder_, device_, pool_).score(arch, entry, rows);
  const Schema& schema = encoder_.schema();
  const Index width = schema.answers();
  const Index step = chunk_rows(entry);
  std::vector<Index> usable;
  std::vector<float> stepped;
  if (has_context()) {
    usable = encoder_.usable({rows.begin(), rows.end()});
    EncogStepper stepper(*encog_);
    stepper.reset();
    stepped = step_through(std::move(stepper), encoder_, rows, usable);
    rows = usable;
  }
  std::vector<Score> chunks(ceil_div(std::ssize(rows), step));
  pool_.for_each(std::ssize(chunks), chunks_at_once(entry), [&](Index chunk) {
    const std::vector<double> answers = answer(arch, entry, rows, chunk * step, encoded, stepped);
    Score& score = chunks[chunk];
    score.rows = std::ssize(answers) / width;
    Index column = 0;
    for (Index t = 0; t < arch.targets(); ++t) {
      const Index count = schema.targets[t].answers();
      const auto trivial = std::span(entry.scaling.baseline).subspan(column, count);
      std::vector<double> persisting;
      const auto baseline_at = [&](Index row) -> std::span<const double> {
        const double last =
            schema.tells_next_class() ? encoder_.target(t, encoder_.previous(row)) : -1;
        if (!(last >= 0)) return trivial;
        const double stays = entry.scaling.baseline[width + t];
        persisting.assign(trivial.begin(), trivial.end());
        for (double& share : persisting) share *= 1 - stays;
        persisting[static_cast<Index>(last)] += stays;
        return persisting;
      };
      MetricSums& tally = score.targets.emplace_back();
      for (Index i = 0; i < score.rows && !std::isnan(trivial.front()); ++i) {
        const Index row = rows[chunk * step + i];
        if (const double truth = encoder_.target(t, row); !std::isnan(truth)) {
          tally.add(schema, truth, encoder_.weight(row),
                    std::span(answers).subspan(i * width + column, count), baseline_at(row));
        }
      }
      column += count;
    }
  });
  Score total{.rows = 0, .targets = std::vector<MetricSums>(arch.targets())};
  for (const Score& chunk : chunks) total += chunk;
  return total;
}

}  // namespace shoal
