#include "api/c/json_options.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "api/options/call_options.h"
#include "api/options/option_table.h"
#include "base/fail.h"
#include "base/text.h"
#include "io/csv/csv_writer.h"

namespace shoal::c {
namespace {

using Value = nlohmann::ordered_json;

/// As the command line would have it. A list is joined, such as a net's layers or a shape's sizes.
std::string word_of(std::string_view name, const Value& value) {
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  if (value.is_number() || value.is_boolean()) return value.dump();
  if (!value.is_array() || std::ranges::any_of(value, &Value::is_structured))
    fail_usage("the option {} cannot take {}", quote(name), quote(value.dump()));
  std::vector<std::string> words;
  for (const Value& item : value) words.push_back(word_of(name, item));
  if (words.empty() && name == "net") return "none";
  return fmt::to_string(fmt::join(words, name == "shape" ? "x" : ","));
}

std::string with_dashes(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

/// The items of a list or an object, each as one use of the flag.
std::vector<std::string> items_of(const std::string& name, const Value& value) {
  std::vector<std::string> items;
  for (const auto& [key, item] : value.items()) {
    if (value.is_array()) {
      items.push_back(word_of(name, item));
      continue;
    }
    const std::string own = name == "set" || name == "sweep" ? with_dashes(key) : key;
    for (const Value& one : item.is_array() ? item : Value::array({item}))
      items.push_back(fmt::format("{}={}", own, word_of(own, one)));
  }
  return items;
}

/// An unknown one is named as the caller wrote it.
const OptionSpec& option_for(const std::string& key) {
  const std::string name = with_dashes(key);
  const auto is_it = [&](const OptionSpec& spec) { return spec.info.name == name; };
  return find_option(std::ranges::any_of(option_specs(), is_it) ? name : key);
}

/// `key` is the caller's spelling of the option.
void add_option(const OptionSpec& spec, const std::string& key, const Value& value,
                Options& options) {
  const std::string name(spec.info.name);
  // An id may be a boolean, which a table spells as Python does.
  if (value.is_boolean() && name == "id") {
    options.set(name, value == true ? "True" : "False");
  } else if (value.is_boolean() && !spec.info.value.empty()) {
    fail_usage("the option {} takes {}, not {}", quote(key), spec.info.value, value.dump());
  } else if (value.is_structured() && spec.info.value == "FILE" && !spec.info.repeats) {
    fail_usage("the option {} takes the name of a file, not a list or a table", quote(key));
  } else if (!spec.info.repeats || !value.is_structured()) {
    options.add(name, word_of(key, value));
  } else if (value.empty() && name == "features") {
    fail_usage("--features needs at least one column; leave it out to use them all");
  } else if (value.empty() && name == "missing") {
    options.set(name, "\"\"");  // Only an empty cell is then missing.
  } else {
    for (const std::string& item : items_of(name, value)) {
      std::string field;
      append_csv_field(item, field);
      options.add(name, spec.has(OptionSpec::kCommaList) ? field : item);
    }
  }
}

}  // namespace

Value parse_object(const char* json) {
  if (json == nullptr || *json == 0) return Value::object();
  const auto check_depth = [](int depth, Value::parse_event_t /*event*/, Value& /*value*/) {
    constexpr int kDeepest = 8;
    if (depth > kDeepest) fail_usage("the options are nested more than {} deep", kDeepest);
    return true;
  };
  try {
    Value object = Value::parse(json, check_depth);
    if (object.is_object()) return object;
  } catch (const Value::exception& error) {
    const std::string_view cause = error.what();
    fail_usage("the options are not JSON:{}", printable(cause.substr(cause.find(']') + 1)));
  }
  fail_usage(R"(the options must be a JSON object, such as {{"target": "price"}})");
}

Options parse_options(const char* json, std::string_view call,
                      std::initializer_list<const Data*> inputs) {
  Options options;
  std::set<std::string> seen;
  const Value object = parse_object(json);
  for (const auto& [key, value] : object.items()) {
    const OptionSpec& spec = option_for(key);
    if (value.is_null() || (value == false && spec.info.value.empty())) continue;
    if (!seen.emplace(spec.info.name).second)
      fail_usage("the option {} is given twice, with - and with _; keep one", quote(key));
    add_option(spec, key, value, options);
  }
  check_options(call, options, inputs);
  if (const auto output = options.values().find("output");
      output != options.values().end() && output->second.front() == "-")
    fail_usage("the library prints nothing; give -o a file name, or leave it out");
  return options;
}

}  // namespace shoal::c
