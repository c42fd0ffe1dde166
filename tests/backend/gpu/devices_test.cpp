#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "backend/gpu/registry.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "support/shell.h"

namespace shoal::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

/// A machine with the stand-in's card and no OpenCL vendor file, as in many containers.
class Devices : public Shell {
 protected:
  void SetUp() override {
    if (SharedLibrary("libnvidia-opencl.so.1")) GTEST_SKIP() << "A real card cannot be hidden";
    std::filesystem::create_directory(folder.path("lib"));
  }

  [[nodiscard]] Result shoal(const std::string& settings, const std::string& words) const {
    return run(
        fmt::format("env OCL_ICD_VENDORS=$PWD/lib LD_LIBRARY_PATH=$PWD/lib:'{0}' "
                    "SHOAL_NVRTC='{0}/libnvrtc.so.12' {1} shoal {2}",
                    beside_tests("fake_cuda"), settings, words));
  }

  [[nodiscard]] nlohmann::json entry(const std::string& settings, const std::string& id) const {
    const Result result = shoal(settings, "devices --json");
    EXPECT_EQ(result.status, 0) << result.err;
    const nlohmann::json all = nlohmann::json::parse(result.out).at("devices");
    EXPECT_EQ(all[0]["id"], "cpu");
    EXPECT_EQ(all[0]["usable"], true);
    for (const nlohmann::json& device : all) {
      if (device["id"] == id) return device;
    }
    ADD_FAILURE() << result.out;
    return nlohmann::json::object();
  }

  [[nodiscard]] std::string problem(const std::string& settings, const std::string& id) const {
    return entry(settings, id).value("problem", "none");
  }
};

TEST_F(Devices, CudaWorksWhileOpenclHasNoVendorFile) {
  EXPECT_EQ(entry("", "cuda:0"), R"({"id": "cuda:0", "name": "Stand-in", "usable": true,
      "kind": "card", "memory": 1073741824, "units": 4, "double": true, "local_memory": 65536,
      "peak_gflops": 768})"_json);
  const Result result = shoal("", "devices");
  EXPECT_THAT(result.out, AllOf(testing::ContainsRegex("\ncpu .*\ncuda:0 +Stand-in +4 +1 GiB"),
                                HasSubstr("  opencl: no vendor file in /etc/OpenCL/vendors"),
                                HasSubstr("libnvidia-opencl.so.1"), HasSubstr("RUSTICL_ENABLE")));
  EXPECT_EQ(result.err, "");
}

TEST_F(Devices, AJobOnAWorkingCudaCardDoesNotStartOpencl) {
  folder.write("rows.csv", "x,y\n1,2\n2,4\n3,5\n4,9\n5,11\n6,12\n");
  const std::string settings = "LD_DEBUG=libs FAKE_CUDA_IDLE=1 FAKE_CUDA_CAPABILITY=75";
  const Result job = shoal(settings, "train rows.csv --target y --net 4 --device cuda -o m.shoal");
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_THAT(job.err, testing::Not(HasSubstr("libOpenCL")));
  EXPECT_THAT(shoal(settings, "devices").err, HasSubstr("libOpenCL"));
}

TEST_F(Devices, NvidiasOpenclNeedsNoVendorFileAndNoLoader) {
  std::vector<std::string> pocl = paths_starting("/usr/lib/");
  pocl.insert(pocl.end(), {"/usr/lib64", "/usr/lib"});
  for (std::string& path : pocl) path += "/libpocl.so.2";
  std::erase_if(pocl, [](const std::string& path) { return !std::filesystem::exists(path); });
  if (pocl.empty()) GTEST_SKIP() << "PoCL, which plays its part, is not in /usr";
  std::filesystem::create_symlink(pocl[0], folder.path("lib/libnvidia-opencl.so.1"));
  std::filesystem::create_symlink(std::filesystem::path(pocl[0]).replace_filename("pocl"),
                                  folder.path("lib/pocl"));
  folder.write("lib/libOpenCL.so.1", "broken");
  EXPECT_EQ(problem("", "opencl:0"), "none");
  EXPECT_EQ(
      run(fmt::format("OCL_ICD_VENDORS=$PWD/lib LD_LIBRARY_PATH=$PWD/lib "
                      "SHOAL_TEST_GPUS=opencl:0 '{}' --gtest_filter='GpuDriver.SmallTransfers*'",
                      std::filesystem::read_symlink("/proc/self/exe").string()))
          .status,
      0);
}

TEST_F(Devices, AMissingOrBrokenDriverIsExplained) {
  EXPECT_THAT(problem("FAKE_CUDA_INIT=34", "cuda"), HasSubstr("the toolkit's stub"));
  EXPECT_THAT(problem("FAKE_CUDA_INIT=100", "cuda"), HasSubstr("CUDA_VISIBLE_DEVICES"));
  EXPECT_THAT(problem("FAKE_CUDA_INIT=803", "cuda"), HasSubstr("Restart the machine"));
  EXPECT_THAT(problem("FAKE_CUDA_INIT=999", "cuda"), HasSubstr("the stand-in's error"));
  EXPECT_THAT(problem("FAKE_CUDA_MODE=2", "cuda:0"), HasSubstr("--compute-mode"));
  folder.write("lib/libcuda.so.1", "broken");
  folder.write("lib/libOpenCL.so.1", "broken");
  EXPECT_THAT(problem("", "cuda"), StartsWith("NVIDIA's driver is not installed"));
  EXPECT_THAT(problem("", "opencl"), HasSubstr("ocl-icd-libopencl1"));

  folder.write("a.csv", "x,y\n1,2\n2,4\n3,6\n4,8\n");
  EXPECT_EQ(shoal("", "train a.csv --target y --epochs 2 -o a.shoal").status, 0);
}

TEST_F(Devices, AnUnsuitableNvrtcIsExplainedWithThePackageThatSuits) {
  EXPECT_THAT(
      problem("SHOAL_NVRTC=libnvrtc.so.absent", "cuda:0"),
      AllOf(HasSubstr("is not installed"), HasSubstr("pip install nvidia-cuda-nvrtc-cu12")));
  EXPECT_THAT(problem("FAKE_CUDA_VERSION=11080", "cuda:0"),
              AllOf(HasSubstr("12.4 is newer than the driver, which is for CUDA 11.8"),
                    HasSubstr("nvrtc-cu11")));
  EXPECT_THAT(
      problem("FAKE_CUDA_CAPABILITY=61 FAKE_CUDA_VERSION=13000", "cuda:0"),
      AllOf(HasSubstr("too new for a card of compute capability 6.1"), HasSubstr("nvrtc-cu12")));
  // A cubin suits an earlier minor version of the driver, and PTX does not.
  EXPECT_EQ(problem("FAKE_CUDA_VERSION=12020", "cuda:0"), "none");
  EXPECT_THAT(problem("FAKE_CUDA_VERSION=12020 FAKE_CUDA_CAPABILITY=120", "cuda:0"),
              HasSubstr("newer than the driver"));
}

TEST_F(Devices, NvrtcIsFoundInAPythonEnvironment) {
  // Only the copy in the wheel suits this driver, and the loader knows nothing of it.
  const std::string wheel =
      folder.path("env[1]/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib");
  std::filesystem::create_directories(wheel);
  std::filesystem::create_symlink(beside_tests("fake_cuda/libnvrtc.so.12"),
                                  wheel + "/libnvrtc.so.12");
  std::filesystem::create_symlink(beside_tests("fake_cuda/libcuda.so.1"),
                                  folder.path("lib/libcuda.so.1"));
  const std::string machine =
      "LD_LIBRARY_PATH=$PWD/lib SHOAL_NVRTC= FAKE_CUDA_VERSION=10020 "
      "FAKE_NVRTC_VERSION=10020 ";
  EXPECT_NE(problem(machine, "cuda:0"), "none");
  EXPECT_EQ(problem(machine + R"(PATH="$PATH:$PWD/env[1]/bin")", "cuda:0"), "none");

  // It is not activated. First the program is that environment's, as its python would be.
  ASSERT_EQ(run("mkdir 'env[1]/bin' && ln -s \"$(command -v shoal)\" 'env[1]/bin/python'").status,
            0);
  const std::string as_python =
      fmt::format("env {} OCL_ICD_VENDORS=$PWD/lib 'env[1]/bin/python' devices", machine);
  EXPECT_THAT(run(as_python).out, testing::ContainsRegex("\ncuda:0 +Stand-in"));
  // Then the library is where pip puts it.
  const std::string bundle = folder.path("env[1]/lib/python3.12/site-packages/shoal/bundle/lib");
  std::filesystem::create_directories(bundle);
  ASSERT_EQ(
      run(fmt::format(
              "ln -s \"$(ls '{0}'/libshoal.so.0 '{0}'/lib*/libshoal.so.0 | head -n 1)\" '{1}'",
              beside_tests(".."), bundle))
          .status,
      0);
  EXPECT_EQ(problem(fmt::format("{} LD_LIBRARY_PATH=$PWD/lib:'{}'", machine, bundle), "cuda:0"),
            "none");
}

TEST_F(Devices, ADeviceWithTooSmallWorkGroupsIsExplained) {
  if (paths_starting("/etc/OpenCL/vendors/pocl").empty()) GTEST_SKIP() << "It needs PoCL";
  EXPECT_THAT(run("POCL_MAX_WORK_GROUP_SIZE=8 shoal devices").out,
              HasSubstr("its work-groups have at most 8 threads"));
}

TEST(Registry, AnUnknownIdIsAnErrorThatListsTheDevices) {
  EXPECT_THAT(error_of([] { open_gpu("opencl:99"); }),
              AllOf(StartsWith("there is no device 'opencl:99'. This machine has cpu, "),
                    HasSubstr("opencl:0")));
  EXPECT_EQ(open_gpu("opencl"), open_gpu("opencl:0"));
}

}  // namespace
}  // namespace shoal::test
