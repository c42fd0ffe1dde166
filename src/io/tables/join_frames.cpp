#include "io/tables/join_frames.h"

#include <algorithm>

#include "base/append.h"
#include "base/fail.h"
#include "base/text.h"
#include "io/tables/column_types.h"

namespace shoal {
namespace {

constexpr Index kAbsentColumn = -1;

/// Whether another file must have it too.
bool is_needed(const Frame& frame, Index place) {
  const Column* column = &frame.columns[place];
  const auto used = frame.data_columns();
  return column->kind != Column::Kind::skipped && column >= used.data() &&
         column < used.data() + used.size();
}

[[noreturn]] void refuse_columns(std::span<const Frame> frames, std::span<const SharedColumn> all,
                                 Index one, Index other) {
  const auto only_in = [&](Index own, Index rest) {
    std::vector<std::string> names;
    for (const SharedColumn& column : all) {
      if (column.places[rest] == kAbsentColumn && column.places[own] != kAbsentColumn &&
          is_needed(frames[own], column.places[own]))
        names.push_back(column.name);
    }
    return names.empty()
               ? ""
               : fmt::format(" Only {} has {}{}.", frames[own].source, quote_some(names, 5),
                             frames[own].has_header ? "" : ", since it has no header");
  };
  fail(
      "{} and {} cannot be one table, since their columns differ.{}{} If one is another table, "
      "unpack any archive, and name only the files that you need. If both are parts of one, in "
      "training put the other columns in --ignore",
      frames[one].source, frames[other].source, only_in(one, other), only_in(other, one));
}

void append_text(const Column& part, Column& whole) {
  std::vector<Dictionary::Code> codes(part.texts.size());
  for (Index code = 0; code < part.texts.size(); ++code)
    codes[code] = whole.texts.add(part.texts[code]);
  for (const Dictionary::Code code : part.codes) whole.codes.push_back(codes[code]);
}

void append_numbers(const Column& part, bool exact, Column& whole) {
  if (part.bad_cell && !whole.bad_cell)
    whole.bad_cell = {std::ssize(whole.numbers) + part.bad_cell->row, part.bad_cell->text};
  whole.missing += part.missing;
  if (!whole.decimal) whole.decimal = part.decimal;
  whole.has_percent_sign |= part.has_percent_sign;
  append(whole.numbers, part.numbers);
  for (Index row = 0; row < part.mapped.count; ++row)
    whole.numbers.push_back(Packed::of_any(part.number(row)));
  for (Index row = 0; exact && row < part.number_count(); ++row) {
    const double value = part.exact_number(row);
    whole.tails.push_back(std::isnan(value) ? 0 : Packed::tail_of(value));
  }
}

/// The first few, without repeats.
std::vector<std::string> first_remarks(const std::vector<std::string>& all, std::size_t most,
                                       std::string_view noun) {
  std::vector<std::string> kept;
  Dictionary seen;
  for (const std::string& remark : all) {
    if (seen.add(remark) == kept.size() && kept.size() < most) kept.push_back(remark);
  }
  if (const Index more = seen.size() - std::ssize(kept); more > 0)
    kept.push_back(fmt::format("and {} on other files", count_of(more, noun)));
  return kept;
}

}  // namespace

std::vector<SharedColumn> match_columns(std::span<const Frame> frames) {
  std::vector<SharedColumn> all;
  std::vector<std::string> names;
  for (std::size_t f = 0; f < frames.size(); ++f) {
    const ColumnFinder finder(names);
    for (Index i = 0; i < std::ssize(frames[f].columns); ++i) {
      const std::string& name = frames[f].columns[i].name;
      auto found = finder.find(name);
      if (!found || all[*found].places[f] != kAbsentColumn) {
        found = std::ssize(all);
        all.push_back({name, std::vector(frames.size(), kAbsentColumn)});
        names.push_back(name);
      }
      all[*found].places[f] = i;
    }
  }
  std::vector<SharedColumn> kept;
  for (const SharedColumn& column : all) {
    const Index lacking = std::ranges::find(column.places, kAbsentColumn) - column.places.begin();
    bool is_skipped = false;
    for (Index f = 0; f < std::ssize(frames); ++f) {
      const Index place = column.places[f];
      if (place == kAbsentColumn) continue;
      is_skipped = is_skipped || frames[f].columns[place].kind == Column::Kind::skipped;
      if (lacking < std::ssize(frames) && is_needed(frames[f], place))
        refuse_columns(frames, all, std::min(f, lacking), std::max(f, lacking));
    }
    if (is_skipped) {
      kept.push_back({column.name, {}});
    } else if (lacking == std::ssize(frames)) {
      kept.push_back(column);
    }
  }
  return kept;
}

Column join_column(std::span<Frame> frames, const SharedColumn& shared, bool exact) {
  if (shared.places.empty()) return {.name = shared.name, .kind = Column::Kind::skipped};
  Column whole{.name = shared.name};
  Index rows = 0;
  for (std::size_t f = 0; f < frames.size(); ++f) {
    rows += frames[f].rows;
    if (frames[f].columns[shared.places[f]].kind == Column::Kind::text)
      whole.kind = Column::Kind::text;
  }
  const bool is_text = whole.kind == Column::Kind::text;
  is_text ? whole.codes.reserve(rows) : whole.numbers.reserve(rows);
  for (std::size_t f = 0; f < frames.size(); ++f) {
    Column part = std::move(frames[f].columns[shared.places[f]]);
    if (is_text && part.kind == Column::Kind::numbers) spell_numbers(part);
    is_text ? append_text(part, whole) : append_numbers(part, exact, whole);
  }
  return whole;
}

Frame join_descriptions(std::span<const Frame> frames) {
  const Frame& first = frames.front();
  Frame whole;
  whole.folder = first.folder;
  whole.has_header = first.has_header;
  whole.layout = first.layout;
  whole.array = first.array;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  for (const Frame& frame : frames) {
    if (frame.array && first.array && frame.array != first.array) {
      fail("{} has rows of {}, but {} has rows of {}; give arrays of one shape", first.source,
           fmt::join(*first.array, "x"), frame.source, fmt::join(*frame.array, "x"));
    }
    if (!frame.layout) whole.layout.reset();
    if (whole.layout && frame.layout->weighted) whole.layout->weighted = true;
    if (frame.folder != first.folder) whole.folder.clear();
    whole.parts.push_back({whole.rows, frame.source, frame.unit(0), frame.folder});
    if (frame.lines.empty()) whole.lines.push_back({whole.rows, 0});
    for (const LineRun& run : frame.lines) {
      if (run.row < frame.rows) whole.lines.push_back({whole.rows + run.row, run.line});
    }
    whole.rows += frame.rows;
    append(notes, frame.notes);
    append(warnings, frame.warnings);
  }
  whole.notes = first_remarks(notes, 5, "note");
  whole.warnings = first_remarks(warnings, 10, "warning");
  return whole;
}

}  // namespace shoal
