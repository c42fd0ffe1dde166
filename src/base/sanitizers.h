#pragma once

// Defines SHOAL_ASAN under AddressSanitizer and SHOAL_TSAN under ThreadSanitizer. GCC tells of them
// by macros, and Clang by features.

#ifdef __has_feature
#define SHOAL_HAS_FEATURE(name) __has_feature(name)
#else
#define SHOAL_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || SHOAL_HAS_FEATURE(address_sanitizer)
#define SHOAL_ASAN
#endif
#if defined(__SANITIZE_THREAD__) || SHOAL_HAS_FEATURE(thread_sanitizer)
#define SHOAL_TSAN
#endif
