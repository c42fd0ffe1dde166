#include "train/dist/packed_rows.h"

#include "backend/cpu/records.h"
#include "data/table/table_rows.h"

namespace shoal {

PackedRows::PackedRows(const RowSource& source, const Architecture& arch, Index count)
    : size_(count), fields_(arch.fields()), records_(count * fields_ + Records::kSlack) {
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
  return sizeof(float) * (static_cast<double>(source.size()) * static_cast<double>(arch.fields()) +
                          static_cast<double>(table.size * table.inputs));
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
