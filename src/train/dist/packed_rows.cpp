#include "train/dist/packed_rows.h"

#include "backend/cpu/records.h"
#include "data/table/table_rows.h"

namespace shoal {

namespace {

Index record_fields(const RowSource& source, const Architecture& arch) {
  return source.bins() != nullptr ? source.bins()->fields() + arch.targets() + 1 : arch.fields();
}

/// The compact form of a source's rows, as if those were its inputs.
class CompactRows final : public RowSource {
 public:
  explicit CompactRows(const RowSource& source) : source_(source) {}

  [[nodiscard]] Index size() const override { return source_.size(); }
  void fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const override {
    source_.fill_binned(ops, rows, tile, tile.from_unit(source_.bins()->fields()));
  }

 private:
  const RowSource& source_;
};

}  // namespace

PackedRows::PackedRows(const RowSource& source, const Architecture& arch, Index count)
    : size_(count),
      fields_(record_fields(source, arch)),
      records_(count * fields_ + Records::kSlack) {
  if (source.bins() != nullptr) {
    bins_ = *source.bins();
    write_records(CompactRows(source), fields_, nullptr, 0, count, records_.data());
    return;
  }
  write_records(source, fields_, nullptr, 0, count, records_.data());
  if (!arch.reads_steps()) return;
  const StepTable table = source.steps();
  step_inputs_ = table.inputs;
  step_count_ = count == source.size() ? table.size : 0;
  for (Index row = 0; row < count; ++row) {
    const History history = source.history(row);
    histories_.insert(histories_.end(), {history.first, history.last});
    step_count_ = std::max(step_count_, history.last + 1);
    if (!arch.labels_steps()) continue;
    const Transcript transcript = source.transcript(row);
    labels_.insert(labels_.end(), transcript.labels.begin(), transcript.labels.end());
    label_ends_.push_back(std::ssize(labels_));
    transcript_weights_.push_back(transcript.weight);
  }
  steps_.resize(step_count_ * step_inputs_ + kVectorPad);
  std::copy_n(table.data, step_count_ * step_inputs_, steps_.begin());
}

double PackedRows::bytes_needed(const RowSource& source, const Architecture& arch) {
  const StepTable table = source.steps();
  return sizeof(float) *
         (static_cast<double>(source.size()) * static_cast<double>(record_fields(source, arch)) +
          static_cast<double>(table.size * table.inputs));
}

void PackedRows::fill(const Ops& ops, std::span<const Index> rows, const Tile& tile) const {
  if (bins_) return fill_expanded(ops, rows, tile);
  ops.gather({records_.data(), fields_, fields_}, rows, tile);
}

void PackedRows::fill_binned(const Ops& ops, std::span<const Index> rows, const Tile& inputs,
                             const Tile& truths) const {
  const Index compact = bins_->fields();
  ops.gather({records_.data(), fields_, compact}, rows, inputs);
  ops.gather({records_.data() + compact, fields_, fields_ - compact}, rows, truths);
}

void PackedRows::prefetch(std::span<const Index> rows) const {
  for (const Index row : rows) prefetch_record(&records_[row * fields_], fields_);
}

Transcript PackedRows::transcript(Index row) const {
  if (label_ends_.empty()) return {};
  return {std::span(labels_).first(label_ends_[row]).subspan(row == 0 ? 0 : label_ends_[row - 1]),
          transcript_weights_[row]};
}

}  // namespace shoal
