// Finds a net that balances a pole on a cart, then tries it from starts that it has never seen.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include <shoal/search.h>

namespace {

constexpr int kSenses = 4;
constexpr int kSteps = 500;  // Ten seconds.
constexpr double kTrack = 2.4;
constexpr double kMostLean = 0.21;

/// With the masses and lengths of Barto, Sutton and Anderson (1983).
struct Cart {
  double place = 0;
  double speed = 0;
  double lean = 0;
  double spin = 0;

  [[nodiscard]] bool stands() const {
    return std::abs(place) < kTrack && std::abs(lean) < kMostLean;
  }
  /// Each of about the size of 1.
  [[nodiscard]] std::array<double, kSenses> senses() const {
    return {place / kTrack, speed, lean / kMostLean, spin};
  }

  void step(double action) {
    if (!stands()) return;
    constexpr double kSeconds = 0.02;
    constexpr double kMass = 1.1;
    constexpr double kPoleMass = 0.1;
    constexpr double kHalfPole = 0.5;
    const double force = 10 * std::clamp(action, -1.0, 1.0);
    const double sine = std::sin(lean);
    const double cosine = std::cos(lean);
    const double push = (force + kPoleMass * kHalfPole * spin * spin * sine) / kMass;
    const double turn = (9.8 * sine - cosine * push) /
                        (kHalfPole * (4.0 / 3 - kPoleMass * cosine * cosine / kMass));
    place += kSeconds * speed;
    speed += kSeconds * (push - kPoleMass * kHalfPole * turn * cosine / kMass);
    lean += kSeconds * spin;
    spin += kSeconds * turn;
  }
};

std::vector<Cart> random_starts(std::size_t count, std::mt19937& random) {
  std::uniform_real_distribution<double> within(-1, 1);
  std::vector<Cart> carts(count);
  for (Cart& cart : carts)
    cart = {within(random), 0.3 * within(random), 0.1 * within(random), 0.3 * within(random)};
  return carts;
}

/// Every candidate drives its own copy of the same starts.
std::vector<double> score(shoal::Search& search, const std::vector<Cart>& starts) {
  std::vector<double> losses(search.ask());
  std::vector<Cart> carts;
  for (std::size_t i = 0; i < losses.size(); ++i)
    carts.insert(carts.end(), starts.begin(), starts.end());
  std::vector<float> senses(carts.size() * kSenses);
  std::vector<float> actions(carts.size());
  for (int step = 0; step < kSteps; ++step) {
    for (std::size_t i = 0; i < carts.size(); ++i)
      std::ranges::copy(carts[i].senses(), &senses[i * kSenses]);
    search.forward_each(senses, actions);
    for (std::size_t i = 0; i < carts.size(); ++i) {
      carts[i].step(actions[i]);
      // A fall costs most. Of those that stand, the nearest to the middle is best.
      losses[i / starts.size()] += carts[i].stands() ? std::abs(carts[i].place) / kTrack / 10 : 1;
    }
  }
  return losses;
}

int count_balanced(const shoal::Model& model, std::vector<Cart> carts) {
  for (int step = 0; step < kSteps; ++step) {
    shoal::Table table;
    for (int sense = 0; sense < kSenses; ++sense) {
      std::vector<double> column(carts.size());
      for (std::size_t i = 0; i < carts.size(); ++i) column[i] = carts[i].senses()[sense];
      table.add("x" + std::to_string(sense), column);
    }
    const std::vector<double> actions = model.predict(table).table.numbers("prediction");
    for (std::size_t i = 0; i < carts.size(); ++i) carts[i].step(actions[i]);
  }
  return static_cast<int>(std::ranges::count_if(carts, &Cart::stands));
}

}  // namespace

int main() {
  try {
    std::mt19937 random(1);
    shoal::Search search(kSenses, 1, {{"net", "8:tanh"}}, shoal::Search::Losses::drifting);
    while (search.generations() < 60) search.tell(score(search, random_starts(8, random)));
    std::printf("Balanced %d of 100 new starts\n",
                count_balanced(search.best_model(), random_starts(100, random)));
  } catch (const shoal::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
