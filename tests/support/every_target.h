#pragma once

#include <cstdint>

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include "backend/cpu/cpu_device.h"

namespace shoal::test {

/// Runs a test once for each instruction set that both the build and this CPU have.
class EveryTarget : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override {
    hwy::SetSupportedTargetsForTest(GetParam());
    hwy::GetChosenTarget().Update(GetParam());
    ASSERT_EQ(ops().instruction_set(), hwy::TargetName(GetParam()));
  }
  void TearDown() override {
    hwy::SetSupportedTargetsForTest(0);
    hwy::GetChosenTarget().DeInit();
  }

  static const CpuOps& ops() { return CpuOps::best(); }
};

}  // namespace shoal::test

#define SHOAL_ON_EVERY_TARGET(Suite)                                   \
  INSTANTIATE_TEST_SUITE_P(                                            \
      , Suite, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
      [](const auto& info) { return std::string(hwy::TargetName(info.param)); })
