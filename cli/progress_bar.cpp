#include "progress_bar.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/console.h"

namespace shoal::cli {
namespace {

constexpr const char* kWipeLine = "\r\x1B[K";

std::string format_duration(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole % 3600 / 60);
}

std::string format_rate(double rate) {
  if (rate >= 1e6) return fmt::format("{:.1f}M", rate / 1e6);
  return rate >= 1e3 ? fmt::format("{:.1f}k", rate / 1e3) : fmt::format("{:.0f}", rate);
}

std::string describe(const Progress& progress) {
  std::string text = fmt::format("{:3.0f}%", std::floor(100 * progress.share));
  if (progress.nets > 1) text += fmt::format("  {}/{} nets", progress.nets_done, progress.nets);
  text += fmt::format("  {} rows/s",
                      format_rate(static_cast<double>(progress.rows) / progress.seconds));
  if (progress.share > 0)
    text += fmt::format("  {} left", format_duration(progress.seconds * (1 / progress.share - 1)));
  return text;
}

int terminal_width() {
  const int width = console::terminal_width();
  return width > 0 ? width : 80;
}

}  // namespace

ProgressBar::ProgressBar() : live_(console::is_terminal(console::Stream::error)) {}

ProgressBar::~ProgressBar() {
  wipe();
}

void ProgressBar::wipe() {
  if (std::exchange(drawn_, false)) std::fputs(kWipeLine, stderr);
}

void ProgressBar::show(const Progress& progress) {
  if (std::exchange(training_, progress.training) != progress.training) last_shown_ = 0;
  if (progress.seconds - last_shown_ < (live_ ? 0.1 : 30)) return;
  last_shown_ = progress.seconds;

  const std::string_view stage = progress.training ? "Training" : "Reading";
  const std::string details = describe(progress);
  if (!live_) {
    std::fputs(fmt::format("{} {}\n", stage, details).c_str(), stderr);
    return;
  }
  // A line that wrapped could not be drawn over.
  const int room = terminal_width() - 1;
  const int cells = std::clamp(room - static_cast<int>(stage.size() + details.size()) - 4, 0, 20);
  const std::string filled(static_cast<std::size_t>(progress.share * cells), '#');
  const std::string line = cells < 5
                               ? details.substr(0, room)
                               : fmt::format("{} [{:.<{}}] {}", stage, filled, cells, details);
  std::fputs((kWipeLine + line).c_str(), stderr);
  drawn_ = true;
}

}  // namespace shoal::cli
