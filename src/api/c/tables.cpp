#include <algorithm>

#include <utf8proc.h>

#include "api/c/handles.h"
#include "api/internals.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "io/arrow/arrow.h"
#include "io/arrow/memory_columns.h"
#include "io/arrow/time_text.h"

namespace shoal::c {
namespace {

/// Calls visit(a zero of the type).
template <class Visit>
auto with_type(shoal_type type, const Visit& visit) {
  if (type == SHOAL_FLOAT32) return visit(float{});
  if (type == SHOAL_INT64) return visit(std::int64_t{});
  if (type == SHOAL_UINT8) return visit(std::uint8_t{});
  if (type != SHOAL_FLOAT64) fail_usage("{} is no shoal_type that this function takes", type);
  return visit(double{});
}

const std::shared_ptr<Frame>& frame_of(const shoal_table* table) {
  if (!given(table, "table").frame)
    fail_usage("this table stands for the file {}, which only a job reads",
               printable(path_text(table->paths.front())));
  return table->frame;
}

void add_to(shoal_table* table, Column column) {
  // A report or an Arrow stream may share it.
  if (frame_of(table).use_count() > 1) table->frame = std::make_shared<Frame>(*table->frame);
  add_column(*table->frame, std::move(column));
}

/// Checks that the caller has room for it.
const Column& column_to_copy(const shoal_table* table, const char* name, Column::Kind kind,
                             Index rows) {
  const Frame& frame = *frame_of(table);
  if (rows != frame.rows) fail_usage("the table has {}, not {}", count_of(frame.rows, "row"), rows);
  return column_of(frame, given_text(name, "name"), kind);
}

/// A class's name, once it is known to be one that a model file can hold.
std::string_view checked_class(const char* text, Index row, const Column& column) {
  if (text == nullptr) fail_usage("row {} of column {} has no class", row, quote(column.name));
  if (utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text), 0, nullptr, 0,
                         UTF8PROC_NULLTERM) < 0)
    fail_usage("the class {} of column {} is not UTF-8", quote(text), quote(column.name));
  return text;
}

Column coded_column(const char* name, std::span<const char* const> texts, const std::int32_t* codes,
                    Index rows, bool verbatim) {
  const Index count = std::ssize(texts);
  if (rows < 0 || (codes == nullptr && rows != count && rows > 0))
    fail_usage("{} cannot fill {} with no codes", count_of(count, "text"), count_of(rows, "row"));
  Column column{.name = column_name(given_text(name, "name")),
                .kind = Column::Kind::text,
                .verbatim = verbatim};
  constexpr auto kUnseen = ~Dictionary::Code{0};
  std::vector<Dictionary::Code> own_codes(count + 1, kUnseen);
  column.codes.reserve(rows);
  for (Index row = 0; row < rows; ++row) {
    const Index code = codes != nullptr ? codes[row] : row;
    if (code < -1 || code >= count)
      fail_usage("row {} of column {} has the code {}, but there are {}", row, quote(column.name),
                 code, count_of(count, "text"));
    Dictionary::Code& own = own_codes[code + 1];
    if (own == kUnseen) {
      const char* const text = code < 0 ? nullptr : texts[code];
      own = verbatim ? column.texts.add(checked_class(text, row, column))
                     : column.add_text(text != nullptr ? text : "");
    }
    column.codes.push_back(own);
  }
  return column;
}

shoal_table* handle_of(Frame frame) {
  return new shoal_table{std::make_shared<Frame>(std::move(frame))};
}

}  // namespace

Data data_of(const shoal_table* table, std::string_view name) {
  if (given(table, name).frame) return Internals::table(table->frame);
  return table->paths.size() == 1 ? Data(table->paths.front()) : Data(table->paths);
}

shoal_table* new_table(const Table& table) {
  return new shoal_table{std::const_pointer_cast<Frame>(Internals::frame(table))};
}
}  // namespace shoal::c

using namespace shoal;
using namespace shoal::c;

extern "C" {

shoal_status shoal_table_create(shoal_table** table) {
  return give(table, "table", [] { return handle_of(Frame()); });
}

shoal_status shoal_table_open(const char* path, shoal_table** table) {
  return shoal_table_open_all(&path, 1, table);
}

shoal_status shoal_table_open_all(const char* const* paths, int64_t count, shoal_table** table) {
  return give(table, "table", [&] {
    shoal_table files;
    for (const char* path : given_array(paths, count, "paths"))
      files.paths.emplace_back(to_path(given_text(path, "path")));
    if (files.paths.empty()) fail_usage("the list of paths is empty; name at least one file");
    return new shoal_table(std::move(files));
  });
}

shoal_status shoal_table_view(shoal_type type, const void* values, const int64_t* shape,
                              int64_t axes, shoal_table** table) {
  return give(table, "table", [&] {
    const FloatMode mode;
    const auto sizes = given_array(shape, axes, "shape");
    if (values == nullptr && std::ranges::count(sizes, 0) == 0) refuse_null("values");
    return handle_of(with_type(type, [&]<class Number>(Number) {
      const bool is_plain = std::is_same_v<Number, double> &&
                            reinterpret_cast<std::uintptr_t>(values) % alignof(double) == 0;
      return view_array(values, sizeof(Number), is_plain ? nullptr : decode_cell<Number>, sizes);
    }));
  });
}

shoal_status shoal_table_from_arrow(ArrowArrayStream* stream, shoal_table** table) {
  clear(table);
  return guard([&] {
    const FloatMode mode(FloatMode::Subnormals::kKeep);
    Frame frame = read_arrow(given(stream, "stream"));  // First, since it releases the stream.
    shoal_table*& out = given(table, "table");
    out = handle_of(std::move(frame));
  });
}

void shoal_table_free(shoal_table* table) {
  delete table;
}

shoal_status shoal_table_add_numbers(shoal_table* table, const char* name, shoal_type type,
                                     const void* values, int64_t rows) {
  return guard([&] {
    const FloatMode mode;
    if (type == SHOAL_BOOL) {
      NumberColumn column(given_text(name, "name"));
      for (const auto value : given_array(static_cast<const std::int8_t*>(values), rows, "values"))
        value < 0 ? column.add(std::nan("")) : column.add(value > 0);
      return add_to(table, std::move(column).finish());
    }
    add_to(table, with_type(type, [&]<class Number>(Number) {
             using Added = std::conditional_t<sizeof(Number) == 8, Number, double>;
             const auto all = given_array(static_cast<const Number*>(values), rows, "values");
             NumberColumn column(given_text(name, "name"), rows);
             for (const Added value : all) column.add(value);
             return std::move(column).finish();
           }));
  });
}

shoal_status shoal_table_add_text(shoal_table* table, const char* name, const char* const* texts,
                                  int64_t text_count, const int32_t* codes, int64_t rows) {
  return guard([&] {
    add_to(table, coded_column(name, given_array(texts, text_count, "texts"), codes, rows, false));
  });
}

shoal_status shoal_table_add_classes(shoal_table* table, const char* name, const char* const* texts,
                                     int64_t text_count, const int32_t* codes, int64_t rows) {
  return guard([&] {
    add_to(table, coded_column(name, given_array(texts, text_count, "texts"), codes, rows, true));
  });
}

shoal_status shoal_table_add_times(shoal_table* table, const char* name, const int64_t* ticks,
                                   int64_t in_a_second, const int32_t* ahead, int64_t rows) {
  return guard([&] {
    Index power = 1;
    while (power < std::min<Index>(in_a_second, 1'000'000'000)) power *= 10;
    if (power != in_a_second)
      fail_usage("a second has 1, 10, ... or 1000000000 ticks, not {}", in_a_second);
    Column column{.name = column_name(given_text(name, "name")), .kind = Column::Kind::text};
    for (const Index tick : given_array(ticks, rows, "ticks")) {
      if (tick == INT64_MIN) {
        column.codes.push_back(column.texts.add(""));
        continue;
      }
      const Index minutes = ahead != nullptr ? ahead[column.codes.size()] : 0;
      if (std::abs(minutes) >= 1440) fail_usage("no zone is {} minutes ahead of UTC", minutes);
      const auto offset = ahead != nullptr ? std::optional(minutes) : std::nullopt;
      column.codes.push_back(column.texts.add(spell_moment(tick, in_a_second, offset)));
    }
    add_to(table, std::move(column));
  });
}

shoal_status shoal_table_rows(const shoal_table* table, int64_t* rows) {
  return give(rows, "rows", [&] { return frame_of(table)->rows; });
}

shoal_status shoal_table_names(const shoal_table* table, char*** names) {
  return give(names, "names", [&] { return copy_list(frame_of(table)->names()); });
}

shoal_status shoal_table_holds_text(const shoal_table* table, const char* name, int32_t* holds) {
  return give(holds, "holds", [&] {
    return column_of(*frame_of(table), given_text(name, "name")).kind == Column::Kind::text;
  });
}

shoal_status shoal_table_numbers(const shoal_table* table, const char* name, double* values,
                                 int64_t rows) {
  return guard([&] {
    const FloatMode mode;
    const Column& column = column_to_copy(table, name, Column::Kind::numbers, rows);
    const auto out = given_array(values, rows, "values");
    for (Index row = 0; row < rows; ++row) {
      const auto digits = column.codes.empty() ? std::nullopt : parse_double(column.text(row));
      out[row] = digits.value_or(column.number(row));
    }
  });
}

shoal_status shoal_table_text(const shoal_table* table, const char* name, char*** texts,
                              int32_t* codes, int64_t rows) {
  return give(texts, "texts", [&] {
    const Column& column = column_to_copy(table, name, Column::Kind::text, rows);
    if (column.texts.size() > INT32_MAX) fail("column {} has too many texts", quote(name));
    std::ranges::copy(column.codes, given_array(codes, rows, "codes").begin());
    std::vector<std::string_view> all;
    for (Index code = 0; code < column.texts.size(); ++code) all.push_back(column.texts[code]);
    return copy_list(all);
  });
}

shoal_status shoal_table_to_arrow(const shoal_table* table, ArrowArrayStream* stream) {
  return give(stream, "stream", [&] {
    const auto& frame = frame_of(table);
    if (frame->mapped() != nullptr) fail_usage("a table that borrows an array cannot be handed on");
    return write_arrow(frame);
  });
}

}  // extern "C"
