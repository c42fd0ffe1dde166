#include "data/table/binned_rows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/aligned.h"
#include "kernels/binned_recipe.h"

namespace shoal {
namespace {

#include "data/table/binned_recipe.cl"

[[maybe_unused]] const bool kBinnedKernelIsRegistered =
    register_row_kernel("binned", [] { return std::string(kernels::binned_recipe); });

}  // namespace

BinnedRecords::BinnedRecords(const Encoder& encoder, std::span<const Index> rows,
                             const Scaling& scaling, const TableEncoding& encoding,
                             ThreadPool& pool, double most_held_bytes)
    : encoder_(encoder),
      rows_(rows),
      scaling_(scaling),
      encoding_(encoding),
      fields_(encoding.bins().fields()) {
  if (encoder.frame().mapped() != nullptr &&
      static_cast<double>(size() * fields_) * sizeof(float) > most_held_bytes)
    return;
  held_.resize(size() * fields_ + Records::kSlack);
  constexpr Index kTaskRows = 4096;
  pool.for_each(ceil_div(size(), kTaskRows), [&](Index task) {
    const Index first = task * kTaskRows;
    encoding.encode(encoder, scaling, rows.subspan(first, std::min(kTaskRows, size() - first)),
                    &held_[first * fields_]);
  });
}

double BinnedRecords::bytes_needed(const Encoder& encoder, Index rows) {
  const auto count = static_cast<double>(rows);
  const double records = count * sizeof(float) * 2 * static_cast<double>(encoder.shape().fields());
  constexpr double kForEachRow = 100;
  constexpr double kForEachAnswer = 80;
  return (encoder.frame().mapped() != nullptr ? std::min(records, kMostHeldBytes) : records) +
         count * (kForEachRow + kForEachAnswer * static_cast<double>(encoder.schema().answers()));
}

void BinnedRecords::fill(const Ops& ops, std::span<const Index> places, Index fields,
                         const Tile& tile) const {
  if (!held_.empty()) return ops.gather({held_.data(), fields_, fields}, places, tile);
  std::vector<Index> rows(places.size());
  std::ranges::transform(places, rows.begin(), [&](Index place) { return rows_[place]; });
  std::vector<float> records(rows.size() * fields_ + Records::kSlack);
  encoding_.encode(encoder_, scaling_, rows, records.data());
  std::iota(rows.begin(), rows.end(), 0);
  ops.gather({records.data(), fields_, fields}, rows, tile);
}

void BinnedRecords::prefetch(Index place) const {
  constexpr Index kLineFloats = kCacheLine / sizeof(float);
  for (Index field = 0; field < fields_ && !held_.empty(); field += 4 * kLineFloats)
    prefetch_record(&held_[place * fields_ + field], fields_ - field);
}

void BinnedRows::fill_binned(const Ops& ops, std::span<const Index> rows, const Tile& inputs,
                             const Tile& truths) const {
  thread_local std::vector<Index> places;
  places.resize(rows.size());
  std::ranges::transform(rows, places.begin(), [&](Index row) { return parts_.places[row]; });
  records_.fill(ops, places, bins_.fields(), inputs);
  if (const Index means = records_.encoding().mean_fields(); parts_.means != nullptr && means > 0)
    ops.gather({parts_.means, means, means}, places, inputs.from_unit(bins_.dense - means));
  if (parts_.truths != nullptr) {
    ops.gather({parts_.truths, parts_.targets + 1, parts_.targets + 1}, places, truths);
  } else {
    ops.clear(truths.data, (parts_.targets + 1) * truths.stride);
  }
}

std::optional<RowRecipe> BinnedRows::recipe() const {
  if (records_.held().empty() || !std::in_range<int>(records_.size())) return std::nullopt;
  const auto narrow = [](Index number) { return static_cast<int>(number); };
  RowRecipe recipe{"binned"};
  const auto add = [&](const float* values, Index count) {
    return values != nullptr && count > 0 ? recipe.add(std::span(values, count)) : -1;
  };
  const Index means = records_.encoding().mean_fields();
  recipe.write(BinnedPlan{.dense = narrow(bins_.dense),
                          .columns = narrow(std::ssize(bins_.columns)),
                          .one_hot_columns = narrow(bins_.one_hot_columns),
                          .record_fields = narrow(records_.fields()),
                          .mean_fields = narrow(means),
                          .targets = narrow(parts_.targets),
                          .records = recipe.add(records_.held()),
                          .means = add(parts_.means, records_.size() * means),
                          .truths = add(parts_.truths, records_.size() * (parts_.targets + 1)),
                          .centers = add(bins_.centers.data(), std::ssize(bins_.centers)),
                          .gains = add(bins_.gains.data(), std::ssize(bins_.gains))});
  recipe.words.reserve(recipe.words.size() + bins_.columns.size() + parts_.places.size());
  for (const std::span<const Index> numbers : {std::span(bins_.columns), parts_.places})
    std::ranges::transform(numbers, std::back_inserter(recipe.words), narrow);
  return recipe;
}

void BinnedRows::prefetch(std::span<const Index> rows) const {
  constexpr Index kCachedRows = 2048;
  if (records_.size() <= kCachedRows) return;
  for (const Index row : rows) {
    const Index place = parts_.places[row];
    records_.prefetch(place);
    if (parts_.truths != nullptr) prefetch_record(parts_.truths + place * (parts_.targets + 1), 1);
  }
}

}  // namespace shoal
