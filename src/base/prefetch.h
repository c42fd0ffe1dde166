#pragma once

#if !defined(__GNUC__) && defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace shoal {

/// Asks for the line that holds `address`, in the cache of that level, 1 or 2.
template <int Level = 1>
inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address, 0, 4 - Level);
  asm volatile("");  // GCC counts a prefetch as no effect, and drops calls that have no other.
#elif defined(_M_X64)
  _mm_prefetch(static_cast<const char*>(address), Level == 1 ? _MM_HINT_T0 : _MM_HINT_T1);
#endif
}

}  // namespace shoal
