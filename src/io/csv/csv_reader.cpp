#include "io/csv/csv_reader.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"
#include "io/csv/csv_block.h"
#include "io/csv/csv_modes.h"
#include "io/csv/text_stream.h"

namespace shoal {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 18;

/// Joins parsed blocks into a frame, in file order.
///
/// Blocks are cut at line breaks and parsed on the guess that none was inside quotes and that no
/// column's mode changes. A block for which the guess was wrong is parsed again here.
class FrameBuilder {
 public:
  FrameBuilder(const CsvLayout& layout, const CsvRequest& request, const std::string& source)
      : chooser_(layout, request), line_(layout.data_line) {
    frame_.source = source;
    frame_.has_header = layout.header_line > 0;
    frame_.header_was_guessed = frame_.has_header && !request.header_line;
    for (const std::string& name : layout.names) frame_.columns.push_back({.name = name});
  }

  [[nodiscard]] const std::vector<CellMode>& modes() const { return chooser_.modes(); }
  [[nodiscard]] Index rows() const { return frame_.rows; }

  void add(CsvBlock& block) {
    if (!unfinished_.empty() || block.modes != modes()) {
      block.text.insert(0, unfinished_);
      reparse(block);
    }
    if (block.needs_modes && !block.fault) {
      chooser_.settle(block.text, line_, frame_);
      reparse(block);
    }
    if (block.fault)
      fail("{}, line {}: {}", frame_.source, line_ + block.fault->line, block.fault->message);

    for (std::size_t i = 0; i < block.columns.size(); ++i) {
      if (modes()[i] == CellMode::text) {
        add_text(block.columns[i], block.rows, frame_.columns[i]);
      } else if (modes()[i] != CellMode::skip) {
        add_numbers(block.columns[i], block.rows, frame_.columns[i]);
      }
    }
    for (const LineRun& run : block.line_runs)
      frame_.lines.push_back({frame_.rows + run.row, line_ + run.line});
    if (block.filled_rows > 0) filled_rows_ = frame_.rows + block.filled_rows;
    frame_.rows += block.rows;
    blank_rows_ += block.blank_rows;
    line_ += block.lines;
    unfinished_.assign(block.text, block.used);
    constexpr std::size_t kLongestField = std::size_t{1} << 24;
    if (unfinished_.size() > kLongestField + block.text.size() / 2) {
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

  Frame finish() {
    if (!unfinished_.empty()) {
      fail(
          "{}, line {}: a quote opens here and is never closed; close it, or check whether the "
          "file is cut off",
          frame_.source, line_);
    }
    if (filled_rows_ > 0) frame_.truncate(filled_rows_);
    if (frame_.rows == 0) fail("{} has column names but no rows", frame_.source);
    for (std::size_t i = 0; i < modes().size(); ++i) {
      Column& column = frame_.columns[i];
      if (modes()[i] == CellMode::skip) column.kind = Column::Kind::skipped;
      if (modes()[i] == CellMode::point) column.decimal = '.';
      if (modes()[i] == CellMode::comma) column.decimal = ',';
    }
    if (blank_rows_ > 0) frame_.notes.push_back(count_of(blank_rows_, "blank row") + " skipped");
    return std::move(frame_);
  }

 private:
  void reparse(CsvBlock& block) const {
    block.modes = modes();
    block.parse();
  }

  void add_numbers(const CsvBlock::Cells& cells, Index rows, Column& column) const {
    column.numbers.insert(column.numbers.end(), cells.numbers.begin(),
                          cells.numbers.begin() + rows);
    if (!cells.tails.empty())
      column.tails.insert(column.tails.end(), cells.tails.begin(), cells.tails.begin() + rows);
    column.missing +=
        std::ranges::lower_bound(cells.missing_rows, rows) - cells.missing_rows.begin();
    if (!column.bad_cell && cells.bad_cell && cells.bad_cell->row < rows) {
      column.bad_cell = {frame_.rows + cells.bad_cell->row, cells.bad_cell->text};
    }
  }

  void add_text(const CsvBlock::Cells& cells, Index rows, Column& column) {
    if (column.kind != Column::Kind::text) {
      // It was open until now, with every cell missing.
      column.kind = Column::Kind::text;
      column.numbers = std::vector<Packed>();
      column.missing = 0;
      if (frame_.rows > 0) column.codes.assign(frame_.rows, column.texts.add(""));
    }
    recoded_.clear();
    const auto codes = std::span(cells.codes).first(rows);
    // Codes first appear in ascending order; any above these are from an unfinished record.
    const Index used = rows > 0 ? std::ranges::max(codes) + 1 : 0;
    for (Index code = 0; code < used; ++code) {
      column.texts.prefetch(cells.texts[std::min(code + Dictionary::kLookAhead, used - 1)]);
      recoded_.push_back(column.add_text(cells.texts[code]));
    }
    column.codes.resize(frame_.rows + rows);
    std::ranges::transform(codes, column.codes.begin() + frame_.rows,
                           [&](auto code) { return recoded_[code]; });
  }

  ModeChooser chooser_;
  Frame frame_;
  Index line_;
  Index blank_rows_ = 0;
  Index filled_rows_ = 0;
  std::string unfinished_;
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
  std::vector<std::string> notes;
  if (!stream.packaging().empty()) notes.push_back(stream.packaging());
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
  TextStream stream(std::move(bytes));
  const std::string& source = stream.name();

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
  const CsvLayout layout = find_layout(start, request, source);

  FrameBuilder builder(layout, request, source);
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

  Frame frame = builder.finish();
  handle_totals_row(frame, request.every_row);
  describe_layout(stream, layout, frame);
  return frame;
}

}  // namespace shoal
