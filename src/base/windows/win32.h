// The system's header, with as few of its macros as it allows, and its kind of text.

#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <memory>
#include <string>
#include <string_view>

#include <windows.h>

namespace shoal::win32 {

/// From UTF-8.
inline std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
  return result;
}

/// To UTF-8.
inline std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  const int size = static_cast<int>(text.size());
  result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), 3 * size, nullptr,
                                    nullptr));
  return result;
}

/// The system's words for the latest call's failure.
inline std::string last_problem() {
  const DWORD error = GetLastError();
  std::wstring text(512, L'\0');
  text.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                             error, 0, text.data(), static_cast<DWORD>(text.size()), nullptr));
  return narrow(text.substr(0, text.find_last_not_of(L". \r\n") + 1));
}

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

}  // namespace shoal::win32
