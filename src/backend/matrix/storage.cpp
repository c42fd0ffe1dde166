// Who owns which memory, and how values get into it.

#include "backend/matrix/storage.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "backend/gpu/gpu.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

Strided packed(void* data, const Size& size) {
  return {data, 1, size.rows};
}

bool is_same_place(const Array& view, const Strided& other) {
  const Strided& own = view.place();
  return own.data == other.data && (view.rows() == 1 || own.row_step == other.row_step) &&
         (view.cols() == 1 || own.col_step == other.col_step);
}

/// Whether the owner's memory could hold `size` elements of that device.
bool has_room(const Array& owner, const Backend* backend, const Size& size) {
  return owner.backend == backend && owner.count() == checked_count(size);
}

void require_release(const Array& owner, const Backend& backend, const Size& size) {
  if (owner.ownership != Ownership::fixed) return;
  fail_usage("a {} matrix with strictly borrowed cpu memory cannot become {} on {}",
             describe(owner.size), describe(size), backend.device());
}

/// Whether an operand of `value` might lie in the view, at other places than its own. Two
/// allocations never overlap, which settles it for most.
SHOAL_INLINED inline bool may_disturb(const Array& view, const Array& value) {
  const Memory* const own = view.operands[0].memory;
  for (int i = 0; i < value.n_operands; ++i) {
    const Operand& x = value.operands[i];
    if (x.place.data == nullptr || (x.memory != own && x.memory != nullptr && own != nullptr))
      continue;
    if (value.n_steps == 1 || !is_same_place(view, x.place)) return true;
  }
  return false;
}

[[gnu::noinline]] void write_overlapping(const Array& view, const Array& value) {
  if (view.count() == 0 || (value.is_stored() && is_same_place(view, value.place()))) return;
  const auto is_disturbed = [&](const Operand& operand) {
    return operand.place.data != nullptr &&
           disturbs(view.place(), operand.place, view.rows(), view.cols(), view.backend->width());
  };
  if (std::any_of(value.operands, value.operands + value.n_operands, is_disturbed))
    return write_apart(view, copy(value));
  write_apart(view, value);
}

/// For a value of the view's size and device.
SHOAL_INLINED inline void write_fitting(const Array& view, const Array& value) {
  if (may_disturb(view, value)) return write_overlapping(view, value);
  write_apart(view, value);
}

SHOAL_INLINED inline bool fits(const Array& view, const Array& value) {
  return view.size.rows == value.size.rows && view.size.cols == value.size.cols &&
         view.size.slices == value.size.slices && view.backend == value.backend;
}

[[noreturn, gnu::noinline]] void refuse_value(const Array& view, const Array& value) {
  if (view.size == value.size) refuse_devices("assigning to a view", *view.backend, *value.backend);
  fail_usage("a view of {} cannot take a value of {}", describe(view.size), describe(value.size));
}

[[gnu::noinline]] void assign_resized(Array& owner, const Array& value, Shape shape) {
  const Size size = fitted(value.size, shape);
  if (size != value.size) return assign(owner, allocate(*value.backend, size), shape);
  if (has_room(owner, value.backend, size)) {
    const bool is_reshaped = value.is_packed() && value.place().data == owner.place().data;
    if (is_reshaped || owner.ownership != Ownership::owned) {
      Array same = relabel(owner, size);
      write_fitting(same, value);
      owner = std::move(same);
      return;
    }
  }
  require_release(owner, *value.backend, size);
  owner = copy(value);
}

}  // namespace

Size fitted(const Size& size, Shape shape) {
  const bool is_column = shape == Shape::column;
  if (shape == Shape::any || (is_column ? size.cols : size.rows) == 1) return size;
  if (size.rows == 0 && size.cols == 0) return is_column ? Size{0, 1} : Size{1, 0};
  const bool is_transposed = (is_column ? size.rows : size.cols) == 1;
  fail_usage("a {} has one {}, so it cannot be {}; {}", is_column ? "Col" : "Row",
             is_column ? "column" : "row", describe(size),
             is_transposed ? "transpose the value with .t()" : "use a Mat");
}

Allocation allocate_elements(const Backend& backend, Index count) {
  return count > 0 ? backend.allocate(count) : Allocation{};
}

Array create(Element element, const Size& size, Fill fill, std::string_view device) {
  Array result = allocate(find_backend(device, element), size);
  write(result, fill);
  return result;
}

Array borrow(Element element, const Size& size, void* memory, bool strict) {
  if (checked_count(size) == 0) {
    memory = nullptr;
  } else if (memory == nullptr) {
    fail_usage("a null pointer cannot hold {} elements", describe(size));
  }
  return leaf(cpu_backend(element), size, packed(memory, size), nullptr,
              strict ? Ownership::fixed : Ownership::borrowed);
}

Array relabel(const Array& x, const Size& size) {
  Memory* const memory = x.operands[0].memory;
  if (memory != nullptr) memory->retain();
  return leaf(*x.backend, size, packed(x.place().data, size), memory, x.ownership);
}

Array copy(const Array& x) {
  Array result = allocate(*x.backend, x.size);
  write_apart(result, x);
  return result;
}

Array stored(const Array& x) {
  return x.is_stored() ? x : copy(x);
}

Array transfer(const Array& x, const Backend& to) {
  const Backend& from = *x.backend;
  if (&from == &to) return copy(x);
  if (from.gpu() && to.gpu()) return transfer(transfer(x, cpu_backend(to.element())), to);
  Array result = allocate(to, x.size);
  if (x.count() == 0) return result;
  const Array source = x.is_packed() ? x : copy(x);
  const Index bytes = x.count() * to.width();
  if (to.gpu()) {
    to.gpu()->upload(result.place().data, source.place().data, bytes);
  } else {
    from.gpu()->download(result.place().data, source.place().data, bytes);
  }
  return result;
}

Array copy_to(const Array& x, std::string_view device) {
  return transfer(x, find_backend(device, x.backend->element()));
}

void write(const Array& view, const Array& value) {
  if (!fits(view, value)) refuse_value(view, value);
  write_fitting(view, value);
}

void assign(Array& owner, const Array& value, Shape shape) {
  if (!fits(owner, value)) return assign_resized(owner, value, shape);
  write_fitting(owner, value);
}

void take(Array& owner, Array& value, Shape shape) {
  const Memory* const memory = owner.operands[0].memory;
  // On the CPU anyone may hold its memptr().
  const bool is_watched = !owner.backend->gpu() || (memory != nullptr && memory->is_shared());
  const bool stays = is_watched && value.ownership == Ownership::owned &&
                     has_room(owner, value.backend, value.size);
  if (stays || owner.ownership == Ownership::fixed || fitted(value.size, shape) != value.size)
    return assign(owner, value, shape);
  owner = std::move(value);
}

void set_size(Array& owner, const Size& size, Shape shape) {
  const Size made = fitted(size, shape);
  if (owner.size == made) return;
  const bool stays = has_room(owner, owner.backend, made);
  if (!stays) require_release(owner, *owner.backend, made);
  owner = stays ? relabel(owner, made) : allocate(*owner.backend, made);
}

}  // namespace shoal::detail
