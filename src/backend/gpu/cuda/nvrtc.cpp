#include "backend/gpu/cuda/nvrtc.h"

#include <algorithm>
#include <memory>

#include "base/fail.h"
#include "base/paths.h"
#include "base/system.h"

namespace shoal {
namespace {

using Names = std::array<const char*, 3>;

/// For CUDA 13, 12 and 11. macOS has no CUDA.
constexpr Names kNvrtcNames =
    kOnWindows ? Names{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"}
               : Names{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};

/// The places where NVRTC is looked for, in order of preference.
class NvrtcSearch {
 public:
  NvrtcSearch() {
    look_under(environment("CUDA_HOME"));
    look_under(environment("CUDA_PATH"));
    // A Python environment that is not activated shows only in where its files are.
    const std::string package =
        folder_of(folder_of(folder_of(real_path(beside_this_library("any")))));
    if (file_name_of(package) == "shoal") look_in_packages(folder_of(package));
    if (const std::string program = program_as_started(); !program.empty())
      look_above_programs(
          path_text(to_path(absolute_path(program)).lexically_normal().parent_path()));
    look_under(environment("VIRTUAL_ENV"));
    look_under(environment("CONDA_PREFIX"));
    for (const std::string& folder : program_folders()) look_above_programs(folder);
    if (kOnWindows) return;
    look_under(environment("HOME") + "/.local");
    for (const std::string& prefix : paths_starting("/usr/local/cuda")) look_under(prefix);
    for (const char* prefix : {"/opt/cuda", "/opt/conda", "/usr/local", "/usr"}) look_under(prefix);
  }

  /// A name without a folder is left to the system's loader.
  std::vector<std::string> found{kNvrtcNames.begin(), kNvrtcNames.end()};

 private:
  void look_in(const std::string& prefix) {
    for (const char* folder : kOnWindows ? std::vector{"/bin/x64/", "/bin/x86_64/", "/bin/"}
                                         : std::vector{"/lib64/", "/lib/"}) {
      for (const char* name : kNvrtcNames) {
        if (std::string path = prefix + folder + name; path_exists(path))
          found.push_back(std::move(path));
      }
    }
  }

  /// Where NVIDIA's wheels put it.
  void look_in_packages(const std::string& folder) {
    look_in(folder + "/nvidia/cu13");
    look_in(folder + "/nvidia/cuda_nvrtc");
  }

  void look_under(const std::string& prefix) {
    if (!is_absolute(prefix)) return;
    look_in(prefix);
    if (kOnWindows) return look_in_packages(prefix + "/Lib/site-packages");
    for (const char* start : {"/lib64/python3", "/lib/python3"}) {
      for (const std::string& python : paths_starting(prefix + start)) {
        look_in_packages(python + "/site-packages");
        look_in_packages(python + "/dist-packages");
      }
    }
  }

  void look_above_programs(const std::string& folder) {
    const std::string name = file_name_of(folder);
    if (name == "bin" || name == "Scripts") look_under(folder_of(folder));
  }
};

std::vector<std::string> nvrtc_candidates() {
  if (std::string named = environment("SHOAL_NVRTC"); !named.empty()) return {std::move(named)};
  return NvrtcSearch().found;
}

/// NVRTC loads this part of itself by name, which fails outside the loader's own folders.
void load_builtins_beside(const std::string& nvrtc, std::string version) {
  if (folder_of(nvrtc).empty()) return;
  if (kOnWindows) std::erase(version, '.');
  SharedLibrary(join_paths(folder_of(nvrtc), kOnWindows ? "nvrtc-builtins64_" + version + ".dll"
                                                        : "libnvrtc-builtins.so." + version));
}

std::string nvrtc_package(int capability, int driver_version) {
  // Each major version has dropped the oldest cards.
  const int newest = capability < 50 ? 11 : capability < 75 ? 12 : 13;
  const int major = std::min(newest, driver_version / 1000);
  return major == 13 ? "'nvidia-cuda-nvrtc==13.*'" : fmt::format("nvidia-cuda-nvrtc-cu{}", major);
}

}  // namespace

template <class... Arguments>
int Nvrtc::call(const char* function, Arguments... arguments) const {
  int (*pointer)(Arguments...) = nullptr;
  if (!library_.find(function, pointer))
    fail_device("NVRTC lacks {}; 11.2 or later has it", function);
  return pointer(arguments...);
}

Nvrtc Nvrtc::find(int capability, int driver_version) {
  std::string problem;
  for (const std::string& path : nvrtc_candidates()) {
    try {
      SharedLibrary library(path);
      if (!library && folder_of(path).empty()) continue;
      if (!library) fail_device("NVRTC does not load ({})", library.problem());
      Nvrtc nvrtc(std::move(library), capability, driver_version);
      load_builtins_beside(path, nvrtc.version_);
      return nvrtc;
    } catch (const DeviceError& error) {
      if (problem.empty()) problem = error.what();
    }
  }
  fail_device("{}. Run pip install {}, or set SHOAL_NVRTC to the path of {}",
              problem.empty() ? "NVRTC, which compiles its kernels, is not installed" : problem,
              nvrtc_package(capability, driver_version), kOnWindows ? "its DLL" : "a libnvrtc.so");
}

Nvrtc::Nvrtc(SharedLibrary library, int capability, int driver_version)
    : library_(std::move(library)) {
  int major = 0;
  int minor = 0;
  call("nvrtcVersion", &major, &minor);
  version_ = fmt::format("{}.{}", major, minor);
  int count = 0;
  call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> known(count);
  call("nvrtcGetSupportedArchs", known.data());

  int nearest = 0;
  for (const int one : known) nearest = one <= capability ? std::max(nearest, one) : nearest;
  if (nearest == 0) {
    fail_device("NVRTC {} is too new for a card of compute capability {}.{}", version_,
                capability / 10, capability % 10);
  }
  // A driver takes cubins from all of its major version, but PTX from no later minor one.
  gives_cubin_ = nearest == capability;
  if (1000 * major + (gives_cubin_ ? 0 : 10 * minor) > driver_version) {
    fail_device("NVRTC {} is newer than the driver, which is for CUDA {}.{}", version_,
                driver_version / 1000, driver_version % 1000 / 10);
  }
  target_ = fmt::format("--gpu-architecture={}_{}", gives_cubin_ ? "sm" : "compute", nearest);
}

std::string Nvrtc::description() const {
  return fmt::format("NVRTC {} {}", version_, target_);
}

std::string Nvrtc::fetch(void* program, const std::string& getter) const {
  std::size_t size = 0;
  call((getter + "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  call(getter.c_str(), program, bytes.data());
  return bytes;
}

Nvrtc::Output Nvrtc::compile(const std::string& text, std::vector<const char*> options) const {
  void* program = nullptr;
  const char* const* const none = nullptr;
  int status = call("nvrtcCreateProgram", &program, text.c_str(), "kernel.cu", 0, none, none);
  if (status != 0) fail_device("NVRTC does not start (nvrtcCreateProgram gave {})", status);
  const auto destroy = [this](void** handle) { call("nvrtcDestroyProgram", handle); };
  const std::unique_ptr<void*, decltype(destroy)> owner(&program, destroy);

  options.push_back(target_.c_str());
  // Hexadecimal floats need it, and it is the default only from NVRTC 12 on.
  options.push_back("--std=c++17");
  status = call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  std::string log = fetch(program, "nvrtcGetProgramLog");
  std::erase(log, '\0');
  if (status != 0) {
    fail_device("a kernel did not build (NVRTC {} gave {}). The compiler said:\n{}", version_,
                status, log);
  }
  return {fetch(program, gives_cubin_ ? "nvrtcGetCUBIN" : "nvrtcGetPTX"), log};
}

}  // namespace shoal
