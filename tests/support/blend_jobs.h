#pragma once

#include <cmath>

#include "support/jobs.h"

namespace shoal::test {

/// Tables with the default options, whose target is `y`.
class BlendJobs : public Jobs {
 protected:
  Training blend_on(const std::string& csv, Options options = {}) {
    if (!options.values().contains("init") && !options.values().contains("target"))
      options.set("target", "y");
    return train(folder.write("train.csv", csv), options);
  }
  double score_on(const Model& model, const std::string& csv, const char* metric = "rmse") {
    return evaluate_on(model, csv)["scores"][0][metric];
  }
  static double reported(const Training& training, const char* metric = "rmse") {
    return json_of(training.report)["scores"][0][metric];
  }

  /// "a,b,y" with y = 100 + 30 a + 10 b, and noise of deviation 1.
  static std::string plane(int count, int seed = 1) {
    RandomStream random(seed, Draw::synthetic, 1);
    return "a,b,y\n" + make_rows(
                           count,
                           [&](int, double a, double b) {
                             return fmt::format("{:.4f},{:.4f},{:.3f}", a, b,
                                                100 + 30 * a + 10 * b + random.normal());
                           },
                           seed);
  }
};

}  // namespace shoal::test
