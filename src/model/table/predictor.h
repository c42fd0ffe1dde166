#pragma once

#include <functional>

#include "model/table/metric_sums.h"
#include "model/table/table_member.h"

namespace shoal {

/// Runs a group's member and turns its outputs into answers. Training's scores, eval and predict
/// all use it, but for the tokens that a Transcriber gives.
class Predictor {
 public:
  /// The rows that are encoded and run at a time, but for those of a whole series.
  static constexpr Index kMostChunkRows = 4096;
  /// Gets a row of the table and its answers, all NaN for a target that has none. It is called
  /// from many threads.
  using Sink = std::function<void(Index row, std::span<const double> answers)>;

  Predictor(const Encoder& encoder, Device& device, ThreadPool& pool)
      : encoder_(encoder), device_(device), pool_(pool) {}

  /// `rows` are Encoder::ends(). The sink gets all the rows of their sequences.
  void predict(const TableMember& member, const Scaling& scaling, std::span<const Index> rows,
               const Sink& sink) const;

  /// Rows x Schema::answers(). `encoded`, if given, holds the rows as `scaling` encodes them.
  [[nodiscard]] std::vector<double> answers(const TableMember& member, const Scaling& scaling,
                                            std::span<const Index> rows,
                                            const RowSource* encoded = nullptr) const;

  /// `rows` are usable, unless the member is sequential.
  [[nodiscard]] Score score(const TableMember& member, const Scaling& scaling,
                            std::span<const Index> rows, const RowSource* encoded = nullptr) const;

 private:
  /// Calls visit(place of a chunk, its rows, their answers row by row) from many threads.
  void for_each_chunk(const TableMember& member, const Scaling& scaling,
                      std::span<const Index> rows, const RowSource* encoded, bool is_scored,
                      const std::function<void(Index, std::span<const Index>,
                                               std::span<const double>)>& visit) const;
  [[nodiscard]] Index chunk_rows(const TableMember& member) const;

  const Encoder& encoder_;
  Device& device_;
  ThreadPool& pool_;
};

}  // namespace shoal
