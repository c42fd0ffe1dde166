#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

// ONNX's protobuf messages, for IR version 7 and operator set 13.

namespace shoal::onnx {

enum class Type { f32 = 1, i64 = 7, text = 8, flag = 9, f64 = 11 };
using Dims = std::vector<Index>;
class Graph;

/// A value in a graph, which must outlive it.
struct Tensor {
  Graph* graph = nullptr;
  std::string name{};
  Type type = Type::f32;

  explicit operator bool() const { return graph != nullptr; }
};

/// A serialised attribute of a node.
struct Attribute {
  static Attribute whole(std::string_view name, Index value);
  static Attribute wholes(std::string_view name, const Dims& values);
  static Attribute real(std::string_view name, float value);
  static Attribute text(std::string_view name, std::string_view value);
  static Attribute texts(std::string_view name, std::span<const std::string> values);
  static Attribute graph(std::string_view name, const Graph& body);

  std::string bytes;
};
using Attributes = std::vector<Attribute>;

/// Its tensors are named by number, but for the inputs and outputs.
class Graph {
 public:
  /// A dimension whose size each call decides.
  static constexpr Index kRows = -1;
  static constexpr Index kSteps = -2;

  explicit Graph(std::string name) : name_(std::move(name)) {}
  /// The body of a loop in `outer`, whose tensors it may use.
  explicit Graph(Graph* outer) : name_(outer->fresh_name()), depth_(outer->depth_ + 1) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// The innermost of those tensors' graphs, which is where a node that takes them all belongs.
  static Graph& of(const std::vector<Tensor>& tensors);
  std::string fresh_name();

  /// With no `dims`, the shape is left open.
  Tensor input(const std::string& name, Type type, const Dims& dims = {});
  void output(const std::string& name, const Tensor& value, const Dims& dims = {});

  /// `type` is any but text. Throws once the graph outgrows a protobuf message.
  Tensor constant(Type type, std::span<const double> values, const Dims& dims);
  Tensor constant(std::span<const float> values, const Dims& dims);
  Tensor constant(std::span<const std::string> texts);
  Tensor wholes(const Dims& values);

  /// Its outputs have the type of the first input.
  std::vector<Tensor> node(std::string_view op, const std::vector<Tensor>& inputs,
                           const Attributes& attributes, Index outputs);

  /// A GraphProto.
  [[nodiscard]] std::string bytes() const;
  /// A whole file.
  [[nodiscard]] std::string model(std::string_view description,
                                  const std::map<std::string, std::string>& metadata) const;

 private:
  struct Constant {
    std::string name;
    std::size_t offset;  ///< Of its data in `fields_`.
  };

  void add_node(std::string_view op, const std::vector<Tensor>& inputs,
                const Attributes& attributes, const std::vector<Tensor>& outputs);
  /// `data` are the fields of a TensorProto that hold its values.
  Tensor add_constant(Type type, const Dims& dims, std::string data);

  std::string name_;
  std::string fields_;
  std::map<std::size_t, Constant> constants_;  ///< By the hash of their data.
  Index depth_ = 0;
  Index names_ = 0;
  bool encodes_labels_ = false;
};

}  // namespace shoal::onnx
