#include "backend/gpu/registry.h"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>

#include "backend/gpu/cuda/cuda.h"
#include "backend/gpu/driver/driven_gpu.h"
#include "backend/gpu/driver/driver.h"
#include "backend/gpu/driver/fork.h"
#include "backend/gpu/survey.h"
#include "base/append.h"
#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"

namespace shoal {
namespace {

using Survey = std::vector<FoundGpu>;

std::atomic<double> seconds_surveyed{0};

/// `known`, with one more driver's. It is never destroyed, like the devices.
const Survey* survey_with(Survey known, const std::string& driver, Survey (*find)(),
                          std::span<const PciCard> bus) {
  const FloatMode mode(FloatMode::Subnormals::kKeep);
  const Stopwatch watch;
  append(known, ask_driver(driver, find));
  reconcile(known, bus);
  seconds_surveyed = seconds_surveyed + watch.seconds();  // One survey follows the other.
  return new Survey(std::move(known));
}

const Survey& cuda_survey() {
  static const Survey* const kSurvey = survey_with({}, "cuda", find_cuda_gpus, {});
  return *kSurvey;
}

const Survey& whole_survey() {
  static const Survey* const kSurvey =
      survey_with(cuda_survey(), "opencl", find_opencl_gpus, pci_cards());
  return *kSurvey;
}

/// OpenCL's drivers are slow to start, and a card that works under CUDA does not need them.
const Survey& survey_for(std::string_view id) {
  const bool works = std::ranges::any_of(cuda_survey(), [&](const FoundGpu& gpu) {
    return gpu.info.id == id && gpu.info.problem.empty();
  });
  return works ? cuda_survey() : whole_survey();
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
  for (const FoundGpu& gpu : survey_for(whole)) {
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
  for (const FoundGpu& gpu : whole_survey()) all.push_back(gpu.info);
  return all;
}

std::shared_ptr<Gpu> open_gpu(std::string_view id) {
  if (!fork_problem().empty()) fail_device("{}: {}", printable(id), fork_problem());
  const FoundGpu& found = gpu_called(id);
  struct Opened {
    std::mutex mutex;
    std::map<std::string, DrivenGpu*> by_id;
  };
  static Opened& opened = *new Opened;
  const std::lock_guard lock(opened.mutex);
  DrivenGpu*& gpu = opened.by_id[found.info.id];
  if (gpu == nullptr) {
    // PoCL has a cache of its own, and to give a binary it compiles even the kernels never used.
    const KernelCache cache(found.info.is_card ? KernelCache::usual_folder() : "");
    const Stopwatch watch;
    gpu = &DrivenGpu::open(found, cache);
    StartTimes(cache).record(StartTimes::Stage::driver, seconds_surveyed + watch.seconds());
  }
  return gpu->share();
}

std::string card_identity(std::string_view id) try {
  return fork_problem().empty() ? gpu_called(id).info.identity : "";
} catch (const DeviceError&) {
  return "";
}

StartTimes card_start_times() {
  return StartTimes(KernelCache(KernelCache::usual_folder()));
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
