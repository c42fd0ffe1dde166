#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/files.h"

namespace shoal::test {

/// Checks a property on generated cases: the same ones each time, unless RC_PARAMS says otherwise.
template <class Property>
void for_all(const Property& property) {
  set_variable("RC_PARAMS", "seed=1 max_success=100");
  EXPECT_TRUE(rc::check(property));
}

}  // namespace shoal::test
