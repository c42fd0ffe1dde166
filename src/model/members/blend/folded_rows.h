#pragma once

#include <span>
#include <vector>

#include "data/table/binned_rows.h"
#include "data/table/holdout.h"
#include "data/table/sampling.h"
#include "model/members/blend/recipe.h"

namespace shoal {

/// One id's rows in folds, encoded for all the nets of its blend. Rows go by their places here.
class FoldedRows {
 public:
  /// An `earlier` encoding is kept and widened. These rows replace those of its target means,
  /// unless they `are_further_rows`. The other arguments must outlive it.
  FoldedRows(const Encoder& encoder, std::span<const Index> rows, const Scaling& scaling,
             const RowFolds& folds, const BlendRecipe& recipe, const TableEncoding* earlier,
             bool are_further_rows, ThreadPool& pool);
  FoldedRows(const FoldedRows&) = delete;
  FoldedRows& operator=(const FoldedRows&) = delete;

  [[nodiscard]] const Encoder& encoder() const { return encoder_; }
  [[nodiscard]] const Schema& schema() const { return encoder_.schema(); }
  [[nodiscard]] const Scaling& scaling() const { return scaling_; }
  [[nodiscard]] const TableEncoding& encoding() const { return encoding_; }
  [[nodiscard]] std::span<const Index> rows() const { return rows_; }
  [[nodiscard]] std::span<const float> weights() const { return weights_; }
  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] Index folds() const { return std::ssize(training_); }

  // With one fold, both are all the rows.
  [[nodiscard]] std::span<const Index> training(Index fold) const { return training_[fold]; }
  [[nodiscard]] std::span<const Index> held_out(Index fold) const { return held_out_[fold]; }

  /// With every input centred.
  [[nodiscard]] Bins bins(bool with_ramps) const;
  /// Of each input. One of 0 tells nothing.
  [[nodiscard]] std::span<const float> variances() const { return variances_; }

  /// Each row's targets as a net with that loss learns them, and then its weight.
  [[nodiscard]] std::vector<float> truths(Loss loss) const;
  /// Some rows as the nets of a fold see them. It refers to `places` and `truths`.
  [[nodiscard]] BinnedRows source(Index fold, std::span<const Index> places, Bins bins,
                                  std::span<const float> truths) const;

 private:
  void measure_inputs();

  const Encoder& encoder_;
  std::span<const Index> rows_;
  const Scaling& scaling_;
  std::vector<float> weights_;
  std::vector<std::vector<Index>> training_;
  std::vector<std::vector<Index>> held_out_;
  TableEncoding encoding_;
  std::vector<std::vector<float>> means_;  ///< For each fold.
  std::optional<BinnedRecords> records_;
  std::vector<float> centers_;
  std::vector<float> variances_;
};

}  // namespace shoal
