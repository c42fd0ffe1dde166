#include "backend/gpu/guest_gpu.h"

#include <bit>

#include "backend/gpu/cuda/cuda.h"
#include "backend/gpu/driver/fork.h"

namespace shoal {
namespace {

DevicePlace place_of(const void* address) {
  return {const_cast<void*>(address)};
}

}  // namespace

HostContext HostContext::of(cuda::Handle stream, const void* memory) {
  if (!fork_problem().empty()) fail_device("{}", fork_problem());
  const cuda::Api& api = cuda::api();
  HostContext context;
  if (const cuda::Result result = api.cuStreamGetCtx(stream, &context.handle);
      result != cuda::kInvalidContext) {
    cuda::check(result, "cuStreamGetCtx");
  } else {
    int ordinal = 0;
    int device = 0;
    SHOAL_CUDA(cuPointerGetAttribute, &ordinal, cuda::kDeviceOrdinal,
               std::bit_cast<cuda::Address>(memory));
    SHOAL_CUDA(cuDeviceGet, &device, ordinal);
    SHOAL_CUDA(cuDevicePrimaryCtxRetain, &context.handle, device);
  }
  if (api.cuCtxGetId != nullptr) SHOAL_CUDA(cuCtxGetId, context.handle, &context.id);
  return context;
}

GuestGpu::GuestGpu(const HostContext& context) {
  const InContext scope(context.handle);
  int device = 0;
  SHOAL_CUDA(cuCtxGetDevice, &device);
  info_ = describe_cuda_card(device).info;
  info_.id = "cuda";
  queue_ = {context.handle, nullptr, info_.local_memory};
  driver_ = join_cuda(queue_, info_, compiler_for_cuda_card(device));
}

std::shared_ptr<void> GuestGpu::allocate(Index bytes) {
  fail_device("{} bytes are needed outside the workspace", bytes);
}

void GuestGpu::upload(void* to, const void* from, Index bytes) {
  if (bytes > 0) driver_->send(place_of(to), static_cast<const char*>(from), bytes);
}

void GuestGpu::download(void* to, const void* from, Index bytes) {
  if (bytes > 0) driver_->receive(static_cast<char*>(to), place_of(from), bytes);
  wait();
}

void GuestGpu::copy(void* to, const void* from, Index bytes) {
  if (bytes > 0) driver_->copy(place_of(to), place_of(from), bytes);
}

void GuestGpu::zero(void* to, Index bytes) {
  if (bytes > 0) driver_->zero(place_of(to), bytes);
}

const Program& GuestGpu::program(const std::string& source) {
  Loaded& loaded = programs_[source];
  if (!loaded.kernels.module)
    loaded.kernels =
        build_module(*driver_, KernelCache(KernelCache::usual_folder()), info_, source);
  return loaded;
}

void GuestGpu::Loaded::launch(std::string_view kernel, const Grid& grid,
                              std::span<const Argument> arguments) const {
  launch_bound(*kernels.module, kernel, grid, arguments, place_of);
}

}  // namespace shoal
