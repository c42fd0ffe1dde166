#include <algorithm>
#include <vector>

#include "api/c/handles.h"
#include "api/c/json_options.h"
#include "base/text.h"
#include "shoal/stream.h"

struct shoal_stream {  // NOLINT(readability-identifier-naming)
  shoal::Stream stream;
  shoal::Index outputs = std::ssize(stream.outputs());
  std::vector<shoal::Stream::Value> row{};  ///< Room for one that has text.
};

namespace shoal::c {
namespace {

std::span<const double> step_on_text(shoal_stream& own, const double* numbers,
                                     std::span<const char* const> texts) {
  own.row.clear();
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i] != nullptr) {
      own.row.emplace_back(std::string_view(texts[i]));
    } else {
      own.row.emplace_back((&given(numbers, "numbers"))[i]);
    }
  }
  return own.stream.step(own.row);
}

}  // namespace
}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_stream_create(const shoal_model* model, const char* options,
                                 shoal_stream** stream) {
  return give(stream, "stream", [&] {
    return new shoal_stream{Stream(model_of(model), parse_options(options, "stream"))};
  });
}

void shoal_stream_free(shoal_stream* stream) {
  delete stream;
}

shoal_status shoal_stream_inputs(const shoal_stream* stream, char*** names) {
  return give(names, "names", [&] { return copy_list(given(stream, "stream").stream.inputs()); });
}

shoal_status shoal_stream_outputs(const shoal_stream* stream, char*** names) {
  return give(names, "names", [&] { return copy_list(given(stream, "stream").stream.outputs()); });
}

shoal_status shoal_stream_step(shoal_stream* stream, const double* numbers,
                               const char* const* texts, int64_t inputs, double* answer,
                               int64_t outputs) {
  return guard([&] {
    shoal_stream& own = given(stream, "stream");
    if (outputs != own.outputs)
      fail_usage("an answer has {}, not {}", count_of(own.outputs, "value"), outputs);
    const auto out = given_array(answer, outputs, "answer");
    std::ranges::copy(texts == nullptr
                          ? own.stream.step(given_array(numbers, inputs, "numbers"))
                          : step_on_text(own, numbers, given_array(texts, inputs, "texts")),
                      out.begin());
  });
}

shoal_status shoal_stream_state(const shoal_stream* stream, double** state, int64_t* size) {
  clear(size);
  return give(state, "state", [&] {
    const std::vector<double> all = given(stream, "stream").stream.state();
    given(size, "size") = std::ssize(all);
    auto* const copy = static_cast<double*>(allocate(all.size() * sizeof(double)));
    std::ranges::copy(all, copy);
    return copy;
  });
}

shoal_status shoal_stream_restore(shoal_stream* stream, const double* state, int64_t size) {
  return guard([&] { given(stream, "stream").stream.restore(given_array(state, size, "state")); });
}

shoal_status shoal_stream_reset(shoal_stream* stream) {
  return guard([&] { given(stream, "stream").stream.reset(); });
}

shoal_status shoal_stream_warnings(const shoal_stream* stream, char*** warnings) {
  return give(warnings, "warnings",
              [&] { return copy_list(respell(given(stream, "stream").stream.warnings())); });
}

}  // extern "C"
