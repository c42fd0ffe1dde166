#pragma once

#include <string>
#include <string_view>
#include <vector>

// The table of functions has this version's layout. Only those of OpenCL 1.2 are called.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include "backend/gpu/driver/driver.h"

namespace shoal {

struct OpenclPlatform {
  const cl_icd_dispatch* api;
  cl_platform_id id;
};

/// Those that the ICD loader knows, and NVIDIA's also where the loader or its vendor file is
/// missing, as in most containers. Throws a DeviceError if there is none.
std::vector<OpenclPlatform> opencl_platforms();

/// Throws a DeviceError unless `status`, which `call` gave, is CL_SUCCESS.
void check_opencl(cl_int status, std::string_view call);

/// The text that one of the clGet...Info functions gives; empty if it gives none.
template <class Query, class... Keys>
std::string opencl_text(Query query, Keys... keys) {
  std::size_t size = 0;
  if (query(keys..., 0, nullptr, &size) != CL_SUCCESS) return "";
  std::vector<char> text(size + 1);
  return query(keys..., size, text.data(), nullptr) == CL_SUCCESS ? text.data() : "";
}

struct OpenclDevice {
  OpenclPlatform platform;
  cl_device_id id;

  [[nodiscard]] std::string text(cl_device_info what) const {
    return opencl_text(platform.api->clGetDeviceInfo, id, what);
  }
  /// Zero if the device does not say.
  template <class T>
  [[nodiscard]] T value(cl_device_info what) const {
    T result{};
    const cl_int status = platform.api->clGetDeviceInfo(id, what, sizeof(T), &result, nullptr);
    return status == CL_SUCCESS ? result : T{};
  }
};

std::unique_ptr<Driver> open_opencl(const OpenclDevice& device, const GpuInfo& info);

/// OpenCL 1.2 passes whole buffers only. This gives each pointer parameter of each KERNEL a second
/// one, an offset in bytes, which the kernel adds as it starts. Lines keep their numbers.
std::string with_offsets(const std::string& source);

}  // namespace shoal
