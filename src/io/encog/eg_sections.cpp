#include "io/encog/eg_sections.h"

#include <optional>

#include "base/encoding.h"
#include "base/fail.h"

namespace shoal {
namespace {

std::string_view without_utf8_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

class EgSplitter {
 public:
  EgSplitter(std::string_view text, const std::string& source) : rest_(text), source_(source) {}

  EgSections run() {
    next_line();  // The header.
    std::string_view section;
    while (const auto line = next_line()) {
      if (line->text.starts_with('[')) {
        if (!line->text.ends_with(']')) refuse(*line, "a section's name in brackets");
        section = line->text;
      } else if (section == "[BASIC:PARAMS]") {
        sections_.properties.emplace_back(key_and_value(*line));
      } else if (section == "[BASIC:NETWORK]") {
        add_key(*line);
      } else if (section == "[BASIC:ACTIVATION]") {
        sections_.activations.push_back(*line);
      }
    }
    return std::move(sections_);
  }

 private:
  /// Skips blank lines and comments.
  std::optional<EgLine> next_line() {
    while (!rest_.empty()) {
      const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
      const EgLine line{trim(rest_.substr(0, end)), ++number_};
      rest_.remove_prefix(end);
      const bool ended = !rest_.empty();
      if (ended) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
      if (line.text.empty() || line.text.starts_with("//")) continue;
      sections_.last = line;
      sections_.last_ended = ended;
      return line;
    }
    return std::nullopt;
  }

  [[noreturn]] void refuse(const EgLine& line, std::string_view expected) const {
    fail("{}, line {}: expected {}, not {}{}", source_, line.number, expected,
         quote(line.text.substr(0, 60)), sections_.last_ended ? "" : "; the file is cut off");
  }

  [[nodiscard]] std::pair<std::string_view, std::string_view> key_and_value(
      const EgLine& line) const {
    const std::size_t equals = line.text.find('=');
    if (equals == std::string_view::npos) refuse(line, "key=value");
    return {trim(line.text.substr(0, equals)), trim(line.text.substr(equals + 1))};
  }

  static void add_items(EgValue& value, const EgLine& line) {
    if (line.text.empty()) return;
    value.lines.push_back(line);
    value.count += std::ranges::count(line.text, ',') + 1;
  }

  void add_key(const EgLine& line) {
    const auto [key, text] = key_and_value(line);
    const auto [place, is_new] = sections_.keys.try_emplace(key);
    EgValue& value = place->second;
    if (!is_new) {
      fail("{}, line {}: {} is already on line {}; keep one of them", source_, line.number,
           quote(key), value.line);
    }
    value.line = line.number;
    // A key gets the block that follows it, whatever its label: encog-c calls every block ##0.
    if (text.starts_with("##")) {
      add_block(key, value);
    } else {
      add_items(value, {text, line.number});
    }
  }

  void add_block(std::string_view key, EgValue& value) {
    const auto next = [&] {
      const auto line = next_line();
      if (line && sections_.last_ended) return *line;
      fail("{} is cut off: it ends on line {}, within the block of {}; save or copy it again",
           source_, number_, quote(key));
    };
    constexpr std::string_view kStart = "##double#";
    const EgLine start = next();
    const auto promised = start.text.starts_with(kStart)
                              ? parse_double(start.text.substr(kStart.size()))
                              : std::nullopt;
    if (!promised) refuse(start, fmt::format("##double#COUNT after {}", quote(key)));
    for (EgLine line = next(); line.text != "##end"; line = next()) {
      if (line.text.find_first_of("#=[") != std::string_view::npos) {
        refuse(line, fmt::format("numbers or ##end in the block of {}", quote(key)));
      }
      if (line.text.ends_with(',')) line.text.remove_suffix(1);
      add_items(value, line);
    }
    if (*promised != static_cast<double>(value.count)) {
      fail("{}, line {}: the block of {} should have {} values but has {}; save the network again",
           source_, start.number, quote(key), *promised, value.count);
    }
  }

  std::string_view rest_;
  const std::string& source_;
  Index number_ = 0;
  EgSections sections_;
};

}  // namespace

bool starts_as_eg(std::string_view text) {
  return without_utf8_mark(text).starts_with("encog,");
}

void check_eg_header(std::string_view text, const std::string& source) {
  text = without_utf8_mark(text);
  if (text.empty()) fail("{} is empty, not an Encog network", source);
  if (text.starts_with("<Document") || text.starts_with("<?xml")) {
    fail("{} is XML, as Encog 2.x wrote; only the EG files of Encog 3 can be read", source);
  }
  if (text.starts_with("ENCOG-")) fail("{} holds Encog data (EGB), not a network", source);
  const std::string_view line =
      text.substr(0, std::min<std::size_t>(text.find_first_of("\r\n"), 200));
  const std::vector<std::string> fields = split(line, ',');
  if (fields[0] != "encog") {
    fail("{} is not an Encog network: line 1 should start with 'encog,BasicNetwork,'", source);
  }
  if (fields.size() < 5 || fields[4].empty()) {
    fail("{}, line 1: the header {} is cut off; save or copy the file again", source, quote(line));
  }
  if (fields[1] != "BasicNetwork") {
    fail("{} holds an Encog model of type {}; only BasicNetwork is supported", source,
         quote(fields[1]));
  }
  if (const auto version = parse_double(fields[4]); !version || *version > 1) {
    fail("{}, line 1: file version {} is unknown; Encog 3 writes version 1", source,
         quote(fields[4]));
  }
}

EgSections split_eg(std::string_view text, const std::string& source) {
  check_eg_header(text, source);
  return EgSplitter(text, source).run();
}

}  // namespace shoal
