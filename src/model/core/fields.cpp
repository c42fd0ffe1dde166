#include "model/core/fields.h"

#include <algorithm>

namespace shoal {
namespace {

struct NamedOption {
  std::string name;
  std::vector<std::string> values;
};

void visit_fields(Fields& fields, NamedOption& option) {
  fields("name", option.name);
  fields("values", option.values);
}

}  // namespace

void Fields::visit(OptionValues& options) {
  std::vector<NamedOption> all;
  for (const auto& [name, values] : options) all.push_back({name, values});
  items(all);
  if (!reads()) return;
  for (NamedOption& option : all) options[option.name] = std::move(option.values);
}

void Fields::borrowed(std::string_view name, std::vector<float>& values) {
  if (reads()) return (*this)(name, values);
  Node* const outer = std::exchange(node_, &child(name));
  count(std::ssize(values));
  tensor_to_write(kDtype<float>).borrow<float>(values);
  node_ = outer;
}

Fields::Node& Fields::child(std::string_view name) {
  const auto found = std::ranges::find(node_->children, name, &Node::name);
  if (found != node_->children.end()) return *found;
  return node_->children.emplace_back(Node{
      std::string(name), fmt::format("{}{}{}", node_->path, node_ == &root_ ? "" : ".", name)});
}

Index Fields::count(Index size) {
  Node* const outer = std::exchange(node_, &child("count"));
  if (reads()) size = -1;
  one(size);
  if (size < 0 && has_tensor()) fail("its array {} has a count below 0", quote(node_->path));
  node_ = outer;
  return size;
}

bool Fields::has_tensor() {
  if (node_->tensor != nullptr) return true;
  const auto found = file_.tensors.find(node_->path);
  if (found != file_.tensors.end()) node_->tensor = &found->second;
  return node_->tensor != nullptr;
}

std::string_view Fields::take(std::string_view dtype, Index count) {
  if (!has_tensor()) fail("it lacks the array {}", quote(node_->path));
  // It checks the count, which may be any number until then.
  const std::string_view bytes = node_->tensor->take(node_->path, dtype, count);
  taken_ += count;
  return bytes;
}

void Fields::check_all_read() const {
  for (const auto& [name, tensor] : file_.tensors) {
    if (file_.bytes_left(name) == 0) continue;
    if (tensor.taken > 0) fail("its array {} is too long", quote(name));
    fail("it has the array {}, which this release does not know; use a newer shoal", quote(name));
  }
}

}  // namespace shoal
