#include "fleet/engine.h"

#include "base/hash.h"
#include "gpu/registry.h"

namespace shoal {
namespace {

/// A driver and a first build of the kernels take seconds, and each launch some microseconds.
bool repays_a_card(const Load& load, int threads) {
  constexpr double kCoreRate = 2e10;
  constexpr double kLeastSeconds = 10;
  constexpr double kLeastStepSeconds = 2e-4;
  const double rate = kCoreRate * threads;
  return load.work >= kLeastSeconds * rate && load.step_work >= kLeastStepSeconds * rate;
}

}  // namespace

Engine::Engine(const Settings& settings, ThreadPool::Life life)
    : pool(settings.threads(), life), is_auto_(settings.text("device").value_or("auto") == "auto") {
  if (!is_auto_ && settings.text("device") != "cpu") use_gpu(*settings.text("device"));
}

void Engine::use_gpu(std::string_view id) {
  const std::shared_ptr<Gpu> gpu = open_gpu(id);
  device.point_to(gpu_.emplace(gpu, GpuLimits(gpu->info()), pool));
  pool.set_width(gpu_->width());
}

void Engine::use_cpu() {
  device.point_to(cpu_);
  gpu_.reset();
  pool.set_width(pool.size());
}

void Engine::fit_width(const std::function<double()>& bytes_needed) {
  if (!gpu_) return;
  int width = pool.width();
  pool.set_width(pool.size());
  // What a net in flight has on the host is about what it has on the device.
  const double least = bytes_needed();
  const double most =
      least + std::min((usable_memory() - least) / 4, static_cast<double>(gpu()->memory) / 8);
  do {
    pool.set_width(width);
    width /= 2;
  } while (pool.width() > pool.size() && bytes_needed() > most);
}

void Engine::train(const std::function<Load()>& load, std::vector<std::string>& warnings,
                   const std::function<void()>& training) {
  if (!is_auto_ || !repays_a_card(load(), pool.size())) return training();
  auto [id, problem] = best_card();
  try {
    if (!id.empty()) {
      use_gpu(id);
      return training();
    }
  } catch (const DeviceError& error) {
    use_cpu();
    problem = error.what();
  }
  if (!problem.empty())
    warnings.push_back(fmt::format("the CPU was used, since the GPU could not be: {}", problem));
  training();
}

Fit Engine::fit(std::string_view key, const FitTask& task, JobControl& control, Device* own) {
  const auto train = [&](const FitTask& minded) {
    return shoal::fit(own != nullptr ? *own : device, pool, minded, control);
  };
  return checkpoint ? checkpoint->fit(hash_bytes(key), task, control, train) : train(task);
}

}  // namespace shoal
