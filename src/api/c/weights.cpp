#include "shoal/weights.h"

#include "api/c/handles.h"
#include "api/c/json_options.h"

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_model_from_weights(const shoal_net_layout* layout, const float* weights,
                                      int64_t count, shoal_model** model) {
  return give(model, "model", [&] {
    const shoal_net_layout& own = given(layout, "layout");
    const auto shape = given_array(own.shape, own.axes, "shape");
    NetLayout net{{shape.begin(), shape.end()},
                  own.channels_last != 0,
                  std::string(given_text(own.net, "net")),
                  own.outputs};
    for (const char* name : given_array(own.classes, own.class_count, "classes"))
      net.classes.emplace_back(given_text(name, "classes"));
    return new shoal_model{model_from_weights(net, given_array(weights, count, "weights"))};
  });
}

shoal_status shoal_model_weights(const shoal_model* model, const char* options, char** description,
                                 float** weights, int64_t* count) {
  clear(description, count);
  return give(weights, "weights", [&] {
    const ModelWeights all = weights_of(model_of(model), parse_options(options, "info"));
    given(count, "count") = std::ssize(all.values);
    if (description != nullptr) *description = copy_text(all.description);
    return copy_floats(all.values);
  });
}

shoal_status shoal_model_with_weights(const shoal_model* model, const char* options,
                                      const float* weights, int64_t count, shoal_model** changed) {
  return give(changed, "changed", [&] {
    return new shoal_model{with_weights(model_of(model), given_array(weights, count, "weights"),
                                        parse_options(options, "info"))};
  });
}

}  // extern "C"
