#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/file/schema_json.h"
#include "model/trained_model.h"
#include "shoal/model.h"

namespace shoal {

/// Each form is made only when asked for, since a large fleet's is large.
struct Report::Content {
  std::function<std::string()> text;
  std::function<Json()> json;
  std::vector<std::string> warnings;
};

/// The library's own way into its public classes.
struct Internals {
  static Report report(Report::Content content) {
    return Report(std::make_shared<const Report::Content>(std::move(content)));
  }
  static Model model(std::shared_ptr<const TrainedModel> model, std::string file) {
    return {std::move(model), std::move(file)};
  }
  static const TrainedModel& trained(const Model& model) { return *model.model_; }
  static const std::string& file(const Model& model) { return model.file_; }
  static Table table(std::shared_ptr<Frame> frame) {
    Table table;
    table.frame_ = std::move(frame);
    return table;
  }
  static std::shared_ptr<const Frame> frame(const Table& table) { return table.frame_; }
};

/// A report whose forms are small, and so are made at once.
Report ready_report(std::string text, Json json, std::vector<std::string> warnings);

}  // namespace shoal
