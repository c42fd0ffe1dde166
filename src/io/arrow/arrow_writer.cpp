#include <cerrno>
#include <cmath>
#include <new>
#include <utility>

#include "io/arrow/arrow.h"

namespace shoal {
namespace {

/// What a schema or an array points to. A reader may move a child out and keep it longer than its
/// parent, so each has its own.
template <class Structure>
struct Holder {
  std::vector<Structure> children;
  std::vector<Structure*> pointers;
  std::string text;  ///< A schema's name, or an array's strings.
  std::vector<std::uint8_t> validity;
  std::vector<double> numbers;
  std::vector<std::int64_t> offsets;
  std::array<const void*, 3> buffers{};

  ~Holder() {
    for (Structure& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  /// Fills in all that `structure` has in common with the other kind.
  static Structure hand_over(std::unique_ptr<Holder> holder, Structure structure) {
    for (Structure& child : holder->children) holder->pointers.push_back(&child);
    structure.n_children = std::ssize(holder->children);
    structure.children = holder->pointers.data();
    structure.release = [](Structure* own) {
      delete static_cast<Holder*>(own->private_data);
      own->release = nullptr;
    };
    structure.private_data = holder.release();
    return structure;
  }
};

/// Of `column`, or if that is null of the records.
ArrowSchema schema_of(const Frame& frame, const Column* column) {
  constexpr std::int64_t kNullable = 2;
  auto holder = std::make_unique<Holder<ArrowSchema>>();
  ArrowSchema schema{};
  if (column == nullptr) {
    holder->children.reserve(frame.columns.size());
    for (const Column& own : frame.columns) holder->children.push_back(schema_of(frame, &own));
    schema.format = "+s";
  } else {
    holder->text = column->name;
    schema.format = column->kind == Column::Kind::text ? "U" : "g";
    schema.flags = kNullable;
  }
  schema.name = holder->text.c_str();
  return Holder<ArrowSchema>::hand_over(std::move(holder), schema);
}

ArrowArray array_of(const Frame& frame, const Column* column) {
  auto holder = std::make_unique<Holder<ArrowArray>>();
  ArrowArray array{};
  array.length = frame.rows;
  array.buffers = holder->buffers.data();
  array.n_buffers = 1;
  if (column == nullptr) {
    holder->children.reserve(frame.columns.size());
    for (const Column& own : frame.columns) holder->children.push_back(array_of(frame, &own));
    return Holder<ArrowArray>::hand_over(std::move(holder), array);
  }

  const bool is_text = column->kind == Column::Kind::text;
  holder->validity.resize(frame.rows / 8 + 1);
  holder->numbers.reserve(is_text ? 0 : frame.rows + 1);
  holder->offsets.push_back(0);
  for (Index row = 0; row < frame.rows; ++row) {
    if (is_text) {
      holder->offsets.push_back(std::ssize(holder->text += column->text(row)));
    } else {
      holder->numbers.push_back(column->number(row));
    }
    const bool is_null = is_text ? column->text(row).empty() : std::isnan(holder->numbers.back());
    holder->validity[row / 8] |= (is_null ? 0 : 1) << row % 8;
    array.null_count += is_null ? 1 : 0;
  }
  holder->buffers = {holder->validity.data(), holder->numbers.data(), holder->text.data()};
  if (is_text) holder->buffers[1] = holder->offsets.data();
  array.n_buffers = is_text ? 3 : 2;
  return Holder<ArrowArray>::hand_over(std::move(holder), array);
}

struct OneBatch {
  std::shared_ptr<const Frame> frame;
  bool is_given = false;
};

/// Calls make(the stream's OneBatch) for the C caller.
template <class Structure, class Make>
int fill_in(ArrowArrayStream* stream, Structure* out, const Make& make) noexcept {
  try {
    *out = make(*static_cast<OneBatch*>(stream->private_data));
    return 0;
  } catch (const std::exception&) {
    return ENOMEM;
  }
}

}  // namespace

ArrowArrayStream write_arrow(std::shared_ptr<const Frame> frame) {
  ArrowArrayStream stream{};
  stream.get_schema = [](ArrowArrayStream* own, ArrowSchema* out) {
    return fill_in(own, out, [](OneBatch& batch) { return schema_of(*batch.frame, nullptr); });
  };
  stream.get_next = [](ArrowArrayStream* own, ArrowArray* out) {
    return fill_in(own, out, [](OneBatch& batch) {
      return std::exchange(batch.is_given, true) ? ArrowArray{} : array_of(*batch.frame, nullptr);
    });
  };
  stream.get_last_error = [](ArrowArrayStream*) { return "out of memory"; };
  stream.release = [](ArrowArrayStream* own) {
    delete static_cast<OneBatch*>(own->private_data);
    own->release = nullptr;
  };
  stream.private_data = new OneBatch{std::move(frame)};
  return stream;
}

}  // namespace shoal
