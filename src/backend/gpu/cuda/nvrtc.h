#pragma once

#include <string>
#include <vector>

#include "base/shared_library.h"

namespace shoal {

/// One installed copy of NVIDIA's run-time compiler, and the card that it compiles for.
class Nvrtc {
 public:
  struct Output {
    std::string image;  ///< For cuModuleLoadData: a cubin, or PTX for a card newer than NVRTC.
    std::string log;
  };

  /// The first copy that suits a card of `capability` (86 is 8.6) under a driver for CUDA
  /// `driver_version` (12040 is 12.4). Throws a DeviceError that says what to install.
  static Nvrtc find(int capability, int driver_version);

  /// Its version and options.
  [[nodiscard]] std::string description() const;
  /// Throws a DeviceError with the log.
  [[nodiscard]] Output compile(const std::string& text,
                               std::vector<const char*> options = {}) const;

 private:
  /// Throws a DeviceError that says why this copy does not suit.
  Nvrtc(SharedLibrary library, int capability, int driver_version);

  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  [[nodiscard]] std::string fetch(void* program, const std::string& getter) const;

  SharedLibrary library_;
  std::string version_;
  std::string target_;
  bool gives_cubin_ = true;
};

}  // namespace shoal
