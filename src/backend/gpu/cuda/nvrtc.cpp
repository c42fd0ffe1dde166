#include "backend/gpu/cuda/nvrtc.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/append.h"
#include "base/fail.h"
#include "base/path_pattern.h"
#include "base/system.h"
#include "base/text.h"

namespace shoal {
namespace {

/// Where NVIDIA's wheels put it, in a folder of Python's packages.
constexpr std::string_view kInPackages = "/nvidia/{cu13,cuda_nvrtc}/lib";

/// In order of preference. A name without a folder is left to the system's loader.
std::vector<std::string> nvrtc_candidates() {
  if (std::string named = environment("SHOAL_NVRTC"); !named.empty()) return {std::move(named)};
  std::vector<std::string> found{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
  const auto look_in = [&](const std::string& folders) {
    append(found, matching_paths(folders + "/libnvrtc.so.{13,12,11.2}"));
  };
  const auto look_under = [&](const std::string& prefix) {
    if (prefix.starts_with('/'))
      look_in(fmt::format("{}/lib{{64,}}{{,/python3*/*-packages{}}}", prefix, kInPackages));
  };
  const auto look_under_variable = [&](const char* name) {
    look_under(literal_pattern(environment(name)));
  };
  look_under_variable("CUDA_HOME");
  look_under_variable("CUDA_PATH");

  // A Python environment that is not activated shows only in where its files are.
  const auto before = [](const std::filesystem::path& file, std::string_view folders) {
    const std::string folder = file.lexically_normal().parent_path();
    return folder.ends_with(folders)
               ? literal_pattern(folder.substr(0, folder.size() - folders.size()))
               : "";
  };
  const std::string library = beside_this_library("libshoal.so");
  if (const std::string packages = before(library, "/shoal/bundle/lib"); !packages.empty())
    look_in(packages + std::string(kInPackages));
  std::error_code error;
  look_under(before(std::filesystem::absolute(program_as_started(), error), "/bin"));

  look_under_variable("VIRTUAL_ENV");
  look_under_variable("CONDA_PREFIX");
  for (const std::string& folder : split(environment("PATH"), ':')) {
    if (folder.ends_with("/bin")) look_under(literal_pattern(folder.substr(0, folder.size() - 4)));
  }
  look_under(literal_pattern(environment("HOME")) + "/.local");
  for (const char* prefix : {"/usr/local/cuda*", "/opt/{cuda,conda}", "/usr/local", "/usr"})
    look_under(prefix);
  return found;
}

/// NVRTC loads this part of itself by name, which fails outside the loader's own folders.
void load_builtins_beside(const std::filesystem::path& nvrtc, const std::string& version) {
  if (nvrtc.has_parent_path())
    SharedLibrary(nvrtc.parent_path() / ("libnvrtc-builtins.so." + version));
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
      if (!library && path.find('/') == std::string::npos) continue;
      if (!library) fail_device("NVRTC does not load ({})", library.problem());
      Nvrtc nvrtc(std::move(library), capability, driver_version);
      load_builtins_beside(path, nvrtc.version_);
      return nvrtc;
    } catch (const DeviceError& error) {
      if (problem.empty()) problem = error.what();
    }
  }
  fail_device("{}. Run pip install {}, or set SHOAL_NVRTC to the path of a libnvrtc.so",
              problem.empty() ? "NVRTC, which compiles its kernels, is not installed" : problem,
              nvrtc_package(capability, driver_version));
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
