#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backend/device.h"
#include "model/trained_model.h"

namespace shoal {

/// Runs an id's nets and turns their outputs into answers. Training's scores, eval and predict all
/// use it, but for the tokens that a Transcriber gives.
class Predictor {
 public:
  /// The rows that are encoded and run at a time, but for those of a whole series.
  static constexpr Index kMostChunkRows = 4096;

  /// Gets a row of the table and its answers, all NaN for a target that has none. It is called
  /// from many threads.
  using Sink = std::function<void(Index row, std::span<const double> answers)>;

  /// With `encog`, the one entry is that network, on inputs as they are. If it has context units,
  /// the rows of a call are a sequence: from the saved context to predict, and from a reset to
  /// score. Those that are not usable then belong among them.
  Predictor(const Encoder& encoder, Device& device, ThreadPool& pool,
            const EgNetwork* encog = nullptr)
      : encoder_(encoder), device_(device), pool_(pool), encog_(encog) {}

  /// `rows` are Encoder::ends(). The sink gets all the rows of their sequences.
  void predict(const Architecture& arch, const Entry& entry, std::span<const Index> rows,
               const Sink& sink) const;

  /// `encoded`, if given, holds `rows` as the entry's scaling encodes them.
  [[nodiscard]] Score score(const Architecture& arch, const Entry& entry,
                            std::span<const Index> rows, const RowSource* encoded = nullptr) const;

 private:
  /// The answers, row by row, for the chunk of `rows` that starts at `first`. `stepped`, unless it
  /// is empty, has the outputs for all of `rows`.
  [[nodiscard]] std::vector<double> answer(const Architecture& arch, const Entry& entry,
                                           std::span<const Index> rows, Index first,
                                           const RowSource* encoded,
                                           std::span<const float> stepped) const;
  [[nodiscard]] bool has_context() const { return encog_ != nullptr && encog_->is_recurrent(); }
  [[nodiscard]] Index chunk_rows(const Entry& entry) const;
  /// On a GPU, each chunk in flight has its rows and a copy of the weights.
  [[nodiscard]] Index chunks_at_once(const Entry& entry) const;

  const Encoder& encoder_;
  Device& device_;
  ThreadPool& pool_;
  const EgNetwork* encog_;
};

}  // namespace shoal
