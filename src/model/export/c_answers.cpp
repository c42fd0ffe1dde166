#include <algorithm>

#include "base/append.h"
#include "model/export/c_parts.h"

namespace shoal::c99 {
namespace {

std::string values_code(Source& source, const Portable& model) {
  std::vector<double> scales;
  std::string links;
  for (const Portable::Part& part : model.parts) {
    links += part.decoders.front().exponential ? '\1' : '\0';
    for (const TargetDecoder& decoder : part.decoders)
      append(scales, {decoder.scale.center, decoder.scale.spread});
  }
  // The parts differ only in their links and scales.
  std::vector<Bounds> bounds;
  std::string logs;
  for (const TargetDecoder& decoder : model.parts.front().decoders) {
    bounds.push_back(decoder.bounds);
    logs += decoder.transform.is_log()                        ? '\1'
            : decoder.transform.transform == Transform::log1p ? '\2'
                                                              : '\0';
  }
  source.table("ranges", scales);
  const bool any_link = links.find_first_not_of('\0') != links.npos;
  if (any_link) source.table("links", links);
  const bool any_bound = excludes_any(bounds);
  if (any_bound) source.table("extremes", bounds);
  const bool any_log = logs.find_first_not_of('\0') != logs.npos;
  if (any_log) source.table("logs", logs);
  return "  for (long t = 0; t < $_TARGETS; ++t) {\n"
         "    const double *range = @_ranges + 2 * ((long)part * $_TARGETS + t);\n"
         "    double y = (double)outputs[t];\n" +
         when(any_link, "    if (@_links[part] != 0) y = @_exp(y);\n") +
         "    y = range[0] + range[1] * y;\n" +
         when(any_bound, "    y = @_clamp(y, @_extremes + 2 * t);\n") +
         when(any_log, "    if (@_logs[t] != 0) y = @_exp(y) - (@_logs[t] - 1);\n") +
         "    answers[t] += y * @_shares[part];\n  }\n";
}

/// For the label function: it chooses as Target::choose_class() does, for a target with a
/// threshold.
std::string thresholds_code(Source& source, const Schema& schema, std::span<const Index> firsts) {
  std::vector<Index> labels;
  std::vector<double> thresholds;
  for (const Target& target : schema.targets) {
    const auto& own = target.class_threshold;
    labels.push_back(own ? firsts[labels.size()] + own->label : firsts.back());
    thresholds.push_back(own ? own->probability : 0);
  }
  if (std::ranges::count(labels, firsts.back()) == std::ssize(labels)) return "";
  source.table("thresholded", labels);
  source.table("thresholds", thresholds);
  return R"(  if (@_thresholded[target] < $_ANSWERS) {
    const long own = @_thresholded[target];
    best = own == @_firsts[target] ? own + 1 : @_firsts[target];
    for (long i = best + 1; i < @_firsts[target + 1]; ++i)
      if (i != own && answers[i] > answers[best]) best = i;
    if (answers[own] >= @_thresholds[target]) best = own;
  }
)";
}

std::string classes_code(Source& source, const Schema& schema) {
  std::vector<Index> firsts{0};
  std::vector<Index> starts;
  std::string classes;
  for (const Target& target : schema.targets) {
    firsts.push_back(firsts.back() + target.answers());
    for (const std::string& label : target.classes) {
      starts.push_back(std::ssize(classes));
      classes += label + '\0';
    }
  }
  source.table("firsts", firsts);
  source.table("starts", starts);
  source.table("classes", classes);
  const std::string thresholds = thresholds_code(source, schema, firsts);
  source.function(R"(
static inline const char *@_label(const double *answers, long target) {
  long best = @_firsts[target];
  if (answers[best] != answers[best]) return "";
  for (long i = best + 1; i < @_firsts[target + 1]; ++i)
    if (answers[i] > answers[best]) best = i;
)" + thresholds + R"(  return (const char *)@_classes + @_starts[best];
}
)");
  return R"(  for (long t = 0; t < $_TARGETS; ++t) {
    const long count = @_firsts[t + 1] - @_firsts[t];
    float pair[2], *logits = count == 2 ? pair : outputs; /* Two classes share one logit. */
    pair[0] = 0;
    pair[1] = *outputs;
    outputs += count == 2 ? 1 : count;
    @_logshares(logits, count);
    for (long i = 0; i < count; ++i) *answers++ += @_exp((double)logits[i]) * @_shares[part];
  }
)";
}

constexpr std::string_view kTokensCode = R"(  @_logshares(outputs, $_ANSWERS);
  for (long i = 0; i < $_ANSWERS; ++i) answers[i] += (double)outputs[i] * @_shares[part];
)";

}  // namespace

void add_answers(Source& source, const Portable& model) {
  const Schema& schema = model.schema;
  const std::string body = schema.task == Task::ctc              ? std::string(kTokensCode)
                           : schema.task == Task::classification ? classes_code(source, schema)
                                                                 : values_code(source, model);
  std::vector<double> shares(model.parts.size());
  std::ranges::transform(model.parts, shares.begin(), &Portable::Part::net_share);
  source.table("shares", shares);
  source.function("\n$_SHARED void @_add(int part, float *outputs, double *answers) {\n" + body +
                  "}\n");

  std::string untrained;
  Index first = 0;
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const Index end = first + schema.targets[t].answers();
    if (!model.is_trained(t) && schema.task != Task::ctc)
      untrained += fmt::format(" || (i >= {} && i < {})", first, end);
    first = end;
  }
  source.function(fmt::format(R"(
static inline int @_check(double *answers) {{
  int whole = 1;
  for (long i = 0; i < $_ANSWERS; ++i) {{
    if (answers[i] * 0 != 0{}) {{
      answers[i] = @_nan();
      whole = 0;
    }}
  }}
  return whole;
}}
)",
                              untrained));
}

}  // namespace shoal::c99
