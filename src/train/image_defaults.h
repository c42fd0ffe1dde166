#pragma once

#include <string>

#include "nn/volume.h"

namespace shoal {

/// The --net for images or sequences: convolution and pooling until little is left of each axis,
/// then one dense layer.
std::string usual_image_net(const Volume& image, bool with_dropout);

}  // namespace shoal
