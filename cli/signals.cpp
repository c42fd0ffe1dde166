#include "signals.h"

#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/console.h"

namespace shoal::cli {
namespace {

std::atomic<bool> deferring{false};
std::atomic<int> pending{0};
std::atomic<std::int64_t> first_millisecond{0};

void on_signal(int signal) {
  using namespace std::chrono;
  const std::int64_t now =
      duration_cast<milliseconds>(steady_clock::now().time_since_epoch()).count();
  if (pending.exchange(signal) == 0) first_millisecond = now;
  // One key press can arrive twice, from the terminal and through a wrapper such as timeout. A
  // hang-up comes from the shell and again from the system, and nobody is waiting for an answer.
  const bool insists =
      signal != console::kHangUp && first_millisecond > 0 && now - first_millisecond > 500;
  if (!deferring || insists) console::exit_now(128 + signal);
}

}  // namespace

void handle_signals() {
  console::handle_signals(on_signal);
}

void defer_signals() {
  deferring = true;
}

int pending_signal() {
  return pending;
}

}  // namespace shoal::cli
