#include "data/table/encoded_rows.h"

#include <algorithm>
#include <numeric>

#include "data/table/table_rows.h"

namespace shoal {
namespace {

double encoded_bytes(const Encoder& encoder, Index rows) {
  return static_cast<double>(rows) * static_cast<double>(encoder.shape().fields()) * sizeof(float);
}

/// A window would encode each of its rows again and again.
bool can_encode_on_demand(const Encoder& encoder) {
  return encoder.frame().mapped() != nullptr && encoder.shape().lags + encoder.shape().lead == 1;
}

std::vector<bool> live_in(const StepTable& steps) {
  std::vector<bool> live(steps.inputs);
  Index dead = steps.inputs;
  for (Index step = 0; step < steps.size && dead > 0; ++step) {
    for (Index input = 0; input < steps.inputs; ++input) {
      if (steps.data[step * steps.inputs + input] == 0 || live[input]) continue;
      live[input] = true;
      --dead;
    }
  }
  return live;
}

}  // namespace

EncodedRows::EncodedRows(const Encoder& encoder, std::span<const Index> rows,
                         const Scaling& scaling, ThreadPool& pool, double most_held_bytes)
    : encoder_(encoder), rows_(rows) {
  if (encoder.schema().reach() != Reach::row) {
    stepped_.emplace(encoder.encode_steps(rows, scaling, pool));
    return;
  }
  if (encoded_bytes(encoder, size()) <= most_held_bytes || !can_encode_on_demand(encoder)) {
    held_ = encoder.encode(rows, scaling, pool);
    return;
  }
  mapped_ = encoder.frame().mapped();
  scaling_ = scaling;
  mean_weight_ = encoder.mean_weight(rows);
}

double EncodedRows::bytes_needed(const Encoder& encoder, Index rows) {
  const double all = encoded_bytes(encoder, rows);
  if (const Schema& schema = encoder.schema(); schema.reach() != Reach::row) {
    // The validation rows of a series have all of its steps too.
    const Index floats = schema.inputs() * (schema.all_lags ? 2 : 1) + encoder.shape().targets + 1;
    return static_cast<double>(rows) *
           static_cast<double>(floats * sizeof(float) + sizeof(History));
  }
  return can_encode_on_demand(encoder) ? std::min(all, 2 * kMostHeldBytes) : all;
}

TableRows EncodedRows::encode(std::span<const Index> table_rows) const {
  TableRows records(encoder_.shape(), std::ssize(table_rows));
  encoder_.write(table_rows, scaling_, mean_weight_, records.record(0));
  return records;
}

void EncodedRows::fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  if (held_) return held_->fill(ops, rows, tile);
  if (stepped_) return stepped_->fill(ops, rows, tile);
  thread_local std::vector<Index> places;
  places.resize(rows.size());
  std::ranges::transform(rows, places.begin(), [&](Index row) { return rows_[row]; });
  const TableRows records = encode(places);
  std::iota(places.begin(), places.end(), 0);
  records.fill(ops, places, tile);
}

void EncodedRows::prefetch(std::span<const Index> rows) const {
  if (held_) return held_->prefetch(rows);
  if (stepped_) return;
  for (const Index row : rows)
    prefetch_record(mapped_->first + rows_[row] * mapped_->stride, mapped_->stride);
}

std::vector<bool> EncodedRows::live_inputs() const {
  if (held_) return held_->live_inputs();
  if (stepped_) return live_in(stepped_->steps());
  const Index piece = std::min<Index>(256, ceil_div(1 << 22, encoder_.shape().fields()));
  std::vector<bool> live(encoder_.shape().dense + encoder_.shape().one_hot);
  for (Index first = 0; first < size() && std::ranges::count(live, false) > 0; first += piece) {
    const auto found = encode(rows_.subspan(first, std::min(piece, size() - first))).live_inputs();
    for (std::size_t i = 0; i < live.size(); ++i) live[i] = live[i] || found[i];
  }
  return live;
}

}  // namespace shoal
