// A test that opens a Node itself must wait for its background work, as the public calls do.

#include "base/background.h"

#include <gtest/gtest.h>

namespace shoal::test {
namespace {

class JoinsBackground final : public testing::Environment {
  void SetUp() override { join_background_at_exit(); }
};

[[maybe_unused]] const auto* const kJoinsBackground =
    testing::AddGlobalTestEnvironment(new JoinsBackground);

}  // namespace
}  // namespace shoal::test
