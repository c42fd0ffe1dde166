#include "backend/gpu/registry.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>

#include "backend/gpu/cuda/cuda.h"
#include "backend/gpu/driver/driven_gpu.h"
#include "backend/gpu/driver/driver.h"
#include "backend/gpu/driver/fork.h"
#include "backend/gpu/driver/start_times.h"
#include "backend/gpu/survey.h"
#include "base/append.h"
#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"

namespace shoal {
namespace {

struct Registry {
  std::vector<FoundGpu> gpus;
  double seconds = 0;  ///< That it took to find them.
  std::mutex mutex;
  std::map<std::string, DrivenGpu*> opened;
};

/// Never destroyed, like the devices.
Registry& registry() {
  static Registry* const kRegistry = [] {
    const FloatMode mode(FloatMode::Subnormals::kKeep);
    const Stopwatch watch;
    auto* made = new Registry;
    made->gpus = ask_driver("cuda", find_cuda_gpus);
    append(made->gpus, ask_driver("opencl", find_opencl_gpus));
    reconcile(made->gpus, pci_cards());
    made->seconds = watch.seconds();
    return made;
  }();
  return *kRegistry;
}

/// Whether the environment names some of CUDA's cards or hides them all, if it does either.
std::optional<bool> cuda_is_shown() {
  const std::optional<std::string> visible = find_variable("CUDA_VISIBLE_DEVICES");
  if (!visible) return std::nullopt;
  return !visible->empty() && !visible->starts_with('-');
}

const FoundGpu& gpu_called(std::string_view id) {
  const std::string whole = fmt::format("{}{}", id, id.find(':') == id.npos ? ":0" : "");
  std::vector<std::string> usable{"cpu"};
  for (const FoundGpu& gpu : registry().gpus) {
    const GpuInfo& info = gpu.info;
    if (info.id == whole || whole.starts_with(info.id + ":")) {
      if (info.problem.empty()) return gpu;
      fail_device("{} cannot be used: {}{}", printable(id), info.problem,
                  info.same_as.empty() ? "" : ". The same card works as " + info.same_as);
    }
    if (info.problem.empty()) usable.push_back(info.id);
  }
  fail_device("there is no device {}. This machine has {}", quote(id), fmt::join(usable, ", "));
}

}  // namespace

std::vector<GpuInfo> list_gpus() {
  if (const std::string problem(fork_problem()); !problem.empty()) {
    return {{.id = "cuda", .name = "", .problem = problem, .is_card = false},
            {.id = "opencl", .name = "", .problem = problem, .is_card = false}};
  }
  std::vector<GpuInfo> all;
  for (const FoundGpu& gpu : registry().gpus) all.push_back(gpu.info);
  return all;
}

std::shared_ptr<Gpu> open_gpu(std::string_view id) {
  if (!fork_problem().empty()) fail_device("{}: {}", printable(id), fork_problem());
  const FoundGpu& found = gpu_called(id);
  const std::lock_guard lock(registry().mutex);
  DrivenGpu*& gpu = registry().opened[found.info.id];
  if (gpu == nullptr) {
    // PoCL has a cache of its own, and to give a binary it compiles even the kernels never used.
    const KernelCache cache(found.info.is_card ? KernelCache::usual_folder() : "");
    const Stopwatch watch;
    gpu = &DrivenGpu::open(found, cache);
    StartTimes(cache).record(StartTimes::Stage::driver, registry().seconds + watch.seconds());
  }
  return gpu->share();
}

std::string card_identity(std::string_view id) try {
  return fork_problem().empty() ? gpu_called(id).info.identity : "";
} catch (const DeviceError&) {
  return "";
}

double card_start_seconds() {
  return StartTimes(KernelCache(KernelCache::usual_folder())).expected_seconds();
}

bool may_have_a_card() {
  return cuda_is_shown() == true || has_gpu_file() || !pci_cards().empty();
}

Cards usable_cards() {
  if (!fork_problem().empty()) return {{}, std::string(fork_problem())};
  const std::vector<GpuInfo> gpus = list_gpus();
  Cards cards = cards_of(gpus);
  if (cuda_is_shown() == true && cards.ids.empty() && cards.problem.empty())
    cards.problem = gpus.front().problem;
  if (cuda_is_shown() == false) cards.problem.clear();
  return cards;
}

}  // namespace shoal
