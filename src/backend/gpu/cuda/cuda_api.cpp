#include "backend/gpu/cuda/cuda_api.h"

#include <string>

#include "base/fail.h"
#include "base/platform.h"
#include "base/shared_library.h"

namespace shoal::cuda {
namespace {

std::string words_for(const Api& driver, Result result) {
  const char* words = nullptr;
  if (driver.cuGetErrorString != nullptr) driver.cuGetErrorString(result, &words);
  return words != nullptr ? words : "an unknown error";
}

std::string start_problem(const Api& driver, Result result) {
  switch (result) {
    case kStubLibrary:
      return "libcuda.so.1 is the toolkit's stub. Install NVIDIA's driver, and take the folder "
             "'stubs' out of LD_LIBRARY_PATH";
    case kNoDevice:
      return "NVIDIA's driver finds no card. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or start "
             "the container with --gpus all";
    case kDriverMismatch:
      return "libcuda.so.1 and the kernel's NVIDIA module differ in version. Restart the machine, "
             "or install the driver again";
    default:
      return fmt::format("NVIDIA's driver does not start: {}. Check nvidia-smi",
                         words_for(driver, result));
  }
}

Api load_api() {
  const SharedLibrary library(by_system("libcuda.so.1", "libcuda.dylib", "nvcuda.dll"));
  if (!library) {
    fail_device(
        "NVIDIA's driver is not installed ({}). For an NVIDIA card, install it, or start "
        "the container with --gpus all",
        library.problem());
  }
  Api driver;
  const char* missing = nullptr;
#define SHOAL_FIND(name, suffix, ...) \
  if (!library.find(#name suffix, driver.name)) missing = #name suffix;
  SHOAL_CUDA_FUNCTIONS(SHOAL_FIND)
  if (missing != nullptr) {
    fail_device("NVIDIA's driver lacks {}. Install version 470 or later", missing);
  }
  SHOAL_CUDA_GRAPH_FUNCTIONS(SHOAL_FIND)
#undef SHOAL_FIND
  driver.has_graphs = missing == nullptr;
  (void)library.find("cuCtxGetId", driver.cuCtxGetId);
  if (const Result result = driver.cuInit(0); result != 0) {
    fail_device("{} (cuInit gave {})", start_problem(driver, result), result);
  }
  driver.cuDriverGetVersion(&driver.version);
  return driver;
}

}  // namespace

const Api& api() {
  static const Api kApi = load_api();
  return kApi;
}

void check(Result result, std::string_view call) {
  if (result == 0) return;
  fail_device("{} ({} gave {}){}", words_for(api(), result), call, result,
              result == kOutOfMemory ? ". Stop other programs that use it, or use the CPU" : "");
}

}  // namespace shoal::cuda
