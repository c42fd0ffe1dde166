// Teaches a net which of three rings a point lies in, with a loss and an optimizer that are written
// here. Give it a device, such as cuda:0, and all the work is done there.

#include <cstdio>
#include <string>

#include <shoal/net.h>

namespace {

using shoal::fmat;

/// 0, 1 or 2 for each column.
fmat ring_of(const fmat& points) {
  const fmat radius = sqrt(sum(square(points)));
  return (radius > 0.9) + (radius > 1.5);
}

fmat softmax(const fmat& logits) {
  fmat shares = exp(logits.each_row() - max(logits));
  shares.each_row() /= sum(shares);
  return shares;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::string device = argc > 1 ? argv[1] : "cpu";
    constexpr int kBatch = 128;
    shoal::Net net(2, "32:tanh,32:tanh", 3, {.device = device});
    fmat velocity(net.weights().n_rows, 1, shoal::fill::zeros, device);

    for (int step = 0; step < 2000; ++step) {
      const fmat points(2, kBatch, shoal::fill::randn, device);
      const fmat ring = ring_of(points);
      const fmat one_hot = join_cols(ring == 0, ring == 1, ring == 2);
      // The gradient of the mean cross-entropy.
      net.backward((softmax(net.forward(points)) - one_hot) / kBatch);
      velocity = 0.9 * velocity + net.gradient();
      net.weights() -= 0.03 * velocity;
    }

    const fmat points(2, 1000, shoal::fill::randn, device);
    const float right = accu(index_max(net.predict(points)) == ring_of(points));
    std::printf("Right on %.0f%% of new points\n", right / 10);
  } catch (const shoal::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
