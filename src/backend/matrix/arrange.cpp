#include <algorithm>
#include <array>

#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

Array zeros_beside(const Array& x, const Size& size) {
  Array result = allocate(*x.backend, size);
  write(result, fill::zeros);
  return result;
}

bool is_passed_over(const Size& size) {
  return size.rows == 0 && size.cols == 0;
}

}  // namespace

Array reshape(const Array& x, const Size& size) {
  const Index count = checked_count(size);
  const Array source = x.is_packed() ? x : copy(x);
  if (count == x.count()) return relabel(source, size);
  Array result = zeros_beside(x, size);
  const Size kept{std::min(count, x.count()), 1};
  write_apart(relabel(result, kept), relabel(source, kept));
  return result;
}

Array resize(const Array& x, const Size& size) {
  Array result = zeros_beside(x, size);
  const Size kept{std::min(size.rows, x.rows()), std::min(size.cols, x.cols())};
  write_apart(block(result, 0, 0, kept), block(x, 0, 0, kept));
  return result;
}

Array repeat(const Array& x, Index down, Index across) {
  const auto fits = [](Index count, Index copies) {
    return copies == 0 || (copies > 0 && count <= std::numeric_limits<Index>::max() / copies);
  };
  if (!fits(x.rows(), down) || !fits(x.cols(), across))
    fail_usage("repmat cannot make {} by {} copies of {}", down, across, describe(x.size));
  const Size size{x.rows() * down, x.cols() * across};
  if (checked_count(size) == 0) return allocate(*x.backend, size);
  if (x.cols() == 1 && down == 1) return spread(leaf(*x.backend, size, {nullptr}), x, 0);
  if (x.rows() == 1 && across == 1) return spread(leaf(*x.backend, size, {nullptr}), x, 1);

  // Each pass doubles what is there.
  Array result = allocate(*x.backend, size);
  Size done = x.size;
  write_apart(block(result, 0, 0, done), x);
  for (const int dim : {0, 1}) {
    while (along(done, dim) < along(size, dim)) {
      Size more = done;
      along(more, dim) = std::min(along(done, dim), along(size, dim) - along(done, dim));
      write_apart(block(result, dim == 0 ? done.rows : 0, dim == 0 ? 0 : done.cols, more),
                  block(result, 0, 0, more));
      along(done, dim) += along(more, dim);
    }
  }
  return result;
}

Array join(std::initializer_list<Array> parts, int dim) {
  const char* name = std::array{"join_cols", "join_rows", "join_slices"}[dim];
  const auto* first =
      std::ranges::find_if_not(parts, [](const Array& part) { return is_passed_over(part.size); });
  const Array& model = first != parts.end() ? *first : *parts.begin();

  Size size = model.size;
  along(size, dim) = 0;
  for (const Array& part : parts) {
    if (is_passed_over(part.size)) continue;
    Size wanted = model.size;
    along(wanted, dim) = along(part.size, dim);
    if (part.size != wanted) {
      fail_usage("{} needs the same number of {}, not {} and {}", name,
                 std::array{"columns", "rows", "rows and columns"}[dim], describe(model.size),
                 describe(part.size));
    }
    require_one_device(name, model, part);
    along(size, dim) += along(part.size, dim);
  }

  Array result = allocate(*model.backend, size);
  Index done = 0;
  for (const Array& part : parts) {
    if (part.count() == 0) continue;
    write_apart(block(result, dim == 0 ? done : 0, dim == 0 ? 0 : done, part.size), part);
    done += dim == 0 ? part.rows() : part.cols();
  }
  return result;
}

}  // namespace shoal::detail
