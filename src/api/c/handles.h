#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "api/c/boundary.h"
#include "io/frame.h"
#include "shoal/model.h"

// NOLINTBEGIN(readability-identifier-naming)

struct shoal_table {
  std::shared_ptr<shoal::Frame> frame;  ///< Null for files.
  std::vector<std::filesystem::path> paths{};
};

struct shoal_model {
  shoal::Model model;
};

struct shoal_report {
  shoal::Report report;
  bool is_page = false;  ///< Its text is HTML.
};

// NOLINTEND(readability-identifier-naming)

namespace shoal::c {

/// `name` is the argument's.
Data data_of(const shoal_table* table, std::string_view name);
shoal_table* new_table(const Table& table);

inline const Model& model_of(const shoal_model* model) {
  return given(model, "model").model;
}

/// Unless the caller wants none.
inline void give_report(const Report& report, shoal_report** out, bool is_page = false) {
  if (out != nullptr) *out = new shoal_report{report, is_page};
}

}  // namespace shoal::c
