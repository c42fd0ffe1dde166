#pragma once

#include <memory>
#include <span>
#include <vector>

#include "nn/ops/row_source.h"

namespace shoal {

class Device;
class Weights;
using Snapshot = std::shared_ptr<const Weights>;

/// One net's weights at some moment, wherever its device keeps them. The device and the
/// architecture must outlive them.
class Weights {
 public:
  static constexpr float kUnsound = 1e8F;

  virtual ~Weights() = default;

  [[nodiscard]] virtual double loss(const RowSource& rows) const = 0;
  /// Whether each is smaller than kUnsound. An update can overflow with no loss to show it.
  [[nodiscard]] virtual bool are_sound() const = 0;
  /// These, moved by `share` of the way to `other`, which have the same origin.
  [[nodiscard]] virtual Snapshot toward(const Weights& other, float share) const = 0;
  [[nodiscard]] virtual std::vector<float> read() const = 0;
};

/// A copy of `values` in the host's memory.
Snapshot host_weights(Device& device, const Architecture& arch, std::span<const float> values);
/// The same with no copy. The values must outlive it, and not change.
Snapshot borrowed_weights(Device& device, const Architecture& arch, std::span<const float> values);

bool are_sound(std::span<const float> weights);

}  // namespace shoal
