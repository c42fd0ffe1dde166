// Changing random bytes of a model file nearly always breaks its JSON or its offsets.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "data/table/schema.h"
#include "fuzz/target.h"

namespace shoal::fuzz {
namespace {

constexpr auto kWholes =
    std::to_array<Index>({-1, 0, 0, 1, 1, 2, 3, 4, 5, 8, 13, 100, 1'000'000, INT32_MAX,
                          Index{1} << 32, Index{1} << 62, INT64_MAX, INT64_MIN});
constexpr auto kReals = std::to_array<double>(
    {0, -1, 0.5, 1e-300, 1e18, 1e300, -1e300, HUGE_VAL, std::numeric_limits<double>::quiet_NaN()});

// In the JSON within the header's JSON, where a quote is written as ' here.
constexpr auto kValues = std::to_array<std::string_view>(
    {"[]",          "{}",        "null",          "true",     "false",      "1e300",
     "-0.5",        "''",        "'all'",         "'none'",   "'y'",        R"('\\u001b[2J')",
     "['a']",       "['a','a']", "['a','b','c']", "'lstm:2'", "'conv:1:1'", "'dropout:0.5'",
     "'layernorm'", "'0.5'"});
constexpr auto kMembers = std::to_array<std::string_view>(
    {"'lags':'all'",
     "'lags':2",
     "'sequence':'s'",
     "'by_position':true",
     "'goal':'sharpe'",
     "'goal':'accuracy'",
     "'threshold':1",
     "'weight':'w'",
     "'season':7",
     "'timing':'known'",
     "'timing':'fixed'",
     "'transform':'log'",
     "'transform':'diff'",
     "'date_order':'dmy'",
     "'levels':['a'],'rare_levels':0",
     "'periods':[7]",
     "'gaps':['zero']",
     "'quantiles':['0.5']",
     "'missing':['1']",
     "'token_kind':'chars','alphabet':['a']",
     "'recording':{'width':2,'stack':1}",
     "'shape':{'channels':1,'height':1,'width':2,'axes':1,'channels_last':true}",
     "'time':{'columns':['t'],'kind':'date','decimals':0,'applies_zones':false,'horizon':1}"});

class ModelMutator {
 public:
  ModelMutator(std::string_view header, std::string_view arrays, unsigned seed)
      : header_(header), arrays_(arrays), random_(seed) {}

  std::string run() {
    below(2) == 0 && arrays_.size() >= kWord ? change_arrays() : change_header();
    const std::uint64_t size = header_.size();
    return std::string(reinterpret_cast<const char*>(&size), kWord) + header_ + arrays_;
  }

 private:
  static constexpr std::size_t kWord = 8;

  std::size_t below(std::size_t end) { return random_() % end; }
  auto any_of(const auto& all) { return all[below(all.size())]; }

  void change_arrays() {
    std::size_t at = 0;
    Index old = 0;
    // Counts and kinds steer the most, and they are small.
    for (std::size_t tries = 1 + below(16); tries > 0; --tries) {
      at = below(arrays_.size() / kWord) * kWord;
      std::memcpy(&old, arrays_.data() + at, kWord);
      if (old >= 0 && old < 1000) break;
    }
    const bool is_whole = old >= 0 && old < Index{1} << 52;
    const Index value = below(3) == 0 && is_whole ? old + any_of(std::array{-1, 1})
                        : is_whole                ? any_of(kWholes)
                                                  : std::bit_cast<Index>(any_of(kReals));
    std::memcpy(arrays_.data() + at, &value, kWord);
    // A list that has become shorter loses some of its items.
    if (below(8) == 0) {
      const std::size_t size = arrays_.size();
      arrays_.erase(at + kWord, kWord * (1 + below(8)));
      arrays_.resize(size);
    }
  }

  std::string any_value() {
    const std::array<std::string_view, 8> words{
        any_of(kTasks.spellings),        any_of(kLosses.spellings),     any_of(kLosses.spellings),
        any_of(kFeatureKinds.spellings), any_of(kTransforms.spellings), any_of(kTimings.spellings),
        any_of(kClockKinds.spellings),   any_of(kTokenKinds.spellings)};
    return below(2) == 0 ? fmt::format("'{}'", any_of(words)) : std::string(any_of(kValues));
  }

  /// Of the value or member that starts at `at`.
  [[nodiscard]] std::size_t end_of(std::size_t at) const {
    bool quoted = false;
    for (int depth = 0; at < header_.size(); ++at) {
      const char c = header_[at];
      quoted = quoted != (c == '"');
      if (quoted) continue;
      depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
      if (depth < 0 || (depth == 0 && c == ',')) break;
    }
    return at;
  }

  void change_header() {
    // The metadata comes first, and the last escaped quote is near its end.
    const std::size_t from = below(std::min(header_.rfind("\\\""), header_.size()) + 1);
    const std::size_t kind = below(8);
    const std::size_t mark = header_.find_first_of(kind < 4 ? ":[" : kind < 6 ? "{" : ",", from);
    if (mark == header_.npos) return;
    const std::size_t size = end_of(mark + 1) - mark;
    const std::string part = header_.substr(mark, size);
    if (kind < 4) {
      const bool stays_number = size > 1 && is_digit(part[1]) && kind > 0;
      header_.replace(mark + 1, size - 1,
                      stays_number ? std::to_string(any_of(kWholes)) : escaped(any_value()));
    } else if (kind < 6) {
      header_.insert(mark + 1, escaped(any_of(kMembers)) + ',');
    } else {
      header_.replace(mark, size, kind == 6 ? "" : part + part);
    }
  }

  static std::string escaped(std::string_view json) {
    std::string text;
    for (const char c : json) text += c == '\'' ? std::string("\\\"") : std::string(1, c);
    return text;
  }

  std::string header_;
  std::string arrays_;
  std::mt19937 random_;
};

}  // namespace

std::string mutate_model(std::string_view bytes, unsigned seed) {
  std::uint64_t size = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&size), sizeof size));
  if (size > bytes.size()) return "";
  return ModelMutator(bytes.substr(0, size), bytes.substr(size), seed).run();
}

}  // namespace shoal::fuzz
