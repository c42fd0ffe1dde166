#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "shoal/options.h"
#include "shoal/report.h"
#include "shoal/table.h"

namespace shoal {

struct TrainedModel;

struct Prediction {
  /// The `by`, `sequence` and `time` columns, any column of recordings, `prediction`
  /// (`prediction_NAME` for several targets), then `p_CLASS` for classes or `q0.1` and so on for
  /// quantiles. Missing where there is no answer.
  Table table;
  Report report;
};

/// One net or a fleet, with all that it needs to read new data. It never changes, so copies are
/// cheap and any number of threads may use it at once.
///
/// With the option `output`, each job also writes its result to that file, whole or not at all.
class SHOAL_API Model {
 public:
  /// From a .shoal file or an Encog network. Throws for a file that is cut off, altered or no
  /// model.
  [[nodiscard]] static Model load(const std::filesystem::path& path);
  /// Replaces `path` only once the new file is complete. A name that ends in .eg gets an Encog
  /// network, or for a fleet one beside it for each id, as docs/how-to/encog.md describes. So do
  /// .onnx and .h, for the graph and the C header of docs/how-to/export.md.
  void save(const std::filesystem::path& path) const;

  /// The same two for a file's contents in memory. bytes() gives those of a .shoal file.
  [[nodiscard]] static Model from_bytes(std::string_view bytes);
  [[nodiscard]] std::string bytes() const;

  /// A row for each row of `data`, in order. Columns are matched by name; others may be present.
  /// A forecaster predicts each row from the steps before it. Each row of a sequence gets the whole
  /// sequence's answer. No call leaves any state; a Stream does.
  Prediction predict(const Data& data, const Options& options = {}) const;
  /// A row for each of the horizon's steps after each series' history.
  Prediction forecast(const Data& history, const Options& options = {}) const;
  /// The same, with `future` in place of the option of that name.
  Prediction forecast(const Data& history, const Data& future, const Options& options) const;
  /// The rows of forecast() for a forecaster, or else of predict(), with parts that add up to each
  /// prediction: `level`, `season`, `events` and each known column; or `base` and each feature. For
  /// classes they add up to the log odds of the second of two, or of the predicted one of more.
  Prediction explain(const Data& data, const Options& options = {}) const;
  Prediction explain(const Data& history, const Data& future, const Options& options) const;
  /// For the task `ctc`, a row for each token: the columns that name its recording or sequence,
  /// then `token`, `start`, `end` and `probability`. Times are seconds of sound, or else frames or
  /// rows. The tokens are those of the target column if `data` has it, or else the recognised ones.
  Prediction align(const Data& data, const Options& options = {}) const;
  /// Scores, overall and for each id, beside the baseline's. `data` must hold the targets.
  Report evaluate(const Data& data, const Options& options = {}) const;
  /// What the model is, and how each net's training ended.
  Report info(const Options& options = {}) const;
  /// The same with charts, as one self-contained HTML page.
  std::string report(const Options& options = {}) const;
  /// For a forecaster, that page with a plot of each series in `data`. A model holds no rows.
  /// The page is the text of the result, whose warnings are about the data.
  Report report(const Data& data, const Options& options) const;
  /// The same, where `future` has the known columns of the steps to forecast.
  Report report(const Data& data, const Data& future, const Options& options) const;

 private:
  friend struct Internals;
  Model(std::shared_ptr<const TrainedModel> model, std::string file)
      : model_(std::move(model)), file_(std::move(file)) {}
  std::shared_ptr<const TrainedModel> model_;
  std::string file_;
};

}  // namespace shoal
