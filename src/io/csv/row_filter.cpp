#include "io/csv/row_filter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

using After = RecordClassifier::After;

constexpr Index kMostSubheadings = 3;
constexpr Index kMostNotes = 200;

void erase_keeping_lines(std::string& text, std::size_t begin, std::size_t end) {
  std::ranges::replace_if(
      std::span(text).subspan(begin, end - begin), [](char c) { return c != '\n' && c != '\r'; },
      ' ');
}

/// Such a row is no note, which is so found without reading a wide one again.
bool ends_with_two_numbers(const CsvBlock& block) {
  Index numbers = 0;
  for (const CsvBlock::Cells& cells : block.columns) {
    if (!cells.numbers.empty() && !std::isnan(cells.numbers[block.filled_rows - 1].value()) &&
        ++numbers == 2)
      return true;
  }
  return false;
}

}  // namespace

RowFilter::RowFilter(std::string_view start, const CsvLayout& layout, const CsvRequest& request,
                     const TextStream& stream)
    : layout_(layout),
      stream_(stream),
      classifier_(start, layout, request),
      has_title_(!trim(start.substr(0, layout.header_offset)).empty()),
      subheadings_left_(layout.header_line > 0 ? kMostSubheadings : 0) {
  const std::string_view heading = trim(start.substr(0, layout.data_offset));
  if (!classifier_.word_named().empty())
    first_line_ = trim(heading.substr(0, heading.find_first_of("\r\n")));
}

bool RowFilter::passes(const CsvBlock& block) {
  if (subheadings_left_ > 0 || block.fault || block.needs_modes || block.filled_rows == 0 ||
      may_hold_header(block))
    return false;
  const std::string_view last =
      std::string_view(block.text)
          .substr(block.last_row_begin, block.last_row_end - block.last_row_begin);
  if (ends_with_title(last)) return false;
  if (!ends_with_two_numbers(block) && classifier_.is_note(fields_of(last), After::note))
    return false;
  after_blank_ = block.last_row_end < block.used;
  return true;
}

bool RowFilter::ends_with_title(std::string_view record) const {
  return has_title_ && !first_line_.empty() && trim(record).ends_with(first_line_);
}

bool RowFilter::may_hold_header(const CsvBlock& block) const {
  const std::vector<Index>& named = classifier_.word_named();
  if (named.empty()) return false;
  // A header leaves a bad cell in every column of numbers,
  const CsvBlock::Cells* texts = nullptr;
  bool has_numbers = false;
  for (const Index column : named) {
    if (block.modes[column] == CellMode::text) {
      texts = &block.columns[column];
    } else if (block.modes[column] != CellMode::skip) {
      if (!block.columns[column].bad_cell) return false;
      has_numbers = true;
    }
  }
  if (has_numbers) return true;
  // and a name in every column of text.
  if (texts == nullptr) return block.text.find(layout_.names[named.front()]) != std::string::npos;
  return std::ranges::any_of(classifier_.header(), [&](const std::string& name) {
    return !name.empty() && texts->texts.find(name);
  });
}

std::vector<RowFilter::Gap> RowFilter::filter(std::string& text, Index line, bool ends_file,
                                              std::string& undecided) {
  using Header = RecordClassifier::Header;
  std::vector<Gap> gaps;
  std::vector<Record> records;  // Since the last gap.
  std::vector<std::string> fields;
  CsvCursor cursor(text, layout_.separator);
  const auto offset = [&] { return static_cast<std::size_t>(cursor.at() - text.data()); };
  std::size_t end = text.size();
  while (!cursor.done()) {
    if (cursor.skip_blank_record()) {
      after_blank_ = true;
      continue;
    }
    Record record{.begin = offset(), .line = line + cursor.lines(), .after_blank = after_blank_};
    if (const auto then = cursor.read_record(fields); then != CsvCursor::Then::record) {
      if (then == CsvCursor::Then::stray_quote) return gaps;
      end = record.begin;
      break;
    }
    record.end = offset();
    after_blank_ = false;

    const Header header = classifier_.as_header(fields);
    if (header == Header::same) {
      const std::size_t begin = omit_notes(text, records, record.begin);
      omit(text, record, headers_);
      gaps.push_back({begin, record.end});
    } else if (!has_title_ && omit_joined_line(text, record)) {
      records.push_back(record);
      gaps.push_back({omit_notes(text, records, record.end), record.end});
      ++headers_.count;
    } else if (subheadings_left_ > 0 && classifier_.is_subheading(fields)) {
      omit(text, record, subheadings_);
      gaps.push_back({record.begin, record.end});
      if (!classifier_.starts_with_key(fields)) --subheadings_left_;
      continue;
    } else if (header == Header::different) {
      fail(
          "{}, line {}: a second header has the columns {}, but the first has {}; if files were "
          "joined, give them the same columns in the same order",
          stream_.name(), record.line, quote_some(fields), quote_some(classifier_.header()));
    } else {
      records.push_back(record);
      subheadings_left_ = 0;
      continue;
    }
    subheadings_left_ = kMostSubheadings;
  }

  if (ends_file) {
    if (const std::size_t begin = omit_notes(text, records, end); begin < end)
      gaps.push_back({begin, end});
    return gaps;
  }
  std::size_t first = find_notes(text, records);
  if (first > 0 && ends_with_title(text_of(text, records[first - 1]))) --first;
  if (first < records.size()) {
    after_blank_ = records[first].after_blank;
    undecided.assign(text, records[first].begin);
    text.resize(records[first].begin);
  }
  return gaps;
}

std::vector<std::string> RowFilter::fields_of(std::string_view record) const {
  std::vector<std::string> fields;
  CsvCursor(record, layout_.separator).read_record(fields);
  return fields;
}

std::size_t RowFilter::find_notes(std::string_view text, const std::vector<Record>& records) const {
  const auto is_note = [&](std::size_t i, After after) {
    return classifier_.is_note(fields_of(text_of(text, records[i])), after);
  };
  std::size_t first = records.size();
  while (first > 0 && is_note(first - 1, After::note)) --first;
  // Only the first note is not set apart by the one before it.
  while (first < records.size() && !is_note(first, records[first].after())) ++first;
  return records.size() - first > kMostNotes ? records.size() : first;
}

std::size_t RowFilter::omit_notes(std::string& text, std::vector<Record>& records,
                                  std::size_t end) {
  const std::size_t first = find_notes(text, records);
  if (first > 0 && has_title_) omit_joined_line(text, records[first - 1]);
  const std::size_t begin = first < records.size() ? records[first].begin : end;
  for (const Record& note : std::span(records).subspan(first)) omit(text, note, notes_);
  records.clear();
  return begin;
}

bool RowFilter::omit_joined_line(std::string& text, const Record& record) const {
  const std::string_view whole = text_of(text, record);
  std::string_view own = trim(whole);
  if (first_line_.empty() || own.size() <= first_line_.size() || !own.ends_with(first_line_))
    return false;
  own.remove_suffix(first_line_.size());
  const bool marked = own.ends_with(kByteOrderMark);
  if (marked) own.remove_suffix(kByteOrderMark.size());
  if (!marked && (layout_.names.size() == 1 || !classifier_.is_malformed(fields_of(whole))))
    return false;
  // What is left must be a row or a note. It is neither if this is a header with more columns.
  const auto fields = fields_of(std::string(own) + '\n');
  if (classifier_.is_malformed(fields) &&
      (own.ends_with(layout_.separator) || !classifier_.is_note(fields, record.after())))
    return false;
  erase_keeping_lines(text, own.data() + own.size() - text.data(), record.end);
  return true;
}

void RowFilter::omit(std::string& text, const Record& record, Omitted& kind) const {
  std::string_view said = text_of(text, record);
  stream_.check_text(said, record.line);
  if (kind.count++ == 0) {
    for (said = trim(said); said.ends_with(layout_.separator);) said.remove_suffix(1);
    kind.line = record.line;
    kind.text = said;
  }
  erase_keeping_lines(text, record.begin, record.end);
}

void RowFilter::report(Frame& frame) const {
  const auto warn = [&](const Omitted& kind, std::string_view what) {
    if (kind.line == 0) return;
    frame.warnings.push_back(
        fmt::format("{}, line {}: {} looks like {} and was left out{}", frame.source, kind.line,
                    quote(kind.text), what,
                    kind.count > 1 ? ", with " + count_of(kind.count - 1, "more such line") : ""));
  };
  if (headers_.count > 0)
    frame.notes.push_back(count_of(headers_.count, "repeated header") + " skipped");
  if (!classifier_.has_values()) warn(headers_, "the header again");
  warn(subheadings_, "units or a comment under the header");
  warn(notes_, "a note");
}

}  // namespace shoal
