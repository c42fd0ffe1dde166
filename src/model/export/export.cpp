#include "model/export/export.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/hash.h"
#include "model/export/id_files.h"
#include "model/export/onnx_forecaster.h"
#include "model/export/onnx_predictor.h"

namespace shoal {
namespace {

std::string json_array(const std::vector<std::string>& names) {
  std::string json;
  for (const std::string& name : names) {
    json += json.empty() ? "[\"" : ", \"";
    for (const char c : name) {
      const bool plain = (c & 0xFF) >= ' ' && c != '"' && c != '\\';
      json += plain ? std::string(1, c) : fmt::format("\\u{:04x}", c & 0xFF);
    }
    json += '"';
  }
  return json + ']';
}

class Exporter {
 public:
  Exporter(const TrainedModel& model, const std::string& path, const std::optional<std::string>& id)
      : model_(model), as_header_(has_extension(path, ".h")), is_series_(model.schema.forecasts()) {
    if (is_series_ && as_header_) fail("a C header cannot hold a forecaster; convert it to .onnx");
    if (model.schema.events)
      fail(
          "an ONNX graph cannot hold events; to export a forecaster, give them as --known columns "
          "in place of --events");
    files_ = files_for_ids(model, candidates(id), path, id.has_value());
    for (const IdFile& file : files_) ++prefixes_[c99::prefix_for(file.path)];
  }

  Exported run() {
    result_.files = write_files(
        files_, [&](const IdFile& file) { return as_header_ ? header(file) : onnx_file(file); });
    return std::move(result_);
  }

 private:
  std::vector<IdNet> candidates(const std::optional<std::string>& id) {
    std::vector<IdNet> all;
    for (const GroupModel& group : model_.select(id)) {
      const Index steps = is_series_ ? onnx::steps_needed(model_, group) : 0;
      all.push_back({group.id, is_series_ ? steps > 0 : group.is_trained()});
      if (!all.back().is_trained) result_.without_net.push_back(group.id);
      if (steps > 0 && group.series->steps < steps) result_.too_short.push_back(group.id);
    }
    return all;
  }

  std::string header(const IdFile& file) {
    std::string prefix = c99::prefix_for(file.path);
    if (prefixes_[prefix] > 1) prefix += fmt::format("_{:08x}", hash_bytes(file.id, 0) >> 32);
    const Portable portable(model_, *model_.find(file.id));
    c99::Footprint own;
    std::string text = c99::header(portable, file.id, prefix, own);
    if (&file == &files_.front()) {
      result_.manifest = {portable.schema, portable.input_columns};
      result_.prefix = prefix;
    }
    const c99::Footprint most = result_.footprint.value_or(own);
    result_.footprint = {std::max(most.state, own.state), std::max(most.stack, own.stack),
                         std::max(most.data, own.data), std::max(most.code, own.code)};
    return text;
  }

  Manifest fill(onnx::Graph& graph, const std::string& id) const {
    if (is_series_) return onnx::add_forecaster(graph, model_, *model_.find(id));
    const Portable portable(model_, *model_.find(id));
    onnx::add_predictor(graph, portable);
    return {portable.schema, portable.input_columns};
  }

  std::string onnx_file(const IdFile& file) {
    onnx::Graph graph("shoal");
    const Manifest manifest = fill(graph, file.id);
    if (&file == &files_.front()) result_.manifest = manifest;
    std::map<std::string, std::string> metadata;
    if (!model_.schema.by.empty()) metadata["id"] = file.id;
    for (const auto& [key, names] : manifest.lists) metadata[std::string(key)] = json_array(names);
    return graph.model(manifest.rows, metadata);
  }

  const TrainedModel& model_;
  bool as_header_;
  bool is_series_;
  std::vector<IdFile> files_;
  std::map<std::string, Index> prefixes_;  ///< How many of the files' names give each.
  Exported result_;
};

}  // namespace

bool names_export(const std::string& path) {
  return has_extension(path, ".onnx") || has_extension(path, ".h");
}

Exported export_model(const TrainedModel& model, const std::string& path,
                      const std::optional<std::string>& id) {
  return Exporter(model.part_for(id), path, id).run();
}

}  // namespace shoal
