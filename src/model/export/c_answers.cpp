#include "base/append.h"
#include "model/export/c_parts.h"

namespace shoal::c99 {
namespace {

std::string values_code(Source& source, const Portable& model) {
  std::vector<double> scales;
  std::string logs;
  for (const TargetDecoder& decoder : model.decoders) {
    append(scales, {decoder.scale.center, decoder.scale.spread});
    logs += decoder.transform.is_log()                        ? '\1'
            : decoder.transform.transform == Transform::log1p ? '\2'
                                                              : '\0';
  }
  source.table("ranges", scales);
  const bool any_log = logs.find_first_not_of('\0') != logs.npos;
  if (any_log) source.table("logs", logs);
  return "  for (long t = 0; t < $_TARGETS; ++t) {\n    double y = (double)outputs[t];\n" +
         when(model.decoders.front().exponential, "    y = @_exp(y);\n") +
         "    y = @_ranges[2 * t] + @_ranges[2 * t + 1] * y;\n" +
         when(any_log, "    if (@_logs[t] != 0) y = @_exp(y) - (@_logs[t] - 1);\n") +
         "    answers[t] += y / $_MEMBERS;\n  }\n";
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
  source.function(R"(
static inline const char *@_label(const double *answers, long target) {
  long best = @_firsts[target];
  if (answers[best] != answers[best]) return "";
  for (long i = best + 1; i < @_firsts[target + 1]; ++i)
    if (answers[i] > answers[best]) best = i;
  return (const char *)@_classes + @_starts[best];
}
)");
  return R"(  for (long t = 0; t < $_TARGETS; ++t) {
    const long count = @_firsts[t + 1] - @_firsts[t];
    float pair[2], *logits = count == 2 ? pair : outputs; /* Two classes share one logit. */
    pair[0] = 0;
    pair[1] = *outputs;
    outputs += count == 2 ? 1 : count;
    @_logshares(logits, count);
    for (long i = 0; i < count; ++i) *answers++ += @_exp((double)logits[i]) / $_MEMBERS;
  }
)";
}

constexpr std::string_view kTokensCode = R"(  @_logshares(outputs, $_ANSWERS);
  for (long i = 0; i < $_ANSWERS; ++i) answers[i] = (double)outputs[i];
)";

}  // namespace

void add_answers(Source& source, const Portable& model) {
  const Schema& schema = model.schema;
  const std::string body = schema.task == Task::ctc              ? std::string(kTokensCode)
                           : schema.task == Task::classification ? classes_code(source, schema)
                                                                 : values_code(source, model);
  source.function("\nstatic inline void @_add(float *outputs, double *answers) {\n" + body + "}\n");

  std::string untrained;
  Index first = 0;
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const Index end = first + schema.targets[t].answers();
    if (!model.decoders[t].trained && schema.task != Task::ctc)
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
