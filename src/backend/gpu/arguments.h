#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "backend/gpu/gpu.h"
#include "base/fail.h"
#include "nn/ops/ops.h"

namespace shoal {

/// A size for a kernel's `int`.
inline std::int32_t as_int(Index size) {
  if (!std::in_range<std::int32_t>(size))
    fail_device("a layer of {} values is too large for a GPU; use --device cpu", size);
  return static_cast<std::int32_t>(size);
}

/// Launches a kernel. Each Tile or StepTile among `values` becomes its address, stride and net
/// stride, and a Volume or a Slide the parameters of that name in kernels/scan.cl.
template <class... Values>
void launch_on_tiles(const Program& program, std::string_view kernel, const Grid& grid,
                     const Values&... values) {
  std::vector<Argument> arguments;
  arguments.reserve(3 * sizeof...(values));
  const auto add = [&]<class Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, Tile> || std::is_same_v<Value, StepTile>) {
      arguments.insert(arguments.end(), {value.data, value.stride, value.net_stride});
    } else if constexpr (std::is_same_v<Value, Volume>) {
      for (const Index size :
           {value.channels, value.height, value.width, value.channel_step(), value.place_step()})
        arguments.emplace_back(as_int(size));
    } else if constexpr (std::is_same_v<Value, Slide>) {
      for (const Index size : {value.taps, value.stride, value.dilation, value.before})
        arguments.emplace_back(as_int(size));
    } else {
      arguments.emplace_back(value);
    }
  };
  (add(values), ...);
  program.launch(kernel, grid, arguments);
}

}  // namespace shoal
