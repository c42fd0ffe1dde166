#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "backend/gpu/gpu.h"

namespace shoal {

/// Device memory for values that one launch hands to the next. It grows as it is asked to.
template <class T>
class Scratch {
 public:
  explicit Scratch(Gpu& gpu) : gpu_(gpu) {}

  /// What it held is lost.
  T* reserve(Index count) {
    if (count > size_) {
      const Index size = count + count / 4;
      block_.reset();
      size_ = 0;
      block_ =
          gpu_.allocate(std::max(bytes(count), std::min(bytes(size), gpu_.info().largest_block)));
      size_ = std::max(count, std::min(size, gpu_.info().largest_block / bytes(1)));
    }
    return data();
  }
  T* zeros(Index count) {
    gpu_.zero(reserve(count), bytes(count));
    return data();
  }
  T* upload(const auto& values) {
    if (!values.empty())
      gpu_.upload(reserve(std::ssize(values)), values.data(), bytes(std::ssize(values)));
    return data();
  }
  [[nodiscard]] std::vector<T> download(Index count) const {
    std::vector<T> values(count);
    gpu_.download(values.data(), data(), bytes(count));
    return values;
  }
  [[nodiscard]] T* data() const { return static_cast<T*>(block_.get()); }

 private:
  static Index bytes(Index count) { return count * Index{sizeof(T)}; }

  Gpu& gpu_;
  std::shared_ptr<void> block_;
  Index size_ = 0;
};

/// Device memory for values that no kernel changes, and that are often the same as last time.
template <class T>
class Mirror {
 public:
  explicit Mirror(Gpu& gpu) : device_(gpu) {}

  /// Uploads them, unless they are there.
  const T* of(std::span<const T> values) {
    if (!values.empty() && (values.size() != sent_.size() ||
                            std::memcmp(values.data(), sent_.data(), values.size_bytes()) != 0)) {
      sent_.clear();
      device_.upload(values);
      sent_.assign(values.begin(), values.end());
    }
    return device_.data();
  }

 private:
  Scratch<T> device_;
  std::vector<T> sent_;
};

}  // namespace shoal
