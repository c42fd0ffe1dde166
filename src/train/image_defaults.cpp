#include "train/image_defaults.h"

#include <algorithm>

#include <fmt/format.h>

namespace shoal {

std::string usual_image_net(const Volume& image, bool with_dropout) {
  const bool flat = image.axes == 1;
  const Index most = flat ? 16 : 7;
  const auto pool_for = [&](Index size) -> Index {
    return size > 16 * most ? 4 : size > most ? 2 : 1;
  };
  std::string net;
  Index height = image.height;
  Index width = image.width;
  for (Index filters = 16; net.empty() || std::max(height, width) > most;
       filters = std::min<Index>(2 * filters, 64)) {
    net += fmt::format("conv:{}:{}:padding=same,", filters, flat ? 5 : 3);
    const Index down = pool_for(height);
    const Index across = pool_for(width);
    if (down * across == 1) break;
    net += flat ? fmt::format("maxpool:{},", across) : fmt::format("maxpool:{}x{},", down, across);
    height /= down;
    width /= across;
  }
  return net + (with_dropout ? "dropout:0.25,64" : "64");
}

}  // namespace shoal
