#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/job.h"
#include "data/groups.h"
#include "model/predictor.h"
#include "report/score_report.h"

namespace shoal {

/// A model applied to new rows: it reads them, and finds each one's net.
class Application {
 public:
  /// Throws if no row has a net, or with `strict` if any has none.
  Application(const Fleet& fleet, const Data& data, const Settings& settings, Encoder::Use use);

  Frame predict();
  Evaluation evaluate();

  [[nodiscard]] Index rows_without_net() const { return rows_without_net_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::shared_ptr<const Frame> read(const Data& data, Encoder::Use use);
  /// Those of the model's that the data must have, or with --id happens to have.
  [[nodiscard]] std::vector<std::string> id_columns() const;
  void find_entries();

  const Fleet& fleet_;
  Settings settings_;
  const Entry* chosen_;  ///< By --id.
  std::vector<std::string> warnings_;
  Engine engine_;
  std::shared_ptr<const Frame> frame_;
  Columns columns_;
  Groups groups_;
  Encoder encoder_;
  Predictor predictor_;
  std::vector<const Entry*> entries_;  ///< For each group; null where it has no net.
  Index rows_without_net_ = 0;
};

}  // namespace shoal
