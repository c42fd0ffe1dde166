// The host's way to single elements.

#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

bool has_element(const Size& size, Index row, Index col, Index slice) {
  return row >= 0 && row < size.rows && col >= 0 && col < size.cols && slice >= 0 &&
         slice < size.slices;
}

}  // namespace

std::string device_of(const Array& x) {
  return x.backend->device();
}

void require_host(const Array& x) {
  if (!x.backend->gpu()) return;
  fail_usage("the elements are on {}, not on the host; copy them with .to(\"cpu\")",
             x.backend->device());
}

void refuse_index(const Array& x, Index index) {
  require_host(x);
  fail_usage("there is no element {} in {}", index, describe(x.size));
}

void refuse_index(const Array& x, Index row, Index col, Index slice) {
  require_host(x);
  if (x.size.is_cube)
    fail_usage("there is no element ({}, {}, {}) in {}", row, col, slice, describe(x.size));
  fail_usage("there is no element ({}, {}) in {}", row, col, describe(x.size));
}

double element(const Array& x, Index row, Index col, Index slice) {
  if (x.backend->gpu() || !has_element(x.size, row, col, slice)) refuse_index(x, row, col, slice);
  return as_scalar(block(x, row, col + slice * x.size.cols, {1, 1}));
}

double as_scalar(const Array& x) {
  if (x.count() != 1) fail_usage("as_scalar needs one element, not {}", describe(x.size));
  if (x.host == nullptr) return as_scalar(transfer(x, cpu_backend(x.backend->element())));
  if (x.backend->element() == Element::float32) return *static_cast<const float*>(x.host);
  return *static_cast<const double*>(x.host);
}

}  // namespace shoal::detail
