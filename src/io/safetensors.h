#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/file.h"
#include "base/text.h"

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

  struct Tensor {
    std::string dtype;
    std::string bytes{};
    Index taken = 0;  ///< The bytes that have been read.
    /// To be written after `bytes`. They belong to someone else.
    std::vector<std::string_view> borrowed{};

    template <class T>
    void append(std::span<const T> values) {
      bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
    /// As append(), with no copy, so the values must outlive it. No append() may follow.
    template <class T>
    void borrow(std::span<const T> values) {
      borrowed.emplace_back(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
    /// `bytes`, and then what it has borrowed.
    [[nodiscard]] std::vector<std::string_view> pieces() const;
    /// Its next `count` values. Throws if they are of another type, or too few.
    std::string_view take(std::string_view name, std::string_view wanted, Index count);
    void serialize(auto& archive) {
      for (const std::string_view piece : std::exchange(borrowed, {})) bytes += piece;
      archive(dtype, bytes);
    }
  };

  /// The same by name.
  template <class T>
  std::vector<T> take(const std::string& name, Index count) {
    const auto found = tensors.find(name);
    if (found == tensors.end()) fail("it lacks the array {}", quote(name));
    const std::string_view bytes = found->second.take(name, kDtype<T>, count);
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }
  /// That were not yet taken; 0 if there is no such array.
  [[nodiscard]] Index bytes_left(const std::string& name) const {
    const auto found = tensors.find(name);
    return found == tensors.end() ? 0 : std::ssize(found->second.bytes) - found->second.taken;
  }

  /// Of every array and every metadata entry but `except`.
  [[nodiscard]] std::uint64_t checksum(std::string_view except) const;

  void serialize(auto& archive) { archive(metadata, tensors); }

  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;  ///< Each is written with one axis.

 private:
  template <class Input>
  static TensorFile read_from(Input& file);
  void write_to(const std::function<void(std::string_view)>& sink) const;
};

}  // namespace shoal
