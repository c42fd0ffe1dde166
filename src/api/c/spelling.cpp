#include "api/c/spelling.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "api/options/option_table.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/text_filter.h"

namespace shoal::c {
namespace {

struct Language {
  std::string_view name;
  char dash;  ///< Between the words of an option's name.
  // Formats of an option's name and value.
  std::string_view alone, with_value, before_colon;
  std::string_view on;  ///< The value of a flag.
  // What stands for two of the program's commands.
  std::string_view info, devices;
};

constexpr auto kLanguages = std::to_array<Language>({
    {"c", '-', R"("{}")", R"("{}": {})", R"("{}")", "true", "shoal_model_info()",
     "shoal_devices()"},
    {"python", '_', "{}=", "{}={}", "{}", "True", "info()", "shoal.devices()"},
    {"java", '-', R"("{}")", R"(set("{}", {}))", R"("{}")", "true", "info()", "shoal devices"},
    {"csharp", '-', R"("{}")", R"(Set("{}", {}))", R"("{}")", "true", "Info()", "shoal devices"},
});

std::atomic<const Language*> callers_language{kLanguages.data()};

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

bool is_in_word(char c) {
  return is_lower(ascii_lower(c)) || is_digit(c) || c == '-' || c == '_';
}

/// Drops `words` from the front of `text`, if they are there and end where a word does.
bool drop_words(std::string_view& text, std::string_view words) {
  if (!text.starts_with(words) || (text.size() > words.size() && is_in_word(text[words.size()])))
    return false;
  text.remove_prefix(words.size());
  return true;
}

/// Moves advice on the program from the front of `text` to `out`, as advice on the library.
bool move_advice(std::string_view& text, const Language& language, std::string& out) {
  const auto replacements = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"shoal info", language.info},
      {"shoal devices", language.devices},
      {"with eval", "with evaluate"},
      {"the same command", "the same call"},
      {"--json lists", "the report's JSON lists"},
      {"inside the shell's own", "or give a list"},
      {"with -o model.shoal, then run: shoal convert model.shoal", "first, then save the model as"},
  });
  for (const auto& [programs, own] : replacements) {
    if (!drop_words(text, programs)) continue;
    out += own;
    return true;
  }
  return false;
}

/// Drops the flag from the front of `text`. Null if there is none.
const OptionSpec* drop_flag(std::string_view& text) {
  if (drop_words(text, "-o")) return &find_option("output");
  if (!text.starts_with("--")) return nullptr;
  for (const OptionSpec& spec : option_specs()) {
    if (std::string_view rest = text.substr(2); drop_words(rest, spec.info.name)) {
      text = rest;
      return &spec;
    }
  }
  return nullptr;
}

bool takes_value(const OptionSpec& spec, std::string_view value) {
  try {
    spec.check(value);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

/// Drops what follows a flag in a sentence, if that is its value. A name of the user's may hold
/// spaces, so it stays in the sentence.
std::string_view drop_value(std::string_view& text, const OptionSpec& spec) {
  if (!text.starts_with(' ') || spec.info.value.empty()) return {};
  std::string_view word = text.substr(1, text.find_first_of(" \n", 1) - 1);
  while (word.size() > 1 && !word.ends_with("=...") &&
         std::string_view(",.;:)").find(word.back()) != std::string_view::npos)
    word.remove_suffix(1);
  if (word.empty()) return {};
  const bool is_plain = std::ranges::all_of(word, is_lower) || !is_in_word(word.front());
  const bool takes_any_word = takes_value(spec, "or");
  if (takes_any_word ? word != spec.info.value : is_plain && !takes_value(spec, word)) return {};
  text.remove_prefix(1 + word.size());
  return word;
}

/// The same in a line that only lists flags with their values.
std::string_view drop_listed_value(std::string_view& text) {
  std::string_view value = text.substr(0, std::min(text.find(" --"), text.find('\n')));
  text.remove_prefix(value.size());
  if (value.starts_with(' ')) value.remove_prefix(1);
  const bool is_quoted = value.starts_with('\'') && value.find(' ') != std::string_view::npos;
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

std::string spell_option(const OptionSpec& spec, std::string_view value, bool before_colon,
                         const Language& language) {
  std::string name(spec.info.name);
  std::ranges::replace(name, '-', language.dash);
  if (language.name == "python" && name == "async") name += '_';  // It is a keyword there.
  if (spec.info.value.empty() && !before_colon && (value.empty() || value == "true"))
    return fmt::format(fmt::runtime(language.with_value), name, language.on);
  if (value.empty())
    return fmt::format(fmt::runtime(before_colon ? language.before_colon : language.alone), name);
  const bool is_bare = parse_double(value) || value == spec.info.value;
  return fmt::format(fmt::runtime(language.with_value), name,
                     is_bare ? std::string(value) : fmt::format("\"{}\"", value));
}

std::string in_language(std::string_view text, const Language& language) {
  std::string out;
  bool is_in_list = false;
  while (!text.empty()) {
    if (move_advice(text, language, out)) continue;
    if (const OptionSpec* spec = drop_flag(text)) {
      is_in_list = is_in_list || out.ends_with(", trained with ");
      const std::string_view value = is_in_list ? drop_listed_value(text) : drop_value(text, *spec);
      out += spell_option(*spec, value, text.starts_with(':'), language);
      is_in_list = is_in_list && text.starts_with(" --");
    }
    if (text.empty()) break;
    const std::size_t next_word = std::min(text.find_first_of(" (\n"), text.size() - 1) + 1;
    out += text.substr(0, next_word);
    text.remove_prefix(next_word);
  }
  return out;
}

std::string with_marks(std::string text) {
  if (in_language(text, kLanguages.front()) == text) return text;
  std::string marked;
  for (const char c : text) {
    marked += c;
    if (c == ' ' || c == '-') marked += kUserTextMark;
  }
  return marked;
}

}  // namespace

void mark_users_text() {
  if (printable_filter == nullptr) printable_filter = with_marks;
}

std::string respell(std::string_view text) {
  return without_marks(in_language(text, *callers_language));
}

std::vector<std::string> respell(std::vector<std::string> texts) {
  for (std::string& text : texts) text = respell(text);
  return texts;
}

void set_language(std::string_view name) {
  const auto* const found = std::ranges::find(kLanguages, name, &Language::name);
  if (found == kLanguages.end())
    fail_usage("the language is c, python, java or csharp, not {}", quote(name));
  callers_language = found;
}

}  // namespace shoal::c
