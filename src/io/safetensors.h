#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/fail.h"
#include "base/file.h"

namespace shoal {

template <class T>
static constexpr std::string_view kDtype = std::is_same_v<T, char>           ? "U8"
                                           : std::is_same_v<T, std::int64_t> ? "I64"
                                           : std::is_same_v<T, float>        ? "F32"
                                           : std::is_same_v<T, double>       ? "F64"
                                                                             : "";

/// The contents of a safetensors file: named arrays and text metadata.
class TensorFile {
 public:
  /// Throws if the file is cut off, inconsistent or no safetensors file.
  static TensorFile read(InputFile& file);
  static TensorFile parse(std::string_view bytes);
  void write(OutputFile& file) const;
  [[nodiscard]] std::string bytes() const;

  /// Makes an empty array with room for `room` values. Its shape is [values / width, width], or
  /// [values] if `width` is 0.
  template <class T>
  void declare(const std::string& name, Index width = 0, Index room = 0) {
    Tensor& tensor = tensors_[name] = {std::string(kDtype<T>), width, {}};
    tensor.bytes.reserve(room * sizeof(T));
  }

  template <class T>
  void append(const std::string& name, std::span<const T> values) {
    tensors_.at(name).bytes.append(reinterpret_cast<const char*>(values.data()),
                                   values.size_bytes());
  }

  /// The array's next `count` values. Throws if it is absent, of another type, or too short.
  template <class T>
  std::vector<T> take(const std::string& name, Index count) {
    const std::string_view bytes = take_bytes(name, kDtype<T>, count);
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// That were not yet taken; 0 if there is no such array.
  [[nodiscard]] Index bytes_left(const std::string& name) const {
    const auto found = tensors_.find(name);
    return found == tensors_.end() ? 0 : std::ssize(found->second.bytes) - found->second.taken;
  }
  [[nodiscard]] bool has_more(const std::string& name) const { return bytes_left(name) > 0; }

  /// Of every array and every metadata entry but `except`.
  [[nodiscard]] std::uint64_t checksum(std::string_view except) const;

  std::map<std::string, std::string> metadata;

 private:
  struct Tensor {
    std::string dtype;
    Index width = 0;
    std::string bytes;
    Index taken = 0;
  };

  template <class Input>
  static TensorFile read_from(Input& file);
  void write_to(const std::function<void(std::string_view)>& sink) const;
  std::string_view take_bytes(const std::string& name, std::string_view dtype, Index count);

  std::map<std::string, Tensor> tensors_;
};

}  // namespace shoal
