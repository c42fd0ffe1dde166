#include "shoal/ctc.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/c/boundary.h"
#include "api/c/json_options.h"
#include "base/text.h"
#include "shoal/ctc_cuda.h"

namespace shoal::c {
namespace {

/// A call's arguments in the forms of shoal/ctc.h.
struct CtcCall {
  CtcCall(const shoal_ctc_batch* items, const char* json, bool has_beam = false)
      : batch(given(items, "batch")) {
    if (std::min({batch.steps, batch.items, batch.classes}) < 0 ||
        static_cast<double>(batch.steps) * static_cast<double>(batch.items) *
                static_cast<double>(batch.classes) >
            0x1p53)
      fail_usage("no scores are {} x {} x {}", batch.steps, batch.items, batch.classes);
    const auto object = parse_object(json);
    for (const auto& [name, value] : object.items()) {
      if (value.is_null()) continue;
      if (!has_beam && (name == "width" || name == "n_best" || name == "blank_threshold"))
        fail_usage("the option {} is for the beam search; leave it out", quote(name));
      set(name, value);
    }
  }

  void set(const std::string& name, const nlohmann::ordered_json& value) {
    const auto expect = [&](bool suits, std::string_view kind) -> const auto& {
      if (!suits) fail_usage("the option {} takes {}", quote(name), kind);
      return value;
    };
    const auto whole = [&]() -> std::int32_t {
      return expect(value.is_number_integer() && std::abs(value.get<double>()) <= INT32_MAX,
                    "a whole number of 32 bits");
    };
    const auto flag = [&]() -> bool { return expect(value.is_boolean(), "true or false"); };
    if (name == "blank") {
      options.blank = whole();
    } else if (name == "log_probabilities") {
      options.scores = flag() ? CtcScores::log_probabilities : CtcScores::logits;
    } else if (name == "skip_problems") {
      options.skip_problems = flag();
    } else if (name == "threads") {
      options.threads = whole();
    } else if (name == "width") {
      beam.width = whole();
    } else if (name == "n_best") {
      beam.n_best = whole();
    } else if (name == "blank_threshold") {
      beam.blank_threshold = expect(value.is_number(), "a number");
    } else {
      fail_usage(
          "CTC has no option {}; it has blank, log_probabilities, skip_problems and threads, and "
          "for the beam search width, n_best and blank_threshold",
          quote(name));
    }
  }

  [[nodiscard]] std::vector<Index> lengths() const {
    return {batch.lengths, batch.lengths + (batch.lengths != nullptr ? batch.items : 0)};
  }

  [[nodiscard]] std::vector<CtcTarget> targets() const {
    std::vector<CtcTarget> all;
    const std::int32_t* next = batch.labels;
    for (const Index count : given_array(batch.label_counts, batch.items, "label_counts")) {
      const auto labels = given_array(next, count, "labels");
      next += count;
      CtcTarget target{{labels.begin(), labels.end()}};
      if (batch.lengths != nullptr) target.steps = batch.lengths[all.size()];
      all.push_back(std::move(target));
    }
    return all;
  }

  /// Borrows memory of the scores' size.
  template <class T>
  [[nodiscard]] Cube<T> cube(const void* memory) const {
    const Index count = batch.classes * batch.items * batch.steps;
    if (count == 0) return Cube<T>(batch.classes, batch.items, batch.steps);
    T* const values = const_cast<T*>(&given(static_cast<const T*>(memory), "scores"));
    return Cube<T>(values, batch.classes, batch.items, batch.steps, false, true);
  }

  /// Calls visit(a zero of the scores' type).
  template <class Visit>
  auto with_type(const Visit& visit) const {
    if (batch.type == SHOAL_FLOAT32) return visit(0.0F);
    if (batch.type != SHOAL_FLOAT64) fail_usage("scores are SHOAL_FLOAT32 or SHOAL_FLOAT64");
    return visit(0.0);
  }

  template <class Visit>
  auto with_scores(const Visit& visit) const {
    return with_type([&]<class T>(T) { return visit(cube<T>(batch.scores)); });
  }

  template <class T>
  [[nodiscard]] CudaCtcBatch<T> on_cuda() const {
    return {static_cast<const T*>(batch.scores), batch.steps, batch.items, batch.classes};
  }

  const shoal_ctc_batch& batch;
  CtcOptions options;
  CtcBeam beam;
};

using ItemPaths = std::vector<std::pair<Index, CtcPath>>;

ItemPaths numbered(CtcResult<CtcPath> result) {
  ItemPaths paths;
  for (CtcPath& path : result.items) paths.emplace_back(paths.size(), std::move(path));
  return paths;
}

/// One block: the paths, then their spans, then their labels.
shoal_ctc_path* copy_paths(const ItemPaths& paths) {
  std::size_t span_count = 0;
  std::size_t label_count = 0;
  for (const auto& [item, path] : paths) {
    span_count += path.spans.size();
    label_count += path.labels.size();
  }
  auto* const block = static_cast<shoal_ctc_path*>(allocate(paths.size() * sizeof(shoal_ctc_path) +
                                                            span_count * sizeof(shoal_ctc_span) +
                                                            label_count * sizeof(std::int32_t)));
  auto* spans = reinterpret_cast<shoal_ctc_span*>(block + paths.size());
  auto* labels = reinterpret_cast<std::int32_t*>(spans + span_count);
  shoal_ctc_path* next = block;
  for (const auto& [item, path] : paths) {
    *next++ = {item, std::ssize(path.labels), labels, path.spans.empty() ? nullptr : spans,
               path.log_probability};
    labels = std::ranges::copy(path.labels, labels).out;
    for (const CtcSpan& span : path.spans) *spans++ = {span.begin, span.end, span.probability};
  }
  return block;
}

/// find(call, scores) gives ItemPaths.
template <class Find>
shoal_status give_paths(const shoal_ctc_batch* batch, const char* options, shoal_ctc_path** paths,
                        int64_t* count, bool has_beam, const Find& find) {
  clear(count);
  return give(paths, "paths", [&] {
    const CtcCall call(batch, options, has_beam);
    const ItemPaths found = call.with_scores([&](const auto& all) { return find(call, all); });
    given(count, "count") = std::ssize(found);
    return copy_paths(found);
  });
}

}  // namespace
}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_ctc_loss(const shoal_ctc_batch* batch, const char* options, double* losses,
                            void* gradient) {
  return guard([&] {
    const CtcCall call(batch, options);
    const auto out = given_array(losses, call.batch.items, "losses");
    const CtcLosses result = call.with_scores([&]<class T>(const Cube<T>& scores) {
      if (gradient == nullptr) return ctc_loss(scores, call.targets(), call.options);
      Cube<T> gradients = call.cube<T>(gradient);
      return ctc_loss(scores, call.targets(), gradients, call.options);
    });
    std::ranges::copy(result.items, out.begin());
  });
}

shoal_status shoal_ctc_loss_cuda(const shoal_ctc_batch* batch, const char* options, void* stream,
                                 void* workspace, int64_t workspace_bytes, double* losses,
                                 void* gradient) {
  return guard([&] {
    const CtcCall call(batch, options);
    const auto out = given_array(losses, call.batch.items, "losses");
    const CtcLosses result = call.with_type([&]<class T>(T) {
      CudaCtcBatch<T> own = call.on_cuda<T>();
      own.gradient = static_cast<T*>(gradient);
      own.workspace = workspace;
      own.workspace_bytes = workspace_bytes;
      own.stream = stream;
      return ctc_loss(own, call.targets(), call.options);
    });
    std::ranges::copy(result.items, out.begin());
  });
}

shoal_status shoal_ctc_workspace_bytes(const shoal_ctc_batch* batch, int64_t* bytes) {
  return give(bytes, "bytes", [&] {
    const CtcCall call(batch, nullptr);
    return call.with_type(
        [&]<class T>(T) { return ctc_workspace_bytes(call.on_cuda<T>(), call.targets()); });
  });
}

shoal_status shoal_ctc_greedy(const shoal_ctc_batch* batch, const char* options,
                              shoal_ctc_path** paths, int64_t* count) {
  return give_paths(batch, options, paths, count, false,
                    [](const CtcCall& call, const auto& scores) {
                      return numbered(ctc_greedy(scores, call.lengths(), call.options));
                    });
}

shoal_status shoal_ctc_align(const shoal_ctc_batch* batch, const char* options,
                             shoal_ctc_path** paths, int64_t* count) {
  return give_paths(batch, options, paths, count, false,
                    [](const CtcCall& call, const auto& scores) {
                      return numbered(ctc_align(scores, call.targets(), call.options));
                    });
}

shoal_status shoal_ctc_beam_search(const shoal_ctc_batch* batch, const char* options,
                                   shoal_ctc_path** paths, int64_t* count) {
  return give_paths(
      batch, options, paths, count, true, [](const CtcCall& call, const auto& scores) {
        auto result = ctc_beam_search(scores, call.lengths(), call.beam, call.options);
        ItemPaths found;
        for (Index item = 0; item < std::ssize(result.items); ++item) {
          for (CtcHypothesis& one : result.items[item])
            found.emplace_back(item, CtcPath{std::move(one.labels), {}, one.log_probability});
        }
        return found;
      });
}

}  // extern "C"
