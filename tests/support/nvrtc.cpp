#include "support/nvrtc.h"

#include <cstdlib>
#include <stdexcept>

#include "backend/gpu/cuda/nvrtc.h"
#include "backend/gpu/driver/programs.h"
#include "base/system.h"
#include "base/text.h"
#include "support/files.h"

namespace shoal::test {

bool has_nvrtc() {
  const std::string error = error_of([] { Nvrtc::find(90, kAnyDriver); });
  if (error != "no error" && !environment("CI").empty()) throw std::runtime_error(error);
  return error == "no error";
}

std::map<std::string, KernelUse> compile_with_nvrtc(const std::string& source, int capability) {
  // Beside a driver, NVRTC would skip what it has done before.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const auto built = Nvrtc::find(capability, kAnyDriver)
                         .compile(with_prelude(source, true, 1024), {"--ptxas-options=-v"});
  std::map<std::string, KernelUse> kernels;
  std::string entry;
  std::string subject;  // A function that is not inlined has lines of its own.
  for (const std::string& line : split(built.log, '\n')) {
    if (line.find("Compiling entry function") != line.npos) entry = split(line, '\'').at(1);
    if (line.find("Function properties for") != line.npos) subject = split(line, ' ').back();
    const auto read = [&](std::string_view words, int KernelUse::*field) {
      const std::size_t end = line.find(words);
      if (end != line.npos)
        kernels[entry].*field = std::stoi(line.substr(line.rfind(' ', end - 1)));
    };
    if (line.find("Used ") != line.npos) read(" registers", &KernelUse::registers);
    if (subject != entry) continue;
    read(" bytes stack frame", &KernelUse::stack_bytes);
    read(" bytes spill stores", &KernelUse::spilled_bytes);
  }
  return kernels;
}

}  // namespace shoal::test
