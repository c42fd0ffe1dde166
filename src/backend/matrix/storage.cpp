// Who owns which memory, and how values get into it.

#include "backend/matrix/storage.h"

#include <algorithm>
#include <cstdint>

#include "backend/gpu/gpu.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

Strided packed(void* data, const Size& size) {
  return {data, 1, size.rows};
}

bool is_same_place(const Expression& view, const Strided& other) {
  const Strided& own = view.place();
  return own.data == other.data && (view.rows() == 1 || own.row_step == other.row_step) &&
         (view.cols() == 1 || own.col_step == other.col_step);
}

/// Whether writing the view could change an element of `other` before it is read. It goes by
/// addresses, since two matrices may borrow the same memory.
bool disturbs(const Expression& view, const Strided& other) {
  if (other.data == nullptr || is_same_place(view, other)) return false;
  const auto first = [](const Strided& x) { return reinterpret_cast<std::uintptr_t>(x.data); };
  const auto last = [&](const Strided& x) {
    return first(x.from(view.rows() - 1, view.cols() - 1, view.backend->width()));
  };
  return first(other) <= last(view.place()) && first(view.place()) <= last(other);
}

/// Whether the owner's memory could hold `size` elements of that device.
bool has_room(const Expression& owner, const Backend* backend, const Size& size) {
  return owner.backend == backend && owner.count() == checked_count(size);
}

void require_release(const Expression& owner, const Backend& backend, const Size& size) {
  if (owner.ownership != Ownership::fixed) return;
  fail_usage("a {} matrix with strictly borrowed cpu memory cannot become {} on {}",
             describe(owner.size), describe(size), backend.device());
}

/// A matrix and a cube of each type. They are never destroyed, so that static matrices can be moved
/// until the end.
const std::array<std::array<Array, 2>, 2>& empty_arrays() {
  const auto make = [](Element type) {
    const Backend& cpu = cpu_backend(type);
    return std::array{leaf(cpu, {}, {}), leaf(cpu, {0, 0, 0, true}, {})};
  };
  static const auto& all = *new std::array{make(Element::float32), make(Element::float64)};
  return all;
}

}  // namespace

Array allocate(const Backend& backend, const Size& size) {
  const Index count = checked_count(size);
  std::shared_ptr<void> memory = count > 0 ? backend.allocate(count) : nullptr;
  const Strided place = packed(memory.get(), size);
  return leaf(backend, size, {place, std::move(memory)});
}

Array nothing(Element element, bool is_cube) noexcept {
  return empty_arrays()[static_cast<int>(element)][is_cube ? 1 : 0];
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
  return leaf(cpu_backend(element), size, {packed(memory, size)},
              strict ? Ownership::fixed : Ownership::borrowed);
}

Array relabel(const Array& x, const Size& size) {
  return leaf(*x->backend, size, {packed(x->place().data, size), x->operands.front().memory},
              x->ownership);
}

void write_apart(const Expression& view, const Expression& value) {
  if (view.count() == 0) return;
  ElementPass pass = value.pass();
  pass.out = view.place();
  pass.straighten();
  view.backend->map(pass);
}

Array copy(const Array& x) {
  Array result = allocate(*x->backend, x->size);
  write_apart(*result, *x);
  return result;
}

Array stored(const Array& x) {
  return x->is_stored() ? x : copy(x);
}

Array transfer(const Array& x, const Backend& to) {
  const Backend& from = *x->backend;
  if (&from == &to) return copy(x);
  if (from.gpu() && to.gpu()) return transfer(transfer(x, cpu_backend(to.element())), to);
  Array result = allocate(to, x->size);
  if (x->count() == 0) return result;
  const Array source = x->is_packed() ? x : copy(x);
  const Index bytes = x->count() * to.width();
  if (to.gpu()) {
    to.gpu()->upload(result->place().data, source->place().data, bytes);
  } else {
    from.gpu()->download(result->place().data, source->place().data, bytes);
  }
  return result;
}

Array copy_to(const Array& x, std::string_view device) {
  return transfer(x, find_backend(device, x->backend->element()));
}

void write(const Array& view, const Array& value) {
  if (view->size != value->size) {
    fail_usage("a view of {} cannot take a value of {}", describe(view->size),
               describe(value->size));
  }
  require_one_device("assigning to a view", *view, *value);
  if (view->count() == 0 || (value->is_stored() && is_same_place(*view, value->place()))) return;
  const bool overlaps = std::ranges::any_of(
      value->operands, [&](const Operand& operand) { return disturbs(*view, operand.place); });
  write_apart(*view, overlaps ? *copy(value) : *value);
}

Array assign(const Array& owner, const Array& value) {
  if (has_room(*owner, value->backend, value->size)) {
    if (owner->size == value->size) {
      write(owner, value);
      return owner;
    }
    const bool is_reshaped = value->is_packed() && value->place().data == owner->place().data;
    if (is_reshaped || owner->ownership != Ownership::owned)
      return assign(relabel(owner, value->size), value);
  }
  require_release(*owner, *value->backend, value->size);
  return copy(value);
}

Array take(const Array& owner, const Array& value) {
  const bool is_in_view = owner.use_count() > 1 || owner->operands.front().memory.use_count() > 1;
  // On the CPU anyone may hold its memptr().
  const bool is_watched = owner->backend->gpu() == nullptr || is_in_view;
  const bool stays = is_watched && value->ownership == Ownership::owned &&
                     has_room(*owner, value->backend, value->size);
  return stays || owner->ownership == Ownership::fixed ? assign(owner, value) : value;
}

Array set_size(const Array& owner, const Size& size) {
  if (has_room(*owner, owner->backend, size)) return relabel(owner, size);
  require_release(*owner, *owner->backend, size);
  return allocate(*owner->backend, size);
}

}  // namespace shoal::detail
