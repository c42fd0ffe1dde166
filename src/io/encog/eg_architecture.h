#pragma once

#include <string_view>

#include "io/encog/eg_network.h"

namespace shoal {

/// The layers that encog-c makes of a text such as "?:B->SIGMOID->4:B->SIGMOID->?", with no weights
/// yet. The first `?` is `inputs` and the second `ideals`. Throws a UsageError.
EgNetwork parse_eg_architecture(std::string_view text, Index inputs, Index ideals);

}  // namespace shoal
