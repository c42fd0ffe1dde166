// What a sanitizer's build precompiles besides the standard headers. Clang loads only the parts of
// a precompiled header that a unit uses, and keeps the templates that were instantiated in it.

#pragma once

#include <nlohmann/json.hpp>

#include "base/archive.h"
#include "model/trained_model.h"
#include "model/training/train_options.h"
#include "train/dist/engine.h"

namespace shoal {

inline void instantiate_json() {
  auto json = nlohmann::ordered_json::parse(std::string_view("{}"));
  json["list"] = {{"number", 1.0}, {"text", json.dump()}};
}

}  // namespace shoal
