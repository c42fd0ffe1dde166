#include "io/csv/csv_reader.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/append.h"
#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"
#include "io/csv/csv_block.h"
#include "io/csv/csv_modes.h"
#include "io/csv/row_filter.h"
#include "io/csv/series_footer.h"
#include "io/csv/text_stream.h"
#include "io/csv/totals_row.h"

namespace shoal {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 18;

/// Leaves in the column's dictionary only the texts that its rows have.
void drop_unused_texts(Column& column) {
  constexpr auto kUnseen = ~Dictionary::Code{0};
  std::vector<Dictionary::Code> recoded(column.texts.size(), kUnseen);
  Dictionary used;
  for (Dictionary::Code& code : column.codes) {
    if (recoded[code] == kUnseen) recoded[code] = used.add(column.texts[code]);
    code = recoded[code];
  }
  column.texts = std::move(used);
}

/// Joins parsed blocks into a frame, in file order.
///
/// Blocks are cut at line breaks and parsed on the guess that none was inside quotes and that no
/// column's mode changes. A block for which the guess was wrong is parsed again here.
class FrameBuilder {
 public:
  /// `start` is the text that gave the layout.
  FrameBuilder(std::string_view start, const CsvLayout& layout, const CsvRequest& request,
               const TextStream& stream)
      : stream_(stream),
        request_(request),
        chooser_(layout, request),
        filter_(start, layout, request, stream),
        line_(layout.data_line) {
    frame_.source = stream.name();
    frame_.has_header = layout.header_line > 0;
    frame_.header_was_guessed = frame_.has_header && !request.header_line;
    for (const std::string& name : layout.names) frame_.columns.push_back({.name = name});
  }

  [[nodiscard]] const std::vector<CellMode>& modes() const { return chooser_.modes(); }
  [[nodiscard]] Index rows() const { return frame_.rows; }

  void add(CsvBlock& block, bool ends_file = false) {
    if (!unfinished_.empty() || block.modes != modes()) {
      block.text.insert(0, unfinished_);
      reparse(block);
    }
    std::string undecided;
    std::vector<RowFilter::Gap> gaps;
    if (ends_file || !filter_.passes(block)) {
      gaps = filter_.filter(block.text, line_, ends_file, undecided);
      if (!gaps.empty() || !undecided.empty()) reparse(block);
    }
    if (block.needs_modes && !block.fault) {
      chooser_.settle(block.text, line_, frame_);
      reparse(block);
    }
    if (block.fault)
      fail("{}, line {}: {}", frame_.source, line_ + block.fault->line, block.fault->message);

    if (!gaps.empty()) add_up_to_last(gaps, block);
    add_rows(block);
    unfinished_.assign(block.text, block.used) += undecided;
    constexpr std::size_t kLongestField = std::size_t{1} << 24;
    if (unfinished_.size() > kLongestField + (block.text.size() + undecided.size()) / 2) {
      fail("{}, line {}: a quote opens here and is not closed within the limit of {} MiB; close it",
           frame_.source, line_, kLongestField >> 20);
    }
  }

  /// Makes room for `rows`, so that no column is copied as it grows.
  void reserve(Index rows) {
    for (std::size_t i = 0; i < modes().size(); ++i) {
      if (modes()[i] == CellMode::text) {
        frame_.columns[i].codes.reserve(rows);
      } else if (modes()[i] != CellMode::skip) {
        frame_.columns[i].numbers.reserve(rows);
      }
    }
  }

  /// `block` is an empty one.
  Frame finish(CsvBlock block) {
    stream_.check_end(line_ + count_lines(unfinished_));
    if (!unfinished_.empty()) add(block, true);
    if (!unfinished_.empty()) {
      fail(
          "{}, line {}: a quote opens here and is never closed; close it, or check whether the "
          "file is cut off",
          frame_.source, line_);
    }
    if (filled_rows_ > 0) end_part(true);
    if (frame_.rows == 0) fail("{} has column names but no rows", frame_.source);
    for (std::size_t i = 0; i < modes().size(); ++i) {
      Column& column = frame_.columns[i];
      if (modes()[i] == CellMode::skip) column.kind = Column::Kind::skipped;
      if (modes()[i] == CellMode::point) column.decimal = '.';
      if (modes()[i] == CellMode::comma) column.decimal = ',';
      if (modes()[i] == CellMode::text && truncated_) drop_unused_texts(column);
    }
    if (blank_rows_ > 0) frame_.notes.push_back(count_of(blank_rows_, "blank row") + " skipped");
    filter_.report(frame_);
    if (footers_ > 1)
      frame_.warnings.front() += "; also check the end of each other file that was joined";
    if (totals_ > 1)
      totals_warning_ += "; the same goes for " + count_of(totals_ - 1, "more row") + " of totals";
    if (totals_ > 0) frame_.warnings.push_back(totals_warning_);
    return std::move(frame_);
  }

 private:
  void reparse(CsvBlock& block) const {
    block.modes = modes();
    block.parse();
  }

  /// Adds the rows before each gap, and leaves in `block` those after the last.
  void add_up_to_last(std::span<const RowFilter::Gap> gaps, CsvBlock& block) {
    const std::string text = block.text;
    std::size_t begin = 0;
    for (const RowFilter::Gap& gap : gaps) {
      block.text.assign(text, begin, gap.begin - begin);
      block.parse();
      add_rows(block);
      end_part();
      line_ += count_lines(std::string_view(text).substr(gap.begin, gap.end - gap.begin));
      begin = gap.end;
    }
    block.text.assign(text, begin);
    block.parse();
  }

  void add_rows(const CsvBlock& block) {
    try {
      for (std::size_t i = 0; i < block.columns.size(); ++i) {
        if (modes()[i] == CellMode::text) {
          add_text(block.columns[i], block.rows, frame_.columns[i]);
        } else if (modes()[i] != CellMode::skip) {
          add_numbers(block.columns[i], block.rows, frame_.columns[i]);
        }
      }
    } catch (const Error&) {
      // canonical() has met bytes that are not UTF-8, but does not know their line.
      stream_.check_text(block.text, line_);
      throw;
    }
    for (const LineRun& run : block.line_runs)
      frame_.lines.push_back({frame_.rows + run.row, line_ + run.line});
    if (block.filled_rows > 0) filled_rows_ = frame_.rows + block.filled_rows;
    frame_.rows += block.rows;
    blank_rows_ += block.blank_rows;
    line_ += block.lines;
  }

  /// Ends the rows of the file, or of one of the files that it was joined from, and drops the empty
  /// rows, the totals and the footer at their end.
  void end_part(bool ends_file = false) {
    truncate(filled_rows_);
    auto row = find_totals_row(frame_, part_begin_);
    // A report may repeat its header on each page, and add them all up.
    if (!row && ends_file && part_begin_ > 0) row = find_totals_row(frame_, 0);
    if (row) {
      if (totals_++ == 0) totals_warning_ = describe_totals(*row);
      if (!request_.every_row) truncate(*row);
    }
    const SeriesFooter footer = find_series_footer(frame_, request_, part_begin_, ends_file);
    if (!footer.warning.empty() && footers_++ == 0) frame_.warnings.push_back(footer.warning);
    truncate(frame_.rows - footer.rows);
    part_begin_ = filled_rows_ = frame_.rows;
  }

  [[nodiscard]] std::string describe_totals(Index row) const {
    const std::string where = fmt::format("{}, {}: ", frame_.source, frame_.place(row));
    if (request_.every_row)
      return where + "this looks like a row of totals, but is treated as an ordinary row";
    const Index after = frame_.rows - row - 1;
    return where + "a row of totals was left out" +
           (after > 0 ? ", and " + count_of(after, "row") + " after it" : "");
  }

  /// Rows may still be added afterwards.
  void truncate(Index rows) {
    if (rows == frame_.rows) return;
    truncated_ = true;
    frame_.truncate(rows);
    for (Column& column : frame_.columns) {
      if (!column.tails.empty()) column.tails.resize(column.numbers.size());
    }
    while (!frame_.lines.empty() && frame_.lines.back().row >= rows) frame_.lines.pop_back();
  }

  void add_numbers(const CsvBlock::Cells& cells, Index rows, Column& column) const {
    column.numbers.insert(column.numbers.end(), cells.numbers.begin(),
                          cells.numbers.begin() + rows);
    if (!cells.tails.empty())
      column.tails.insert(column.tails.end(), cells.tails.begin(), cells.tails.begin() + rows);
    column.missing +=
        std::ranges::lower_bound(cells.missing_rows, rows) - cells.missing_rows.begin();
    column.has_percent_sign |= cells.has_percent_sign;
    if (!column.bad_cell && cells.bad_cell && cells.bad_cell->row < rows) {
      column.bad_cell = {frame_.rows + cells.bad_cell->row, canonical(cells.bad_cell->text)};
    }
  }

  void add_text(const CsvBlock::Cells& cells, Index rows, Column& column) {
    if (column.kind != Column::Kind::text) {
      // It was open until now, with every cell missing or a whole number.
      column.codes.reserve(column.numbers.capacity());
      for (Index row = 0; row < frame_.rows; ++row)
        column.codes.push_back(column.texts.add(label_of(column.number(row))));
      column.kind = Column::Kind::text;
      column.numbers = std::vector<Packed>();
      column.missing = 0;
    }
    recoded_.clear();
    const auto codes = std::span(cells.codes).first(rows);
    // Codes first appear in ascending order; any above these are from an unfinished record.
    const Index used = rows > 0 ? std::ranges::max(codes) + 1 : 0;
    // The cursor has trimmed them, so plain ones are canonical already.
    const bool are_plain = is_ascii(cells.texts.bytes());
    for (Index code = 0; code < used; ++code) {
      column.texts.prefetch(cells.texts[std::min(code + Dictionary::kLookAhead, used - 1)]);
      const std::string_view text = cells.texts[code];
      recoded_.push_back(are_plain ? column.texts.add(text) : column.add_text(text));
    }
    column.codes.resize(frame_.rows + rows);
    std::ranges::transform(codes, column.codes.begin() + frame_.rows,
                           [&](auto code) { return recoded_[code]; });
  }

  const TextStream& stream_;
  const CsvRequest& request_;
  ModeChooser chooser_;
  RowFilter filter_;
  Frame frame_;
  Index line_;
  Index blank_rows_ = 0;
  Index filled_rows_ = 0;
  Index part_begin_ = 0;  ///< The first row after the latest header.
  Index footers_ = 0;
  Index totals_ = 0;
  std::string totals_warning_;
  bool truncated_ = false;
  std::string unfinished_;  ///< A record that is still inside quotes, or what may be notes.
  std::vector<Dictionary::Code> recoded_;
};

/// Each thread takes a block, parses it, waits its turn and adds it.
class BlockPipeline {
 public:
  BlockPipeline(TextStream& stream, FrameBuilder& builder, Meter& meter, std::size_t block_bytes)
      : stream_(stream), builder_(builder), meter_(meter), block_bytes_(block_bytes) {}

  void work(CsvBlock block) {
    try {
      while (process(block)) {
      }
    } catch (...) {
      const std::lock_guard lock(adding_);
      failed_ = true;
      turn_.notify_all();
      throw;
    }
  }

 private:
  bool process(CsvBlock& block) {
    std::unique_lock reading(reading_);
    if (meter_.stop) fail("interrupted while reading {}", stream_.name());
    if (!stream_.read_lines(block_bytes_, block.text)) return false;
    const Index ticket = taken_++;
    meter_.done = stream_.bytes_read();
    reading.unlock();

    block.parse();

    std::unique_lock adding(adding_);
    turn_.wait(adding, [&] { return failed_ || added_ == ticket; });
    if (failed_) return false;
    builder_.add(block);
    block.modes = builder_.modes();
    meter_.rows = builder_.rows();
    ++added_;
    turn_.notify_all();
    return true;
  }

  TextStream& stream_;
  FrameBuilder& builder_;
  Meter& meter_;
  std::size_t block_bytes_;
  std::mutex reading_;
  Index taken_ = 0;
  std::mutex adding_;
  std::condition_variable turn_;
  Index added_ = 0;
  bool failed_ = false;
};

void describe_layout(const TextStream& stream, const CsvLayout& layout, Frame& frame) {
  append(frame.warnings, stream.warnings());
  std::vector<std::string> notes = stream.notes();
  if (layout.names.size() > 1) notes.push_back("separated by " + separator_name(layout.separator));
  if (layout.header_line == 0) notes.emplace_back("no header");
  if (layout.title_lines > 0)
    notes.push_back(count_of(layout.title_lines, "title line") + " skipped");
  frame.notes.insert(frame.notes.begin(), notes.begin(), notes.end());
}

}  // namespace

Frame read_csv(const std::string& path, const CsvRequest& request, ThreadPool& pool, Meter& meter) {
  return read_csv(open_bytes(path), request, pool, meter);
}

Frame read_csv(ByteSource bytes, const CsvRequest& request, ThreadPool& pool, Meter& meter) {
  meter.total = bytes.size.value_or(0);
  TextStream stream(std::move(bytes), request);

  // The layout and the modes need enough lines to go by, and make do with a few very long ones.
  constexpr std::size_t kAmpleBytes = std::size_t{256} << 20;
  std::string start;
  std::string more;
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  const auto wanted = [&] {
    return request.header_line.value_or(0) + (start.size() < kAmpleBytes ? 64 : 4);
  };
  for (Index lines = 0; lines < wanted() && stream.read_lines(kBlockBytes, more); start += more) {
    lines += std::ranges::count_if(more, is_break);
  }
  stream.check_end(count_lines(start) + 1);
  const CsvLayout layout = find_layout(start, request, stream.name());
  stream.check_text(std::string_view(start).substr(0, layout.data_offset), 1);

  FrameBuilder builder(start, layout, request, stream);
  CsvBlock first(layout, request);
  first.text = start.substr(layout.data_offset);
  builder.add(first);

  // A guess from the first lines can be far off, so it never claims more than memory holds.
  const double share_read =
      static_cast<double>(stream.bytes_read()) / static_cast<double>(meter.total + 1);
  const double most =
      usable_memory() / static_cast<double>(2 * sizeof(Packed) * layout.names.size());
  builder.reserve(
      static_cast<Index>(std::min(1.1 * static_cast<double>(builder.rows()) / share_read, most)));

  BlockPipeline pipeline(stream, builder, meter, std::max(kBlockBytes, start.size() / 2));
  CsvBlock blank(layout, request);
  blank.modes = builder.modes();
  pool.for_each(stream.bytes_read() == meter.total ? 1 : pool.size(),
                [&](Index) { pipeline.work(blank); });

  Frame frame = builder.finish(blank);
  describe_layout(stream, layout, frame);
  return frame;
}

}  // namespace shoal
