#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/schema_json.h"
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
  static Model model(std::shared_ptr<const Fleet> fleet, std::filesystem::path file) {
    return {std::move(fleet), std::move(file)};
  }
  static const Fleet& fleet(const Model& model) { return *model.fleet_; }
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
