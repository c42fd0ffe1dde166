#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "backend/matrix/operations.h"

namespace shoal {

class Gpu;

namespace detail {

/// What one device does for matrices of one type. Any thread may call it. No count is 0.
class Backend {
 public:
  Backend(std::string device, Element element, std::shared_ptr<Gpu> gpu = nullptr)
      : device_(std::move(device)), element_(element), gpu_(std::move(gpu)) {}
  virtual ~Backend() = default;

  [[nodiscard]] const std::string& device() const { return device_; }
  [[nodiscard]] Element element() const { return element_; }
  /// The bytes in an element.
  [[nodiscard]] Index width() const { return element_ == Element::float32 ? 4 : 8; }
  /// Null on the CPU.
  [[nodiscard]] const std::shared_ptr<Gpu>& gpu() const { return gpu_; }

  /// Uninitialised.
  [[nodiscard]] virtual Allocation allocate(Index count) const = 0;

  /// Writes the elements of `x`. An operand must be `out` itself, or lie apart from it.
  virtual void map(const Array& x, const Strided& out) const = 0;

  /// Writes the totals of the columns or the rows, each over `divisor`, one after another.
  virtual void fold(Fold fold, const Array& x, ReduceTo to, double divisor, void* totals) const = 0;

  /// Returns the total of all the elements over `divisor`, rounded to their type.
  [[nodiscard]] virtual double fold_all(Fold fold, const Array& x, double divisor) const = 0;

  /// `out` is packed. A sum is taken in the elements' own precision.
  virtual void multiply(const Multiplication& args) const = 0;

  /// Numbers in (0, 1) that are a function of `key` and their position alone.
  virtual void uniform(std::uint64_t key, Index count, void* out) const = 0;

 private:
  std::string device_;
  Element element_;
  std::shared_ptr<Gpu> gpu_;
};

/// That of a device id. A GPU then stays open until the process ends, and so keeps its kernels.
const Backend& find_backend(std::string_view device, Element element);

}  // namespace detail
}  // namespace shoal
