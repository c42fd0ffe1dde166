#include "base/console.h"

#include <array>
#include <csignal>
#include <cstdlib>

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/paths.h"

namespace shoal::console {
namespace {

static_assert(kInterrupt == SIGINT && kHangUp == SIGHUP && kTerminate == SIGTERM);

void (*signal_handler)(int) = nullptr;

void pass_signal_on(int signal) {
  signal_handler(signal);
  // The reader of a pipe, such as tee, may have ended by the same signal.
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace

std::vector<std::string> start(int count, char** words) {
#ifdef __GLIBC__
  // Otherwise a thread's heap grows by a call to the system for every few pages, and each such call
  // holds up the page faults of all other threads. Setting the first ends glibc's own raising of
  // the second, so that gets the value to which it would rise.
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
#endif
  return {words, words + count};
}

void exit_now(int status) {
  std::_Exit(status);
}

void exit_quickly(int status) {
#ifdef __linux__
  std::quick_exit(status);
#else
  exit_now(status);
#endif
}

bool is_terminal(Stream stream) {
  return isatty(static_cast<int>(stream)) != 0;
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool owns_terminal() {
  return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

bool enter_was_pressed() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  std::array<char, 256> line{};
  return owns_terminal() && poll(&input, 1, 0) == 1 &&
         read(STDIN_FILENO, line.data(), line.size()) > 0;
}

void handle_signals(void (*handler)(int)) {
  signal_handler = handler;
  struct sigaction action {};
  action.sa_handler = pass_signal_on;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup it is ignored, and must stay so.
  if (struct sigaction before{};
      sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::string make_temporary_file() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "shoal-XXXXXX";
  const int descriptor = error ? -1 : mkstemp(path.data());
  return descriptor >= 0 && close(descriptor) == 0 ? path : "";
}

bool may_replace(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && access(path.c_str(), W_OK) == 0 &&
         access(folder_of(real_path(path)).c_str(), W_OK) == 0;
}

}  // namespace shoal::console
