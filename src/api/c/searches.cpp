#include "api/c/handles.h"
#include "api/c/json_options.h"
#include "base/paths.h"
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

shoal_status shoal_search_load(const char* path, const char* options, shoal_search** search) {
  return give(search, "search", [&] {
    return new shoal_search{
        Search::load(to_path(given_text(path, "path")), parse_options(options, "search"))};
  });
}

shoal_status shoal_search_from_bytes(const void* bytes, int64_t size, const char* options,
                                     shoal_search** search) {
  return give(search, "search", [&] {
    const auto all = given_array(static_cast<const char*>(bytes), size, "bytes");
    return new shoal_search{
        Search::from_bytes({all.data(), all.size()}, parse_options(options, "search"))};
  });
}

shoal_status shoal_search_save(const shoal_search* search, const char* path) {
  return guard([&] { given(search, "search").search.save(to_path(given_text(path, "path"))); });
}

shoal_status shoal_search_to_bytes(const shoal_search* search, void** bytes, int64_t* size) {
  clear(size);
  return give(bytes, "bytes", [&] {
    const std::string all = given(search, "search").search.bytes();
    given(size, "size") = std::ssize(all);
    return copy_text(all);
  });
}

shoal_status shoal_search_sizes(const shoal_search* search, int64_t* inputs, int64_t* outputs,
                                int64_t* candidates) {
  clear(inputs, outputs, candidates);
  return guard([&] {
    const Search& own = given(search, "search").search;
    given(inputs, "inputs") = own.inputs();
    given(outputs, "outputs") = own.outputs();
    given(candidates, "candidates") = own.candidates();
  });
}

shoal_status shoal_search_weights(shoal_search* search, float** weights, int64_t* size) {
  clear(size);
  return give(weights, "weights", [&] {
    const std::span<const float> all = given(search, "search").search.weights();
    given(size, "size") = std::ssize(all);
    return copy_floats(all);
  });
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

shoal_status shoal_search_step(shoal_search* search, const float* inputs, int64_t input_size,
                               float* outputs, int64_t output_size) {
  return guard([&] {
    given(search, "search")
        .search.step(given_array(inputs, input_size, "inputs"),
                     given_array(outputs, output_size, "outputs"));
  });
}

shoal_status shoal_search_reset(shoal_search* search, const uint8_t* ended, int64_t size) {
  return guard([&] {
    Search& own = given(search, "search").search;
    ended == nullptr&& size == 0 ? own.reset() : own.reset(given_array(ended, size, "ended"));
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
