#include "train/dist/device_list.h"

#include "backend/cpu/cpu_device.h"
#include "backend/gpu/nets/gpu_device.h"
#include "backend/gpu/registry.h"

namespace shoal {
namespace {

WorkerSpec cpu_worker(int threads) {
  return {threads, false,
          [](FiberPool& pool) { return WorkerSpec::Opened{std::make_unique<CpuDevice>(pool)}; }};
}

WorkerSpec gpu_worker(const std::string& id, int threads) {
  // They only put rows in order and keep each net's books.
  constexpr int kMostThreads = 4;
  return {std::min(threads, kMostThreads), true, [id](FiberPool& pool) {
            const std::shared_ptr<Gpu> gpu = open_gpu(id);
            auto device = std::make_unique<GpuDevice>(gpu, GpuLimits(gpu->info()), pool);
            pool.set_width(device->width());
            return WorkerSpec::Opened{std::move(device), static_cast<double>(gpu->info().memory)};
          }};
}

}  // namespace

std::vector<std::string> named_devices(const Settings& settings) {
  const std::string text = settings.text("device").value_or("auto");
  return text == "auto" ? std::vector<std::string>() : split(text, ',');
}

int threads_of(const Settings& settings, const Transport::RankInfo& place) {
  if (settings.has("threads") || place.local_ranks == 1) return settings.threads();
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores / place.local_ranks, 1, settings.threads());
}

DeviceList device_list_of(const Settings& settings, const Transport::RankInfo& place) {
  const int threads = threads_of(settings, place);
  const std::vector<std::string> names = named_devices(settings);
  DeviceList device_list;
  if (names.empty() || std::ranges::count(names, "cpu") > 0)
    device_list.workers.push_back(cpu_worker(threads));
  for (const std::string& name : names) {
    if (name != "cpu") device_list.workers.push_back(gpu_worker(name, threads));
  }
  if (!names.empty() || !may_have_a_card()) return device_list;
  device_list.find_cards = [threads, place](std::string& problem) {
    Cards cards = usable_cards();
    if (place.local_rank == 0) problem = std::move(cards.problem);
    std::vector<WorkerSpec> workers;
    for (Index i = place.local_rank; i < std::ssize(cards.ids); i += place.local_ranks)
      workers.push_back(gpu_worker(cards.ids[i], threads));
    return workers;
  };
  return device_list;
}

}  // namespace shoal
