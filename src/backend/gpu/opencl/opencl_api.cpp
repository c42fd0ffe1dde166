#include "backend/gpu/opencl/opencl_api.h"

#include <algorithm>

#include "base/fail.h"
#include "base/platform.h"
#include "base/shared_library.h"

namespace shoal {
namespace {

using PlatformLister = cl_int(cl_uint, cl_platform_id*, cl_uint*);

std::vector<cl_platform_id> platform_ids(PlatformLister* list) {
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> ids(count);
  if (list(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

/// With no clGetPlatformIDs unless the library has them all.
cl_icd_dispatch loader_functions(const SharedLibrary& loader) {
  cl_icd_dispatch api{};
#define SHOAL_FIND(name) loader.find(#name, api.name)
  const bool complete =
      SHOAL_FIND(clGetPlatformIDs) && SHOAL_FIND(clGetPlatformInfo) && SHOAL_FIND(clGetDeviceIDs) &&
      SHOAL_FIND(clGetDeviceInfo) && SHOAL_FIND(clCreateContext) &&
      SHOAL_FIND(clCreateCommandQueue) && SHOAL_FIND(clCreateBuffer) &&
      SHOAL_FIND(clReleaseMemObject) && SHOAL_FIND(clEnqueueMapBuffer) &&
      SHOAL_FIND(clEnqueueWriteBuffer) && SHOAL_FIND(clEnqueueReadBuffer) &&
      SHOAL_FIND(clEnqueueCopyBuffer) && SHOAL_FIND(clEnqueueFillBuffer) &&
      SHOAL_FIND(clEnqueueMarkerWithWaitList) && SHOAL_FIND(clWaitForEvents) &&
      SHOAL_FIND(clReleaseEvent) && SHOAL_FIND(clFlush) && SHOAL_FIND(clFinish) &&
      SHOAL_FIND(clCreateProgramWithSource) && SHOAL_FIND(clCreateProgramWithBinary) &&
      SHOAL_FIND(clBuildProgram) && SHOAL_FIND(clGetProgramBuildInfo) &&
      SHOAL_FIND(clGetProgramInfo) && SHOAL_FIND(clReleaseProgram) && SHOAL_FIND(clCreateKernel) &&
      SHOAL_FIND(clCreateKernelsInProgram) && SHOAL_FIND(clReleaseKernel) &&
      SHOAL_FIND(clGetKernelInfo) && SHOAL_FIND(clGetKernelWorkGroupInfo) &&
      SHOAL_FIND(clSetKernelArg) && SHOAL_FIND(clEnqueueNDRangeKernel);
#undef SHOAL_FIND
  return complete ? api : cl_icd_dispatch{};
}

/// Does for one vendor's library what the ICD loader would.
std::vector<cl_platform_id> vendor_platform_ids(const char* library) {
  void* (*address_of)(const char*) = nullptr;
  if (!SharedLibrary(library).find("clGetExtensionFunctionAddress", address_of)) return {};
  return platform_ids(reinterpret_cast<PlatformLister*>(address_of("clIcdGetPlatformIDsKHR")));
}

std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available; another program may have exclusive use of it";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "out of memory. Use smaller sizes or the CPU, or stop other programs that use it";
    case CL_OUT_OF_RESOURCES:
      return "the device is out of memory or registers, or a kernel crashed or ran too long";
    case CL_OUT_OF_HOST_MEMORY:
      return "the host is out of memory";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    case CL_INVALID_COMMAND_QUEUE:
      return "earlier work failed: a kernel crashed or ran too long";
    case CL_INVALID_KERNEL_NAME:
      return "the source has no such kernel";
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_MEM_OBJECT:
      return "an argument has the wrong type";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
      return "the work-group is too large for this device";
    default:
      return "the OpenCL driver reported an error";
  }
}

}  // namespace

std::vector<OpenclPlatform> opencl_platforms() {
  const SharedLibrary loader(by_system(
      "libOpenCL.so.1", "/System/Library/Frameworks/OpenCL.framework/OpenCL", "OpenCL.dll"));
  static const cl_icd_dispatch kLoaderApi = loader_functions(loader);
  std::vector<OpenclPlatform> platforms;
  for (cl_platform_id id : platform_ids(kLoaderApi.clGetPlatformIDs)) {
    platforms.push_back({&kLoaderApi, id});
  }
  for (cl_platform_id id : vendor_platform_ids("libnvidia-opencl.so.1")) {
    if (std::ranges::count(platforms, id, &OpenclPlatform::id) > 0) continue;
    // By cl_khr_icd, every object starts with a pointer to its vendor's functions.
    platforms.push_back({*reinterpret_cast<const cl_icd_dispatch* const*>(id), id});
  }
  if (!platforms.empty()) return platforms;
  if (!kOnLinux) fail_device("OpenCL finds no device. It comes with the graphics card's driver");

  const std::string drivers = fmt::format(
      "the card's OpenCL driver (libnvidia-opencl.so.1, which comes with NVIDIA's driver; "
      "intel-opencl-icd; rocm-opencl or mesa-opencl-icd). {}",
      kMesaAdvice);
  if (!loader) {
    fail_device("OpenCL is not installed ({}). Install its loader (ocl-icd-libopencl1) and {}",
                loader.problem(), drivers);
  }
  if (kLoaderApi.clGetPlatformIDs == nullptr) {
    fail_device("libOpenCL.so.1 is older than OpenCL 1.2. Install ocl-icd-libopencl1");
  }
  fail_device(
      "no vendor file in /etc/OpenCL/vendors or $OCL_ICD_VENDORS names a driver that "
      "works. Install {}",
      drivers);
}

void check_opencl(cl_int status, std::string_view call) {
  if (status != CL_SUCCESS) fail_device("{} ({} gave {})", meaning_of(status), call, status);
}

}  // namespace shoal
