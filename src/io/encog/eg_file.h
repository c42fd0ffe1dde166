#pragma once

#include <string>
#include <string_view>

#include "io/encog/eg_network.h"

namespace shoal {

/// Whether `path` is for read_eg(): by its name, or by how a regular file starts.
bool is_eg_file(const std::string& path);

/// Throws, with the key or line, for a text that is cut off or inconsistent, and by name for
/// another kind of model or an unknown activation. `source` is what messages call it.
EgNetwork parse_eg(std::string_view text, const std::string& source);
EgNetwork read_eg(const std::string& path);

/// In the form that Encog for Java, .NET and C all read. parse_eg() gives `network` back exactly.
/// Throws for a number that is not finite.
std::string format_eg(const EgNetwork& network);

/// The layers that encog-c makes of a text such as "?:B->SIGMOID->4:B->SIGMOID->?", with no weights
/// yet. The first `?` is `inputs` and the second `ideals`. Throws a UsageError.
EgNetwork parse_eg_architecture(std::string_view text, Index inputs, Index ideals);

}  // namespace shoal
