#pragma once

#include <functional>
#include <vector>

#include "base/index.h"

namespace shoal {

/// Gives some numbers, always as many, when only the inputs that are marked have their own values.
using PartialAnswers = std::function<std::vector<double>(const std::vector<bool>& present)>;

/// Splits the answers with all inputs into those with none, and what each input adds: its Shapley
/// value, the mean of what it adds when the inputs come one after another.
///
/// It takes a few orders and their reverses, with about `calls` calls or at least two for each
/// input. The parts always add up. They are exact for up to three inputs, and for any number that
/// interact only in pairs.
std::vector<std::vector<double>> shapley_parts(Index inputs, Index calls,
                                               const PartialAnswers& answers);

}  // namespace shoal
