#pragma once

#include "support/jobs.h"

namespace shoal::test {

/// "t,x,kind,y": y is a fading sum of x, which `kind` turns over. Some x are missing.
inline std::string fading_rows(int count, const std::string& prefix = "", int seed = 1) {
  double level = 0;
  return make_rows(
      count,
      [&](int step, double a, double b) {
        const bool is_missing = step % 37 == 5;
        level = 0.8 * level + (is_missing ? 0 : b > 0 ? a : -a);
        return fmt::format("{}{},{},{},{:.4f}", prefix, step, is_missing ? "" : fmt::to_string(a),
                           b > 0 ? "add" : "take", level);
      },
      seed);
}
constexpr const char* kFadingHeader = "t,x,kind,y\n";

/// Lines of "name,t,cue,noise,y", for sequences of 2 to `longest` rows. Only the first cue tells y.
inline std::vector<std::string> cued_lines(int count, int longest, int seed = 1) {
  RandomStream random(seed, Draw::bench);
  std::vector<std::string> lines;
  for (int i = 0; i < count; ++i) {
    const bool up = random.uniform() < 0.5;
    const int length = 2 + static_cast<int>(random.uniform() * (longest - 1));
    for (int step = 0; step < length; ++step) {
      lines.push_back(fmt::format("s{},{},{},{:.3f},{}\n", i, step,
                                  step > 0 ? 0
                                  : up     ? 1
                                           : -1,
                                  2 * random.uniform() - 1, up ? "up" : "down"));
    }
  }
  return lines;
}

inline std::string cued_csv(const std::vector<std::string>& lines) {
  return fmt::format("name,t,cue,noise,y\n{}", fmt::join(lines, ""));
}

class StepJobs : public Jobs {
 protected:
  static Options with(Options options, const Options& defaults) {
    for (const auto& [name, values] : defaults.values()) {
      if (options.values().contains(name)) continue;
      for (const std::string& value : values) options.add(name, value);
    }
    return options;
  }
  static Options series(const Options& options = {}) {
    return with(
        options,
        {{"time", "t"}, {"horizon", "0"}, {"lags", "all"}, {"net", "gru:6"}, {"epochs", "5"}});
  }
  static Options sequences(const Options& options = {}) {
    return with(options, {{"sequence", "name"}, {"time", "t"}, {"net", "gru:6"}, {"epochs", "3"}});
  }
};

}  // namespace shoal::test
