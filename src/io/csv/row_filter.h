#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/csv/csv_block.h"
#include "io/csv/record_classifier.h"
#include "io/csv/text_stream.h"

namespace shoal {

/// Takes the lines that are no rows out of a file's blocks, in file order: a header that comes
/// again where files were joined, the units under a header, and the notes before a header or at the
/// end. Notes with data after them stay, and so are read or refused like any row.
class RowFilter {
 public:
  /// Whole lines of a block, in bytes from its start.
  struct Gap {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// `start` is the text that gave the layout.
  RowFilter(std::string_view start, const CsvLayout& layout, const CsvRequest& request,
            const TextStream& stream);

  /// Returns true if parsing has shown that a block has nothing to take out, as it does for nearly
  /// all. Any other block must go to filter().
  bool passes(const CsvBlock& block);

  /// Overwrites what is no row with spaces, and returns where that is. `text` starts on `line`.
  /// Unless it ends the file, what may be notes at its end is moved to `undecided`, which must come
  /// again at the front of the next text. Throws for a header that differs from the first.
  std::vector<Gap> filter(std::string& text, Index line, bool ends_file, std::string& undecided);

  /// Adds notes and warnings on what was taken out.
  void report(Frame& frame) const;

 private:
  struct Record {
    std::size_t begin = 0;
    std::size_t end = 0;
    Index line = 0;
    bool after_blank = false;

    [[nodiscard]] RecordClassifier::After after() const {
      return after_blank ? RecordClassifier::After::blank : RecordClassifier::After::row;
    }
  };
  /// Lines of one kind that were left out.
  struct Omitted {
    Index count = 0;
    Index line = 0;    ///< Of the first,
    std::string text;  ///< and what it says.
  };

  static std::string_view text_of(std::string_view text, const Record& record) {
    return text.substr(record.begin, record.end - record.begin);
  }
  /// Whether the title of the next file may be joined to the end of this record.
  [[nodiscard]] bool ends_with_title(std::string_view record) const;
  [[nodiscard]] bool may_hold_header(const CsvBlock& block) const;
  [[nodiscard]] std::vector<std::string> fields_of(std::string_view record) const;
  /// The index of the first of the notes with which `records` end, or their count.
  [[nodiscard]] std::size_t find_notes(std::string_view text,
                                       const std::vector<Record>& records) const;
  /// Takes out those notes, and returns where they begin, or else `end`.
  std::size_t omit_notes(std::string& text, std::vector<Record>& records, std::size_t end);
  /// Takes out the first line of a file from the end of a record that had no line break.
  bool omit_joined_line(std::string& text, const Record& record) const;
  void omit(std::string& text, const Record& record, Omitted& kind) const;

  const CsvLayout& layout_;
  const TextStream& stream_;
  RecordClassifier classifier_;
  bool has_title_;
  std::string first_line_;  ///< Of the file: its title, or else its header.

  Index subheadings_left_;    ///< How many may still follow the latest header.
  bool after_blank_ = false;  ///< The text so far ends in a blank row.
  Omitted headers_, subheadings_, notes_;
};

}  // namespace shoal
