#pragma once

#include <span>

#include "shoal/model.h"

namespace shoal {

struct Merged {
  Model model;
  Report report;
};

/// Joins two or more models that have different ids. Each id is then answered exactly as its own
/// model answered it, even if the models found other categories, classes or shared nets.
///
/// With the option `output` it saves the result there, whole or not at all. Throws if an id is in
/// two of the models, or if they differ in what they predict.
SHOAL_API Merged merge(std::span<const Model> models, const Options& options = {});

}  // namespace shoal
