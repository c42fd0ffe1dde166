#include "backend/gpu/driver/driven_gpu.h"

#include <cstdlib>
#include <utility>

#include "backend/gpu/driver/fork.h"
#include "base/fail.h"
#include "base/system.h"

namespace shoal {
namespace {

/// Every call to a vendor's library goes through this.
template <class Action>
auto on_device(const GpuInfo& info, const Action& action) {
  try {
    if (!fork_problem().empty()) fail_device("{}", fork_problem());
    const FloatMode mode(FloatMode::Subnormals::kKeep);
    return action();
  } catch (const DeviceError& error) {
    fail_device("{} ({}): {}", info.id, info.name, error.what());
  }
}

}  // namespace

DrivenGpu& DrivenGpu::open(const FoundGpu& found, KernelCache cache) {
  return *on_device(found.info, [&] { return new DrivenGpu(found, std::move(cache)); });
}

DrivenGpu::DrivenGpu(const FoundGpu& found, KernelCache cache)
    : info_(found.info),
      cache_(std::move(cache)),
      driver_(found.open()),
      memory_(*driver_, info_),
      staging_(*driver_) {}

template <class Action>
auto DrivenGpu::in_turn(const Action& action) {
  return on_device(info_, [&] {
    const std::lock_guard lock(queue_mutex_);
    return action();
  });
}

template <class Action>
void DrivenGpu::quietly(const Action& action) noexcept {
  try {
    in_turn(action);
  } catch (const std::exception&) {
    // A device that has failed says so again at the next call that can throw.
  }
}

std::shared_ptr<Gpu> DrivenGpu::share() {
  return on_device(info_, [&] {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Gpu> gpu = shared_.lock();
    if (!gpu) {
      gpu = {this, [this](Gpu*) { quietly([&] { memory_.trim(); }); }};
      shared_ = gpu;
    }
    return gpu;
  });
}

std::shared_ptr<void> DrivenGpu::allocate(Index bytes) {
  std::shared_ptr<Gpu> user = share();
  return {in_turn([&] { return memory_.allocate(bytes); }),
          [this, user = std::move(user)](void* address) mutable {
            quietly([&] { memory_.release(address); });
            user.reset();
          }};
}

void DrivenGpu::upload(void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  in_turn([&] { staging_.upload(memory_.find(to, bytes), static_cast<const char*>(from), bytes); });
}

void DrivenGpu::download(void* to, const void* from, Index bytes) {
  scatter(from, std::array{DownloadPiece{0, bytes, to}});
}

void DrivenGpu::scatter(const void* from, std::span<const DownloadPiece> pieces) {
  const Index bytes = pieces.empty() ? 0 : pieces.back().first + pieces.back().bytes;
  if (bytes == 0) return wait();
  in_turn([&] { staging_.download(pieces, memory_.find(from, bytes)); });
}

void DrivenGpu::copy(void* to, const void* from, Index bytes) {
  if (bytes == 0 || to == from) return;
  in_turn([&] {
    const DevicePlace target = memory_.find(to, bytes);
    const DevicePlace source = memory_.find(from, bytes);
    if (target.block == source.block && std::abs(target.offset - source.offset) < bytes) {
      fail_device("cannot copy {} bytes to a place that overlaps them", bytes);
    }
    driver_->copy(target, source, bytes);
  });
}

void DrivenGpu::zero(void* to, Index bytes) {
  if (bytes != 0) in_turn([&] { driver_->zero(memory_.find(to, bytes), bytes); });
}

void DrivenGpu::wait() {
  in_turn([&] { driver_->wait(); });
}

void DrivenGpu::repeatable(const std::function<void()>& queue) {
  in_turn([&] { driver_->begin_sequence(); });
  try {
    queue();
  } catch (...) {
    quietly([&] { driver_->end_sequence(); });
    throw;
  }
  in_turn([&] { driver_->end_sequence(); });
}

std::string DrivenGpu::key_of(std::string_view check) const {
  return fmt::format("{}\n{}\n{}", info_.identity, driver_->toolchain(), check);
}

bool DrivenGpu::has_passed(std::string_view check) {
  return cache_.notes().find(key_of(check)).has_value();
}

void DrivenGpu::note_passed(std::string_view check) {
  cache_.notes().keep(key_of(check), "passed");
}

const Program& DrivenGpu::program(const std::string& source) {
  return *on_device(info_, [&] {
    std::unique_lock lock(mutex_);
    Built& built = programs_[source];
    lock.unlock();
    const std::lock_guard building(built.building);
    if (!built.kernels.module) {
      built.gpu = this;
      built.kernels = build_module(*driver_, cache_, info_, source);
    }
    return &built;
  });
}

void DrivenGpu::Built::launch(std::string_view kernel, const Grid& grid,
                              std::span<const Argument> arguments) const {
  gpu->in_turn([&] {
    launch_bound(*kernels.module, kernel, grid, arguments, [&](const void* address) {
      return address == nullptr ? DevicePlace{} : gpu->memory_.find(address, 0);
    });
  });
}

}  // namespace shoal
