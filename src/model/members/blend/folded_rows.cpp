#include "model/members/blend/folded_rows.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/cpu_ops.h"
#include "base/aligned.h"
#include "data/table/target_means.h"
#include "model/table/answers.h"

namespace shoal {

FoldedRows::FoldedRows(const Encoder& encoder, std::span<const Index> rows, const Scaling& scaling,
                       const RowFolds& folds, const BlendRecipe& recipe,
                       const TableEncoding* earlier, bool are_further_rows, ThreadPool& pool)
    : encoder_(encoder),
      rows_(rows),
      scaling_(scaling),
      weights_(encoder.training_weights(rows, scaling)),
      training_(folds.count),
      held_out_(folds.count),
      encoding_(choose_encoding(encoder, rows, scaling, recipe.ramps, recipe.one_hots, pool)) {
  if (earlier != nullptr) {
    const TableEncoding fresh = std::exchange(encoding_, *earlier);
    encoding_.widen(fresh);
  }
  for (Index fold = 0; fold < folds.count; ++fold) {
    for (Index row = 0; row < size(); ++row) {
      if (folds.trains(fold, row)) training_[fold].push_back(row);
      if (folds.fold_of(row) == fold) held_out_[fold].push_back(row);
    }
  }
  const MeanRows mean_rows{encoder, rows, weights_, scaling, folds};
  if (earlier == nullptr) choose_target_means(mean_rows, pool, encoding_);
  means_ = fit_target_means(mean_rows, are_further_rows, pool, encoding_);
  records_.emplace(encoder, rows, scaling, encoding_, pool);
  measure_inputs();
}

void FoldedRows::measure_inputs() {
  constexpr Index kMostRows = 16384;
  constexpr Index kTileRows = 64;
  std::vector<Index> places(size());
  std::iota(places.begin(), places.end(), 0);
  places = some_of(places, kMostRows);
  const Bins plain = encoding_.bins();
  const Index inputs = plain.inputs();
  Floats tile(inputs * kTileRows);
  std::vector<float> firsts(inputs);
  std::vector<double> sums(inputs);
  std::vector<double> squares(inputs);
  for (Index done = 0; done < std::ssize(places); done += kTileRows) {
    const Index count = std::min(kTileRows, std::ssize(places) - done);
    records_->fill(CpuOps::best(), std::span(places).subspan(done, count), plain.fields(),
                   {tile.data(), kTileRows});
    plain.expand(count, {tile.data(), kTileRows});
    for (Index input = 0; input < inputs; ++input) {
      const std::span values(&tile[input * kTileRows], count);
      if (done == 0) firsts[input] = values.front();
      float sum = 0;
      float square = 0;
      for (const float value : values) {
        sum += value - firsts[input];
        square += (value - firsts[input]) * (value - firsts[input]);
      }
      sums[input] += sum;
      squares[input] += square;
    }
  }
  for (Index input = 0; input < inputs; ++input) {
    const double mean = sums[input] / static_cast<double>(places.size());
    centers_.push_back(firsts[input] + static_cast<float>(mean));
    variances_.push_back(static_cast<float>(
        std::max(0.0, squares[input] / static_cast<double>(places.size()) - mean * mean)));
  }
}

Bins FoldedRows::bins(bool with_ramps) const {
  Bins own = encoding_.bins(with_ramps);
  own.centers.assign(centers_.begin(), centers_.begin() + own.inputs());
  own.gains.assign(own.inputs(), 1);
  return own;
}

std::vector<float> FoldedRows::truths(Loss loss) const {
  const Index targets = std::ssize(schema().targets);
  std::vector<float> all(size() * (targets + 1) + Records::kSlack);
  for (Index t = 0; t < targets; ++t)
    encoder_.fitted_targets()[t].write(rows_, scale_for(loss, scaling_.targets[t]), NAN, &all[t],
                                       targets + 1);
  // Rows that go on from an earlier model's may be negative where those never were.
  for (float& value : all) value = has_log_link(loss) && value < 0 ? 0 : value;
  for (Index row = 0; row < size(); ++row) all[row * (targets + 1) + targets] = weights_[row];
  return all;
}

BinnedRows FoldedRows::source(Index fold, std::span<const Index> places, Bins bins,
                              std::span<const float> truths) const {
  return {*records_,
          std::move(bins),
          {places, std::ssize(schema().targets), truths.data(),
           means_.empty() ? nullptr : means_[fold].data()}};
}

}  // namespace shoal
