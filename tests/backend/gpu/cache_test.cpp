#include <filesystem>

#include <gmock/gmock.h>

#include "backend/gpu/cuda/cuda.h"
#include "backend/gpu/driver/driven_gpu.h"
#include "backend/gpu/driver/driver.h"
#include "support/files.h"
#include "support/gpus.h"

namespace shoal::test {
namespace {

TEST(KernelCache, FindsOnlyWhatWasKeptWhole) {
  const Folder folder;
  const KernelCache cache(folder.path());
  const std::string binary("a\n\0b", 4);
  cache.keep("key", binary);
  EXPECT_EQ(cache.find("key"), binary);
  EXPECT_EQ(cache.find("other"), std::nullopt);

  const std::string name = folder.names().at(0);
  const std::string entry = folder.read(name);
  for (std::size_t i = 0; i < entry.size(); ++i) {
    folder.write(name, entry.substr(0, i));
    EXPECT_EQ(cache.find("key"), std::nullopt) << i;
    folder.write(name, std::string(entry).replace(i, 1, "?"));
    EXPECT_EQ(cache.find("key"), std::nullopt) << i;
  }
}

TEST(KernelCache, AFolderThatCannotBeMadeDoesNoHarm) {
  const Folder folder;
  const KernelCache cache(folder.write("file", "") + "/cache");
  cache.keep("key", "binary");
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(KernelCache, LiesWhereTheEnvironmentSays) {
  const auto folder_with = [](const char* own, const char* all) {
    setenv("SHOAL_CACHE", own, 1);
    setenv("XDG_CACHE_HOME", all, 1);
    setenv("HOME", "/home/ann", 1);
    return KernelCache::usual_folder();
  };
  EXPECT_EXIT(
      _exit(folder_with("own", "/all") == "own" && folder_with("", "/all") == "/all/shoal" &&
            folder_with("", "relative") == "/home/ann/.cache/shoal"),
      testing::ExitedWithCode(1), "");
}

/// Opens the device anew each time, as a later process would, and as a card even if it is none.
class GpuCache : public EveryGpu {
 protected:
  std::shared_ptr<Gpu> reopen() {
    const bool cuda = id().starts_with("cuda");
    FoundGpu found = (cuda ? find_cuda_gpus() : find_opencl_gpus())
                         .at(std::stoi(id().substr(id().find(':') + 1)));
    found.info.is_card = true;
    static auto* const kOpened = new std::vector<DrivenGpu*>;  // They are never closed.
    return kOpened->emplace_back(&DrivenGpu::open(found, KernelCache(folder.path())))->share();
  }

  static std::string source(int answer) {
    return "KERNEL(answer, 1)(GLOBAL int* x) { *x = IS_CARD * " + std::to_string(answer) + "; }";
  }

  int run(int answer) {
    const auto gpu = reopen();
    const auto x = to_gpu<int>(*gpu, {0});
    gpu->program(source(answer)).run("answer", {}, x.get());
    return from_gpu(*gpu, x.get(), 1)[0];
  }

  [[nodiscard]] std::vector<std::string> kernels() const {
    std::vector<std::string> names = folder.names();
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".kernel"); });
    return names;
  }

  Folder folder;
};

TEST_P(GpuCache, KernelsAreCompiledOnDemandAndOnce) {
  reopen();
  EXPECT_THAT(kernels(), testing::IsEmpty());
  EXPECT_EQ(run(7), 7);
  ASSERT_THAT(kernels(), testing::SizeIs(1));

  // A new build would replace the file.
  const std::string name = kernels()[0];
  const Folder other;
  std::filesystem::create_hard_link(folder.path(name), other.path("first"));
  EXPECT_EQ(run(7), 7);
  EXPECT_EQ(std::filesystem::hard_link_count(other.path("first")), 2);

  folder.write(name, folder.read(name).substr(0, 100));
  EXPECT_EQ(run(7), 7);
  EXPECT_EQ(std::filesystem::hard_link_count(other.path("first")), 1);

  EXPECT_EQ(run(8), 8);
  EXPECT_THAT(kernels(), testing::SizeIs(2));
}

SHOAL_ON_EVERY_GPU(GpuCache);

}  // namespace
}  // namespace shoal::test
