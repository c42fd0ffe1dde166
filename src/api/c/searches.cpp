#include "api/c/handles.h"
#include "api/c/json_options.h"
#include "shoal/search.h"

struct shoal_search {  // NOLINT(readability-identifier-naming)
  shoal::Search search;
};

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_search_create(int64_t inputs, int64_t outputs, const char* options,
                                 int32_t drifting, shoal_search** search) {
  return give(search, "search", [&] {
    const auto losses = drifting != 0 ? Search::Losses::drifting : Search::Losses::steady;
    return new shoal_search{Search(inputs, outputs, parse_options(options, "search"), losses)};
  });
}

void shoal_search_free(shoal_search* search) {
  delete search;
}

shoal_status shoal_search_ask(shoal_search* search, int64_t* candidates) {
  return give(candidates, "candidates", [&] { return given(search, "search").search.ask(); });
}

shoal_status shoal_search_forward(shoal_search* search, const float* inputs, int64_t input_size,
                                  float* outputs, int64_t output_size) {
  return guard([&] {
    given(search, "search")
        .search.forward(given_array(inputs, input_size, "inputs"),
                        given_array(outputs, output_size, "outputs"));
  });
}

shoal_status shoal_search_forward_each(shoal_search* search, const float* inputs,
                                       int64_t input_size, float* outputs, int64_t output_size) {
  return guard([&] {
    given(search, "search")
        .search.forward_each(given_array(inputs, input_size, "inputs"),
                             given_array(outputs, output_size, "outputs"));
  });
}

shoal_status shoal_search_tell(shoal_search* search, const double* losses, int64_t candidates) {
  return guard(
      [&] { given(search, "search").search.tell(given_array(losses, candidates, "losses")); });
}

shoal_status shoal_search_generations(const shoal_search* search, int64_t* generations) {
  return give(generations, "generations",
              [&] { return given(search, "search").search.generations(); });
}

shoal_status shoal_search_best_loss(const shoal_search* search, double* loss) {
  return give(loss, "loss", [&] { return given(search, "search").search.best_loss(); });
}

shoal_status shoal_search_best_model(const shoal_search* search, shoal_model** model) {
  return give(model, "model",
              [&] { return new shoal_model{given(search, "search").search.best_model()}; });
}

}  // extern "C"
