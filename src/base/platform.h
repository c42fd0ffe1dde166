#pragma once

namespace shoal {

/// The value for the system that this is built for, such as a library's name there.
template <class T>
constexpr T by_system([[maybe_unused]] T on_linux, [[maybe_unused]] T on_macos,
                      [[maybe_unused]] T on_windows) {
#if defined(_WIN32)
  return on_windows;
#elif defined(__APPLE__)
  return on_macos;
#else
  return on_linux;
#endif
}

inline constexpr bool kOnLinux = by_system(true, false, false);
inline constexpr bool kOnWindows = by_system(false, false, true);

}  // namespace shoal
