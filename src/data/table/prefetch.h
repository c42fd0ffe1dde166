#pragma once

#include <algorithm>

#include "base/aligned.h"
#include "base/index.h"

namespace shoal {

/// Asks for the start of a record in the second cache. The hardware follows a longer one by itself.
template <class Field>
void prefetch_record(const Field* fields, Index count) {
  constexpr Index kLineFields = kCacheLine / sizeof(Field);
  constexpr int kRead = 0;
  constexpr int kSecondLevel = 2;
  const Index last = std::min(count, 4 * kLineFields) - 1;
  for (Index field = 0; field < last; field += kLineFields)
    __builtin_prefetch(fields + field, kRead, kSecondLevel);
  __builtin_prefetch(fields + last, kRead, kSecondLevel);
}

}  // namespace shoal
