#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nn/architecture.h"

namespace shoal {

/// Reads hidden layers written as "64,32:tanh", "conv:16:3x3:relu,maxpool:2" or "none". Throws a
/// UsageError.
std::vector<LayerSpec> parse_net(std::string_view text);

/// The inverse of parse_net, with every activation spelled out.
std::string format_net(const Architecture& arch);

/// The sizes from input to output: "24-32-32-1", or "1x28x28-16x26x26-10".
std::string format_shape(const Architecture& arch);

/// In the order of its units, as NumPy gives a shape.
std::vector<Index> sizes_of(const Volume& volume);

/// Those sizes: "3x32x32", "32x32x3" or "24".
std::string format_volume(const Volume& volume);

}  // namespace shoal
