#pragma once

#include <map>
#include <string>

namespace shoal::test {

/// What NVIDIA's assembler says that a kernel takes. An array can land on the stack with no spill.
struct KernelUse {
  int registers = 0;
  int spilled_bytes = 0;
  int stack_bytes = 0;
};

constexpr int kAnyDriver = 99000;  ///< A version for Nvrtc::find().

/// Tests that need it skip where it is not installed. If $CI is set, this throws instead.
bool has_nvrtc();

/// Compiles a source in the kernel dialect as for a card of `capability`, such as 75 or 90.
std::map<std::string, KernelUse> compile_with_nvrtc(const std::string& source, int capability);

}  // namespace shoal::test
