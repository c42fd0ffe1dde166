#include "backend/gpu/survey.h"

#include <gmock/gmock.h>

#include "api/report/devices_report.h"
#include "support/files.h"

namespace shoal::test {
namespace {

FoundGpu card(const char* id, const char* uuid, const char* pci, const char* problem = "") {
  return {{.id = id, .name = "Card", .problem = problem}, uuid, pci};
}

std::vector<GpuInfo> reconciled(std::vector<FoundGpu> gpus, const std::vector<PciCard>& bus = {}) {
  reconcile(gpus, bus);
  std::vector<GpuInfo> all;
  all.reserve(gpus.size());
  for (const FoundGpu& gpu : gpus) all.push_back(gpu.info);
  return all;
}

TEST(Survey, ACardThatBothDriversSeeCountsOnce) {
  const auto all = reconciled({card("cuda:0", "a", "0000:01:00"), card("cuda:1", "b", "0000:02:00"),
                               card("opencl:0", "b", ""), card("opencl:1", "", "0000:01:00"),
                               card("opencl:2", "", ""), card("opencl:3", "", "")});
  std::vector<std::string> twins;
  twins.reserve(all.size());
  for (const GpuInfo& gpu : all) twins.push_back(gpu.same_as);
  EXPECT_THAT(twins, testing::ElementsAre("", "", "cuda:1", "cuda:0", "", ""));
  EXPECT_THAT(devices_text(all), testing::AllOf(testing::HasSubstr("also opencl:1"),
                                                testing::Not(testing::HasSubstr("\nopencl:1"))));
}

TEST(Survey, ACardHasOneIdentityWhateverItsIdInAProcess) {
  const auto identity = [](const FoundGpu& gpu) { return reconciled({gpu}).front().identity; };
  EXPECT_EQ(identity(card("cuda:0", "a", "0000:01:00")), identity(card("opencl:1", "a", "")));
  EXPECT_NE(identity(card("cuda:0", "a", "0000:01:00")),
            identity(card("cuda:0", "b", "0000:01:00")));
  EXPECT_EQ(identity(card("opencl:0", "", "0000:01:00")),
            identity(card("opencl:1", "", "0000:01:00")));
  EXPECT_NE(identity(card("opencl:0", "", "0000:01:00")),
            identity(card("opencl:0", "", "0000:02:00")));
  FoundGpu with_slot = card("opencl:0", "", "");
  with_slot.bus_slot = "c1:00";
  EXPECT_NE(identity(with_slot), identity(card("opencl:0", "", "")));
}

TEST(Survey, ThePartsOfADividedCardAreEachADevice) {
  const auto all =
      reconciled({card("cuda:0", "a", "0000:01:00"), card("cuda:1", "b", "0000:01:00")});
  EXPECT_EQ(all[1].same_as, "");
}

std::string ids_of(std::span<const GpuInfo> gpus) {
  return fmt::to_string(fmt::join(cards_of(gpus).ids, " "));
}

TEST(Survey, ACardWithoutNvrtcIsUsedThroughOpencl) {
  const auto all = reconciled({card("cuda:0", "a", "", "no NVRTC"), card("opencl:0", "a", "")});
  EXPECT_EQ(ids_of(all), "opencl:0");
  EXPECT_EQ(cards_of(all).problem, "");
  EXPECT_THAT(devices_text(all),
              testing::HasSubstr("cuda:0 (Card): no NVRTC. It works as opencl:0."));
}

TEST(Survey, CardsComeFastestFirstAndAreNeverACpu) {
  std::vector<GpuInfo> all{{.id = "cuda", .name = "", .problem = "no driver", .is_card = false},
                           {.id = "opencl:0", .name = "PoCL", .is_card = false, .units = 999}};
  EXPECT_EQ(ids_of(all) + cards_of(all).problem, "");
  all.push_back(
      {.id = "opencl:1", .name = "Intel(R) Iris(R) Xe Graphics", .is_built_in = true, .units = 96});
  EXPECT_EQ(ids_of(all) + cards_of(all).problem, "");
  all.push_back({.id = "opencl:2", .name = "gfx1030", .units = 40});
  EXPECT_EQ(ids_of(all), "opencl:2");
  all.push_back({.id = "cuda:0", .name = "Slow", .units = 30, .peak_rate = 1e12});
  all.push_back({.id = "cuda:1", .name = "Fast", .units = 20, .peak_rate = 2e12});
  EXPECT_EQ(ids_of(all), "cuda:1 cuda:0 opencl:2");
}

TEST(Survey, ACardOnTheBusThatNoDriverServesIsNoticed) {
  const Folder root;
  const auto plug = [&](const std::string& address, const char* kind, const char* vendor) {
    root.write("sys/bus/pci/devices/" + address + "/class", kind);
    root.write("sys/bus/pci/devices/" + address + "/vendor", vendor);
  };
  plug("0000:00:02.0", "0x030000\n", "0x1a03\n");  // A server's console.
  plug("0000:00:03.0", "0x020000\n", "0x8086\n");  // A network card.
  plug("0000:3b:00.0", "0x030200\n", "0x10de\n");
  plug("0000:3b:00.1", "0x040300\n", "0x10de\n");  // Its sound.
  const std::vector<PciCard> bus = pci_cards(root.path());
  ASSERT_EQ(bus.size(), 1);

  FoundGpu pocl = card("opencl:0", "", "");
  pocl.info.is_card = false;
  EXPECT_THAT(cards_of(reconciled({pocl}, bus)).problem,
              testing::HasSubstr(
                  "pci:0000:3b:00 (NVIDIA card): no driver was found for it. Install NVIDIA's"));
  EXPECT_EQ(reconciled({card("opencl:0", "", "0000:3b:00")}, bus).size(), 1);
  EXPECT_EQ(reconciled({card("opencl:0", "", "0000:00:02")}, bus).size(), 2);
  EXPECT_EQ(cards_of(reconciled({pocl}, {{"0000:00:02", "Intel"}})).problem, "");

  EXPECT_THAT(cards_of(reconciled({pocl}, {{"0000:03:00", "AMD"}})).problem,
              testing::HasSubstr("RUSTICL_ENABLE=radeonsi"));

  EXPECT_FALSE(has_gpu_file(root.path()));
  root.write("dev/dri/renderD128", "");
  EXPECT_TRUE(has_gpu_file(root.path()));
}

}  // namespace
}  // namespace shoal::test
