#pragma once

#include <list>
#include <map>
#include <optional>

#include "base/names.h"
#include "io/safetensors.h"

namespace shoal {

/// Options by name, each with its values as the user wrote them.
using OptionValues = std::map<std::string, std::vector<std::string>, std::less<>>;

/// Writes a tree of values as named tensors, or reads it back, by one and the same calls. A field's
/// tensor is named by its path, such as `groups.score.rows`, and has its values for one item after
/// another. A list, a text or an optional value also has `PATH.count`.
///
/// A field that the file lacks keeps its default, so a new field needs no new format.
///
/// It takes numbers, texts, vectors, optionals, and any T with a `visit_fields(Fields&, T&)`.
class Fields {
 public:
  enum class Mode {
    write,
    write_all,  ///< Also what a model file must not hold.
    read,
  };

  Fields(TensorFile& file, Mode mode) : file_(file), mode_(mode) {}

  [[nodiscard]] bool reads() const { return mode_ == Mode::read; }
  [[nodiscard]] bool skips_private() const { return mode_ == Mode::write; }

  template <class Value>
  void operator()(std::string_view name, Value& value) {
    Node* const outer = std::exchange(node_, &child(name));
    visit(value);
    node_ = outer;
  }

  /// An enumeration is stored by its spelling.
  template <class Enum, std::size_t Count>
  void operator()(std::string_view name, Enum& value, const Names<Enum, Count>& names) {
    std::string text(names[value]);
    (*this)(name, text);
    if (reads()) value = names.parse(text);
  }

  /// The same field as operator() gives, but the file only refers to the values that are written.
  void borrowed(std::string_view name, std::vector<float>& values);

  /// After reading: throws if the file holds anything more.
  void check_all_read() const;

 private:
  struct Node {
    std::string name;
    std::string path;
    TensorFile::Tensor* tensor = nullptr;
    std::list<Node> children{};
  };

  template <class Value>
  void visit(Value& value) {
    if constexpr (std::is_floating_point_v<Value>) {
      one(value);
    } else if constexpr (std::is_integral_v<Value>) {
      auto whole = static_cast<Index>(value);
      one(whole);
      if (reads()) value = static_cast<Value>(whole);
    } else if constexpr (requires { value.has_value(); }) {
      if (count(value.has_value() ? 1 : 0) > 0) visit(reads() ? value.emplace() : *value);
    } else if constexpr (requires { value.resize(0); }) {
      items(value);
    } else {
      visit_fields(*this, value);
    }
  }
  void visit(OptionValues& options);

  template <class Number>
  void one(Number& value) {
    if (!reads()) return put(std::span<const Number>(&value, 1));
    if (has_tensor()) std::memcpy(&value, take(kDtype<Number>, 1).data(), sizeof value);
  }

  template <class List>
  void items(List& list) {
    using Item = typename List::value_type;
    const Index size = count(std::ssize(list));
    if constexpr (std::is_arithmetic_v<Item>) {
      if (!reads()) return put(std::span<const Item>(list));
      if (size < 0) return;
      const std::string_view bytes = take(kDtype<Item>, size);
      list.resize(size);
      if (size > 0) std::memcpy(list.data(), bytes.data(), bytes.size());
    } else {
      for (Index i = 0; i < size; ++i) {
        const Index before = taken_;
        visit(reads() ? list.emplace_back() : list[i]);
        // A false count must not fill the memory with defaults.
        if (reads() && taken_ == before) fail("its list {} has no values", quote(node_->path));
      }
    }
  }

  template <class Number>
  void put(std::span<const Number> values) {
    tensor_to_write(kDtype<Number>).append(values);
  }

  TensorFile::Tensor& tensor_to_write(std::string_view dtype) {
    if (node_->tensor == nullptr) (node_->tensor = &file_.tensors[node_->path])->dtype = dtype;
    return *node_->tensor;
  }
  Node& child(std::string_view name);
  /// Writes `size`, or reads one. It is -1 if the file lacks the field.
  Index count(Index size);
  bool has_tensor();
  std::string_view take(std::string_view dtype, Index count);

  TensorFile& file_;
  Mode mode_;
  Node root_;
  Node* node_ = &root_;
  Index taken_ = 0;
};

}  // namespace shoal
