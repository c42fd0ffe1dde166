#include "train/dist/node.h"

#include <future>

#include <gtest/gtest.h>

#include "train/dist/device_list.h"

namespace shoal::test {
namespace {

TEST(Node, SeeksCardsOnlyOnceTheyAreWanted) {
  std::atomic<int> times_asked{0};
  // The search may outlive the node.
  const auto sought = std::make_shared<std::promise<int>>();
  std::future<int> asked_before = sought->get_future();
  DeviceList devices = device_list_of({.names = {"cpu"}, .threads = 1}, {});
  devices.wants_cards = [&] { return ++times_asked >= 4; };
  devices.find_cards = [&times_asked, sought](std::string&) {
    sought->set_value(times_asked);
    return std::vector<WorkerSpec>();
  };
  const Node::Owner node = Node::open(devices, true, 1, 1e-3, [](const std::vector<Message>&) {});
  EXPECT_EQ(asked_before.get(), 4);
}

}  // namespace
}  // namespace shoal::test
