#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/fail.h"

namespace shoal {

/// Writes values as bytes, or reads them back, by one and the same call. It takes numbers, enums,
/// optionals, containers, maps, and whatever has a member serialize(archive).
///
/// Checkpoints hold these bytes, so what a saved class exchanges is a file format.
class Archive {
 public:
  /// To write.
  Archive() = default;
  /// To read `bytes`, which must outlive it.
  explicit Archive(std::string_view bytes) : reads_(true), rest_(bytes) {}

  [[nodiscard]] bool reads() const { return reads_; }
  /// Whether it reads, and has nothing left.
  [[nodiscard]] bool is_read() const { return reads_ && rest_.empty(); }
  /// What has been written.
  std::string take() { return std::move(written_); }

  /// A container that is not empty is read only from one of its own size.
  template <class... Values>
  void operator()(Values&&... values) {
    (one(values), ...);
  }

  /// As it lies in memory, which only the same build can read.
  template <class Plain>
  void raw(Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    bytes(&value, sizeof value);
  }

  template <class Plain>
  void raw(std::vector<Plain>& values) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    std::uint64_t size = values.size();
    raw(size);
    values.resize(size);
    bytes(values.data(), size * sizeof(Plain));
  }

  /// Throws unless what was read `holds`.
  static void expect(bool holds) {
    if (!holds) fail("a saved state does not fit its net; train without --resume");
  }

 private:
  template <class Value>
  void one(Value& value) {
    if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value>) {
      raw(value);
    } else if constexpr (std::ranges::range<Value>) {
      items(value);
    } else {
      value.serialize(*this);
    }
  }

  void one(bool& flag) {
    std::uint8_t byte = !reads_ && flag ? 1 : 0;
    raw(byte);
    expect(byte <= 1);
    if (reads_) flag = byte == 1;
  }

  template <class Value>
  void one(std::optional<Value>& value) {
    bool is_there = value.has_value();
    one(is_there);
    if (reads_) value = is_there ? std::optional(Value()) : std::nullopt;
    if (is_there) one(*value);
  }

  void one(std::vector<bool>& flags) {
    std::vector<char> copy(flags.begin(), flags.end());
    one(copy);
    if (reads_) flags.assign(copy.begin(), copy.end());
  }

  template <class Key, class Value, class Order>
  void one(std::map<Key, Value, Order>& map) {
    std::uint64_t size = map.size();
    raw(size);
    if (!reads_) {
      for (auto& [key, value] : map) (*this)(const_cast<Key&>(key), value);
      return;
    }
    for (; size > 0; --size) {
      Key key{};
      one(key);
      one(map[key]);
    }
  }

  template <class Range>
  void items(Range& range) {
    std::uint64_t size = range.size();
    raw(size);
    if (reads_ && size != range.size()) {
      expect(range.empty() && size <= rest_.size());
      if constexpr (requires { range.resize(size); }) range.resize(size);
      expect(size == range.size());
    }
    using Item = std::ranges::range_value_t<Range>;
    if constexpr (std::ranges::contiguous_range<Range> && std::is_arithmetic_v<Item>) {
      bytes(const_cast<Item*>(range.data()), size * sizeof(Item));
    } else {
      for (Item& item : range) one(item);
    }
  }

  void bytes(void* place, std::size_t size) {
    if (size == 0) return;
    if (!reads_) {
      written_.append(static_cast<const char*>(place), size);
      return;
    }
    expect(size <= rest_.size());
    std::memcpy(place, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  bool reads_ = false;
  std::string_view rest_;
  std::string written_;
};

template <class... Values>
std::string pack(const Values&... values) {
  Archive archive;
  archive(const_cast<Values&>(values)...);
  return archive.take();
}

template <class... Values>
void unpack(std::string_view bytes, Values&... values) {
  Archive archive(bytes);
  archive(values...);
}

}  // namespace shoal
