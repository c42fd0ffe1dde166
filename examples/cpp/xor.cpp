// Teaches a net XOR with a particle swarm, by a loss that is written here.

#include <cstdio>
#include <span>
#include <vector>

#include <shoal/search.h>

int main() {
  const std::vector<float> rows{0, 0, 0, 1, 1, 0, 1, 1};
  const std::vector<float> answers{0, 1, 1, 0};
  const auto squared_error = [&](std::span<const float> outputs) {
    double sum = 0;
    for (std::size_t row = 0; row < answers.size(); ++row)
      sum += (outputs[row] - answers[row]) * (outputs[row] - answers[row]);
    return sum;
  };

  try {
    shoal::Search search(2, 1, {{"net", "4:tanh"}, {"optimizer", "pso"}});
    search.minimize(rows, squared_error, 1000, 1e-4);

    const std::vector<double> a{0, 0, 1, 1};
    const std::vector<double> b{0, 1, 0, 1};
    const std::vector<double> said = search.best_model()
                                         .predict(shoal::Table().add("a", a).add("b", b))
                                         .table.numbers("prediction");
    for (std::size_t row = 0; row < said.size(); ++row)
      std::printf("%.0f xor %.0f = %.1f\n", a[row], b[row], said[row]);
  } catch (const shoal::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
