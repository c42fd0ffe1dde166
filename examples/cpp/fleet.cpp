// Trains a net for each of two shops from a table in memory, and predicts with both.

#include <cstdio>
#include <string>
#include <vector>

#include <shoal/train.h>

int main() {
  std::vector<std::string> shop;
  std::vector<double> price;
  std::vector<double> profit;
  for (int i = 0; i < 400; ++i) {
    const bool north = i % 2 == 0;
    shop.emplace_back(north ? "north" : "south");
    price.push_back(i / 80.0);
    profit.push_back(north ? 2 * price.back() : -price.back());
  }

  try {
    shoal::Table history;
    history.add("shop", shop).add("price", price).add("profit", profit);
    const shoal::Training training = shoal::train(history, {{"target", "profit"}, {"by", "shop"}});
    std::fputs(training.report.text().c_str(), stdout);

    shoal::Table plan;
    plan.add("shop", std::vector<std::string>{"north", "south"})
        .add("price", std::vector{3.0, 3.0});
    const std::vector<double> expected = training.model.predict(plan).table.numbers("prediction");
    std::printf("north: %.1f\nsouth: %.1f\n", expected[0], expected[1]);
  } catch (const shoal::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
