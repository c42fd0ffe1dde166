#include "signals.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace shoal::cli {
namespace {

std::atomic<bool> deferring{false};
std::atomic<int> pending{0};
std::atomic<std::int64_t> first_millisecond{0};

void on_signal(int signal) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  if (pending.exchange(signal) == 0) first_millisecond = now;
  // One key press can arrive twice, from the terminal and through a wrapper such as timeout. A
  // hang-up comes from the shell and again from the system, and nobody is waiting for an answer.
  const bool insists = signal != SIGHUP && first_millisecond > 0 && now - first_millisecond > 500;
  if (!deferring || insists) std::_Exit(128 + signal);
  // The reader of a pipe, such as tee, may have ended by the same signal.
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace

void handle_signals() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup it is ignored, and must stay so.
  if (struct sigaction before{};
      sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
}

void defer_signals() {
  deferring = true;
}

int pending_signal() {
  return pending;
}

}  // namespace shoal::cli
