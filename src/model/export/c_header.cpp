#include "model/export/c_header.h"

#include <algorithm>
#include <utility>

#include "base/append.h"
#include "base/hash.h"
#include "base/paths.h"
#include "model/export/c_parts.h"
#include "model/export/manifest.h"
#include "shoal/version.h"

namespace shoal::c99 {
namespace {

/// In quotes, with all bytes in octal that could end a comment or a line, or form a trigraph.
std::string for_comment(std::string_view text) {
  std::string safe = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && std::string_view("*?\\\"").find(c) == text.npos;
    safe += plain ? std::string(1, c) : fmt::format("\\{:03o}", c & 0xFF);
  }
  return safe + '"';
}

std::string with_prefix(std::string_view text, const std::string& prefix) {
  std::string capitals = prefix;
  for (char& c : capitals) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  std::string result;
  for (const char c : text) {
    if (c == '@' || c == '$') {
      result += c == '@' ? prefix : capitals;
    } else {
      result += c;
    }
  }
  return result;
}

std::string legend(const Manifest& manifest, std::string_view id) {
  constexpr std::size_t kLine = 100;
  std::string text = when(!id.empty(), fmt::format(" * id: {}\n", for_comment(id)));
  for (const auto& [key, names] : manifest.lists) {
    std::string line = fmt::format(" * {}:", key);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string item =
          when(key != "dates", fmt::format(" [{}]", i)) + " " + for_comment(names[i]);
      if (line.size() + item.size() > kLine) text += std::exchange(line, " *  ") + '\n';
      line += item;
    }
    text += line + '\n';
  }
  return text;
}

/// What a header's caller sees: the state, and the functions that run the three stages.
class PublicFunctions {
 public:
  explicit PublicFunctions(const Portable& model)
      : model_(model),
        width_(model.inputs),
        lags_(model.lags()),
        each_(model.arch().reads_steps() ? memory_of(model.arch()) : 0),
        floats_(lags_ > 1 ? lags_ * width_ : each_ * model.parts.front().nets()),
        doubles_(looks_back(model) ? std::ssize(model.input_columns.numbers) : 0),
        steps_(model.joins_rows()),
        keeps_first_(std::ranges::any_of(model.parts, &Portable::Part::adds_first)) {
    // An even count with `started` leaves no padding after doubles, on any machine.
    floats_ += 1 - floats_ % 2;
  }

  [[nodiscard]] Index state_bytes() const { return steps_ ? 8 * doubles_ + 4 * floats_ + 4 : 0; }

  void add_to(Source& source) const {
    if (steps_) add_state(source);
    std::string code = "\nstatic inline int " + std::string(signature()) + " {\n";
    code += source.floats("inputs", width_);
    code += source.floats("outputs", model_.arch().outputs());
    if (keeps_first_) code += source.floats("first", model_.arch().outputs());
    code += model_.input_columns.numbers.empty()
                ? "  for (long i = 0; i < $_ANSWERS; ++i) answers[i] = 0;\n"
                : "  const int accepted = @_accepts(numbers);\n"
                  "  for (long i = 0; i < $_ANSWERS; ++i) answers[i] = accepted ? 0 : @_nan();\n"
                  "  if (!accepted) return 0;\n";
    code += fmt::format("  @_encode(numbers, categories, inputs{});\n",
                        when(doubles_ > 0, ", state->before, state->started != 0"));
    if (lags_ > 1) {
      code += fmt::format(
          "  /* The first row stands in for those before it. */\n"
          "  for (long i = state->started ? 1 : {0}; i > 0; --i) @_push(state->memory, {0}, {1}, "
          "inputs);\n",
          lags_, width_);
    }
    code += when(steps_, "  state->started = 1;\n");
    Index offset = 0;
    for (Index place = 0; place < std::ssize(model_.parts); ++place) {
      code += part_code(place, offset);
      offset += std::ssize(model_.parts[place].weights);
    }
    source.function(code + "  return @_check(answers);\n}\n");
  }

  [[nodiscard]] std::string manual() const {
    const Task task = model_.schema.task;
    std::string call(signature());
    call.replace(call.find('\n'), 1, "\n *  ");
    return when(steps_, " *   void @_reset(@_state *state);\n") + " *   int " + call + ";\n" +
           when(task == Task::classification,
                " *   const char *@_label(const double *answers, long target);\n") +
           " *\n" + when(steps_, " * Reset the state before the first row.\n") +
           " * A missing number is NaN, a missing category \"\" or null, and a date its days since "
           "1970.\n * The answers are " +
           (task == Task::ctc              ? "the log-probabilities of the blank and of each token"
            : task == Task::classification ? "the probabilities of the classes"
                                           : "the targets, in their own units") +
           ".\n * The result is 0 if any is NaN.\n";
  }

 private:
  [[nodiscard]] std::string_view signature() const {
    return steps_ ? "@_step(@_state *state, const double *numbers,\n"
                    "    const char *const *categories, double *answers)"
                  : "@_predict(const double *numbers, const char *const *categories,\n"
                    "    double *answers)";
  }

  /// Runs each net of a part whose weights begin at `offset`, and adds its share to the answers.
  [[nodiscard]] std::string part_code(Index place, Index offset) const {
    const Portable::Part& part = model_.parts[place];
    const Index outputs = part.arch.outputs();
    return fmt::format(
               "  for (long net = 0; net < {}; ++net) {{\n"
               "    @_net({}, @_weights + {} + net * {}, {}, {}, outputs);\n",
               part.nets(), place, offset, part.arch.weights(),
               each_ > 0 ? fmt::format("state->memory + net * {}", each_) : "0",
               lags_ > 1 ? "state->memory" : "inputs") +
           when(place == 0 && keeps_first_,
                fmt::format("    @_copy(outputs, {}, first);\n", outputs)) +
           when(part.adds_first,
                fmt::format("    for (long i = 0; i < {}; ++i) outputs[i] += first[i];\n",
                            outputs)) +
           when(part.share > 0, fmt::format("    @_add({}, outputs, answers);\n", place)) + "  }\n";
  }

  void add_state(Source& source) const {
    source.function(fmt::format(
        R"(
typedef struct {{
{0}  float memory[{1}];
  int32_t started;
}} @_state;

static inline void @_reset(@_state *state) {{
{2}  @_clear(state->memory, {1});
  state->started = 0;
}}
)",
        when(doubles_ > 0, "  double before[$_NUMBERS];\n"), floats_,
        when(doubles_ > 0, "  for (long i = 0; i < $_NUMBERS; ++i) state->before[i] = 0;\n")));
  }

  const Portable& model_;
  Index width_;  ///< Of one row's inputs.
  Index lags_;
  Index each_;  ///< The memory of one member.
  Index floats_;
  Index doubles_;
  bool steps_;
  bool keeps_first_;  ///< Whether some part adds the outputs of the first.
};

std::string macros(const Portable& model, const Footprint& footprint) {
  const Schema& schema = model.schema;
  Index nets = 0;
  for (const Portable::Part& part : model.parts) nets += part.nets();
  const std::vector<std::pair<std::string_view, Index>> all{
      {"NUMBERS", std::ssize(model.input_columns.numbers)},
      {"CATEGORIES", std::ssize(model.input_columns.categories)},
      {"TARGETS", std::ssize(schema.targets)},
      {"ANSWERS", schema.task == Task::ctc ? model.arch().outputs() : schema.answers()},
      {"MEMBERS", nets},
      {"STATE_BYTES", footprint.state},
      {"STACK_BYTES", footprint.stack},
      {"RAM_BYTES", footprint.ram()},
      {"DATA_BYTES", footprint.data},
      {"FLASH_BYTES", footprint.flash()}};
  std::string text;
  for (const auto& [name, value] : all) text += fmt::format("#define $_{} {}\n", name, value);
  return text;
}

}  // namespace

std::string prefix_for(const std::string& path) {
  std::string prefix;
  for (char c : without_extension(file_name_of(path))) {
    c = ascii_lower(c);
    if (is_digit(c) || (c >= 'a' && c <= 'z')) {
      prefix += c;
    } else if (!prefix.empty() && prefix.back() != '_') {
      prefix += '_';
    }
  }
  if (prefix.empty() || is_digit(prefix.front())) prefix.insert(0, "model_");
  if (prefix.back() == '_') prefix.pop_back();
  return prefix;
}

std::string header(const Portable& model, std::string_view id, const std::string& prefix,
                   Footprint& footprint) {
  Source source;
  std::vector<float> weights;
  for (const Portable::Part& part : model.parts) append(weights, part.weights);
  source.table("weights", weights);
  add_encoder(source, model);
  add_nets(source, model.parts);
  add_answers(source, model);
  const PublicFunctions functions(model);
  functions.add_to(source);
  footprint = {functions.state_bytes(), source.stack_bytes(), source.data_bytes(),
               source.code_bytes()};

  const Manifest manifest(model.schema, model.input_columns);
  const std::string comment = fmt::format(
      "/* A model, written by shoal {}. It needs no library and allocates nothing.\n *\n{}"
      " * {}\n *\n"
      " * RAM:   at most {} bytes, of which {} are the state and the rest is stack.\n"
      " * Flash: at most {} bytes at -Os, of which {} are constants and the rest is code.\n *\n",
      version(), functions.manual(), manifest.rows, footprint.ram(), footprint.state,
      footprint.flash(), footprint.data);
  const std::string body = macros(model, footprint) + source.text();
  // Two models under one prefix then fail to compile, where one would have hidden the other.
  const std::string guard = fmt::format("$_H{:08X}", hash_bytes(body, 0) >> 32);
  return with_prefix(comment, prefix) + legend(manifest, id) +
         with_prefix(fmt::format(R"( */
#ifndef {0}
#define {0}

#include <stdint.h>


#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NaN marks what is missing; compile without -ffast-math and -ffinite-math-only"
#endif

#ifdef __GNUC__
#define $_SHARED static __attribute__((noinline, unused))
#else
#define $_SHARED static inline
#endif

{1}
#endif
)",
                                 guard, body),
                     prefix);
}

}  // namespace shoal::c99
