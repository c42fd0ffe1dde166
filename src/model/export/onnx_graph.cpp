#include "model/export/onnx_graph.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include <protozero/pbf_writer.hpp>

#include "base/fail.h"
#include "shoal/version.h"

namespace shoal::onnx {
namespace {

// The field numbers of onnx.proto.
enum ModelField : std::uint8_t {
  kIrVersion = 1,
  kProducer = 2,
  kProducerVersion = 3,
  kDescription = 6,
  kModelGraph = 7,
  kOperatorSet = 8,
  kMetadata = 14,
};
enum GraphField : std::uint8_t {
  kNode = 1,
  kGraphName = 2,
  kConstant = 5,
  kInput = 11,
  kOutput = 12
};
enum NodeField : std::uint8_t {
  kTakes = 1,
  kGives = 2,
  kOperator = 4,
  kAttribute = 5,
  kDomain = 7
};
enum TensorField : std::uint8_t {
  kDims = 1,
  kDataType = 2,
  kStrings = 6,
  kTensorName = 8,
  kRaw = 9
};

constexpr std::string_view kMlDomain = "ai.onnx.ml";

std::string text_field(int number, std::string_view text) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(number, text.data(), text.size());
  return bytes;
}

std::string whole_field(int number, Index value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_int64(number, value);
  return bytes;
}

/// `kind` is an AttributeType, and `value` the field that goes with it.
Attribute attribute_of(std::string_view name, int kind, const std::string& value) {
  return {text_field(1, name) + value + whole_field(20, kind)};
}

/// A ValueInfoProto.
std::string value_info(const std::string& name, Type type, const Dims& dims) {
  std::string shape;
  for (const Index size : dims) {
    shape += text_field(1, size >= 0 ? whole_field(1, size)
                                     : text_field(2, size == Graph::kRows ? "rows" : "steps"));
  }
  const std::string tensor =
      whole_field(1, static_cast<Index>(type)) + (dims.empty() ? "" : text_field(2, shape));
  return text_field(1, name) + text_field(2, text_field(1, tensor));
}

template <class Number>
std::string raw_field(std::span<const Number> values) {
  static_assert(std::endian::native == std::endian::little);
  return text_field(kRaw, {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

template <class Number>
std::string raw_field_as(std::span<const double> values) {
  return raw_field<Number>(std::vector<Number>(values.begin(), values.end()));
}

void check_message_size(std::size_t bytes) {
  if (bytes > std::numeric_limits<std::int32_t>::max())
    fail("an ONNX file cannot exceed 2 GiB; use a smaller net or ensemble");
}

}  // namespace

Attribute Attribute::real(std::string_view name, float value) {
  std::string field;
  protozero::pbf_writer(field).add_float(2, value);
  return attribute_of(name, 1, field);
}

Attribute Attribute::whole(std::string_view name, Index value) {
  return attribute_of(name, 2, whole_field(3, value));
}

Attribute Attribute::text(std::string_view name, std::string_view value) {
  return attribute_of(name, 3, text_field(4, value));
}

Attribute Attribute::graph(std::string_view name, const Graph& body) {
  return attribute_of(name, 5, text_field(6, body.bytes()));
}

Attribute Attribute::wholes(std::string_view name, const Dims& values) {
  std::string fields;
  for (const Index value : values) fields += whole_field(8, value);
  return attribute_of(name, 7, fields);
}

Attribute Attribute::texts(std::string_view name, std::span<const std::string> values) {
  std::string fields;
  for (const std::string& value : values) fields += text_field(9, value);
  return attribute_of(name, 8, fields);
}

Graph& Graph::of(const std::vector<Tensor>& tensors) {
  return *std::ranges::max(tensors, {}, [](const Tensor& one) { return one.graph->depth_; }).graph;
}

std::string Graph::fresh_name() {
  return fmt::format("{}_{}", name_, names_++);
}

Tensor Graph::input(const std::string& name, Type type, const Dims& dims) {
  fields_ += text_field(kInput, value_info(name, type, dims));
  return {this, name, type};
}

void Graph::output(const std::string& name, const Tensor& value, const Dims& dims) {
  add_node("Identity", {value}, {}, {{this, name}});
  fields_ += text_field(kOutput, value_info(name, value.type, dims));
}

Tensor Graph::add_constant(Type type, const Dims& dims, std::string data) {
  for (const Index size : dims) data += whole_field(kDims, size);
  data += whole_field(kDataType, static_cast<Index>(type));
  const std::size_t hash = std::hash<std::string>()(data);
  if (const auto known = constants_.find(hash);
      known != constants_.end() && fields_.compare(known->second.offset, data.size(), data) == 0)
    return {this, known->second.name, type};
  const std::string name = fresh_name();
  check_message_size(fields_.size() + data.size());
  fields_ += text_field(kConstant, text_field(kTensorName, name) + data);
  constants_[hash] = {name, fields_.size() - data.size()};
  return {this, name, type};
}

Tensor Graph::constant(Type type, std::span<const double> values, const Dims& dims) {
  check_message_size(values.size_bytes());
  return add_constant(type, dims,
                      type == Type::f64   ? raw_field(values)
                      : type == Type::f32 ? raw_field_as<float>(values)
                      : type == Type::i64 ? raw_field_as<Index>(values)
                                          : raw_field_as<std::uint8_t>(values));
}

Tensor Graph::constant(std::span<const float> values, const Dims& dims) {
  check_message_size(values.size_bytes());
  return add_constant(Type::f32, dims, raw_field(values));
}

Tensor Graph::constant(std::span<const std::string> texts) {
  std::string data;
  for (const std::string& text : texts) data += text_field(kStrings, text);
  return add_constant(Type::text, {std::ssize(texts)}, std::move(data));
}

Tensor Graph::wholes(const Dims& values) {
  return add_constant(Type::i64, {std::ssize(values)}, raw_field<Index>(values));
}

void Graph::add_node(std::string_view op, const std::vector<Tensor>& inputs,
                     const Attributes& attributes, const std::vector<Tensor>& outputs) {
  std::string node;
  for (const Tensor& input : inputs) node += text_field(kTakes, input.name);
  for (const Tensor& output : outputs) node += text_field(kGives, output.name);
  node += text_field(kOperator, op);
  for (const Attribute& attribute : attributes) node += text_field(kAttribute, attribute.bytes);
  if (op == "LabelEncoder") {
    node += text_field(kDomain, kMlDomain);
    encodes_labels_ = true;
  }
  fields_ += text_field(kNode, node);
}

std::vector<Tensor> Graph::node(std::string_view op, const std::vector<Tensor>& inputs,
                                const Attributes& attributes, Index outputs) {
  std::vector<Tensor> results(outputs);
  for (Tensor& result : results) result = {this, fresh_name(), inputs.front().type};
  add_node(op, inputs, attributes, results);
  return results;
}

std::string Graph::bytes() const {
  return text_field(kGraphName, name_) + fields_;
}

std::string Graph::model(std::string_view description,
                         const std::map<std::string, std::string>& metadata) const {
  const auto operator_set = [](std::string_view domain, Index version) {
    return text_field(kOperatorSet, text_field(1, domain) + whole_field(2, version));
  };
  std::string file = whole_field(kIrVersion, 7) + text_field(kProducer, "shoal") +
                     text_field(kProducerVersion, version()) +
                     text_field(kDescription, description) + text_field(kModelGraph, bytes()) +
                     operator_set("", 13) + (encodes_labels_ ? operator_set(kMlDomain, 2) : "");
  for (const auto& [key, value] : metadata)
    file += text_field(kMetadata, text_field(1, key) + text_field(2, value));
  check_message_size(file.size());
  return file;
}

}  // namespace shoal::onnx
