// Lays elements out as Armadillo does.

#include <cmath>
#include <iostream>
#include <span>

#include <fmt/format.h>

#include "backend/matrix/storage.h"

namespace shoal::detail {
namespace {

template <class T>
void append_matrix(std::string& text, const T* values, Index rows, Index cols) {
  bool is_scientific = false;
  int width = 9;
  for (const T value : std::span(values, rows * cols)) {
    const T size = std::abs(value);
    if (!std::isfinite(size)) continue;
    is_scientific = is_scientific || size >= 100 || (size > 0 && size <= T(1e-4));
    if (size >= 10) width = 10;
  }
  if (is_scientific) width = 13;

  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) {
      const double value = values[row + col * rows];
      const std::string cell = value == 0          ? "0"
                               : std::isnan(value) ? "nan"
                               : is_scientific     ? fmt::format("{:.4e}", value)
                                                   : fmt::format("{:.4f}", value);
      text += fmt::format("{:>{}}", cell, width);
    }
    text += '\n';
  }
}

void append_elements(std::string& text, const Array& x) {
  const Size& size = x.size;
  const Element type = x.backend->element();
  const Array host = transfer(x, cpu_backend(type));
  for (Index index = 0; index < size.slices; ++index) {
    if (size.is_cube) text += fmt::format("{}[cube slice: {}]\n", index > 0 ? "\n" : "", index);
    const void* values = slice(host, index).place().data;
    if (type == Element::float32) {
      append_matrix(text, static_cast<const float*>(values), size.rows, size.cols);
    } else {
      append_matrix(text, static_cast<const double*>(values), size.rows, size.cols);
    }
  }
}

}  // namespace

void print(const Array& x, std::ostream* out, std::string_view header) {
  std::string text = header.empty() ? "" : fmt::format("{}\n", header);
  if (x.count() > 0) {
    append_elements(text, x);
  } else {
    text += fmt::format("[{} size: {}]\n", x.size.is_cube ? "cube" : "matrix", describe(x.size));
  }
  (out != nullptr ? *out : std::cout).write(text.data(), std::ssize(text));
}

}  // namespace shoal::detail
