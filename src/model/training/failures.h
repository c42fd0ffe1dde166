#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/trained_model.h"
#include "nn/optimizer_config.h"

namespace shoal {

/// A sentence for each way in which some of these freshly trained entries failed.
std::vector<std::string> describe_failures(const Schema& schema, std::span<const Entry> entries,
                                           Optimizer optimizer);

/// Warnings about entries that trained but deserve a second look. `validating` says whether the job
/// was meant to hold rows out.
std::vector<std::string> describe_doubts(const Schema& schema, std::span<const Entry> entries,
                                         bool validating);

// The same for a forecaster's series.
std::vector<std::string> describe_failures(const Schema& schema,
                                           std::span<const SeriesEntry* const> series);
std::vector<std::string> describe_doubts(const Schema& schema,
                                         std::span<const SeriesEntry* const> series,
                                         bool validating);

}  // namespace shoal
