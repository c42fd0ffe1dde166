#pragma once

#include <string_view>
#include <vector>

#include "train/train_config.h"

namespace shoal {

/// Applies one `--set NAME=VALUE`, and says whether the method's optimizer, loss or layers have
/// that constant.
bool set_constant(std::string_view assignment, TrainConfig& config);
bool is_constant(std::string_view name);
std::vector<std::string_view> constant_names();

}  // namespace shoal
