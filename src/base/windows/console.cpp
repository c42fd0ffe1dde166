#include "base/console.h"

#include <array>
#include <cstdio>
#include <optional>

#include <conio.h>
#include <fcntl.h>
#include <io.h>

#include "base/paths.h"
#include "base/windows/win32.h"
// It needs the one above.
#include <shellapi.h>

namespace shoal::console {
namespace {

UINT earlier_code_page = 0;
std::optional<DWORD> earlier_error_mode;
void (*signal_handler)(int) = nullptr;

std::optional<DWORD> console_mode(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode) != 0 ? std::optional(mode) : std::nullopt;
}

/// The system calls it on a thread of its own.
BOOL WINAPI pass_signal_on(DWORD event) {
  if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) {
    signal_handler(kInterrupt);
    return TRUE;
  }
  signal_handler(event == CTRL_CLOSE_EVENT ? kHangUp : kTerminate);
  Sleep(INFINITE);  // The process would end with this call. It has some seconds to save its work.
  return TRUE;
}

}  // namespace

std::vector<std::string> start(int /*count*/, char** /*words*/) {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // A character's bytes must reach a console in one write.
  std::setvbuf(stdout, nullptr, _IOFBF, 1 << 16);
  earlier_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  earlier_error_mode = console_mode(STD_ERROR_HANDLE);
  if (earlier_error_mode) {
    SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE),
                   *earlier_error_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  int count = 0;
  wchar_t** const wide_words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words(count);
  for (int i = 0; i < count; ++i) words[i] = win32::narrow(wide_words[i]);
  LocalFree(wide_words);
  return words;
}

void exit_now(int status) {
  if (earlier_code_page != 0) SetConsoleOutputCP(earlier_code_page);
  if (earlier_error_mode) SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), *earlier_error_mode);
  TerminateProcess(GetCurrentProcess(), status);
  ExitProcess(status);
}

void exit_quickly(int status) {
  exit_now(status);
}

bool is_terminal(Stream stream) {
  return console_mode(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE).has_value();
}

int terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen) == 0) return 0;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

bool owns_terminal() {
  return console_mode(STD_INPUT_HANDLE).has_value();
}

bool enter_was_pressed() {
  while (owns_terminal() && _kbhit() != 0) {
    if (_getch() == '\r') return true;
  }
  return false;
}

void handle_signals(void (*handler)(int)) {
  signal_handler = handler;
  SetConsoleCtrlHandler(pass_signal_on, TRUE);
}

std::string make_temporary_file() {
  std::array<wchar_t, MAX_PATH + 1> folder{};
  std::array<wchar_t, MAX_PATH + 1> path{};
  const bool is_made = GetTempPathW(MAX_PATH + 1, folder.data()) != 0 &&
                       GetTempFileNameW(folder.data(), L"shoal", 0, path.data()) != 0;
  return is_made ? win32::narrow(path.data()) : "";
}

bool may_replace(const std::string& path) {
  const DWORD attributes = GetFileAttributesW(to_path(path).c_str());
  return (attributes & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY)) == 0;
}

}  // namespace shoal::console
