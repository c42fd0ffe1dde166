#pragma once

#include <cstdlib>

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace shoal::test {

/// Checks a property on generated cases: the same ones each time, unless RC_PARAMS says otherwise.
template <class Property>
void for_all(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=100", 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace shoal::test
