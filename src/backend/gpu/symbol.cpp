#include "backend/gpu/symbol.h"

#include <cmath>
#include <utility>

#include <fmt/args.h>
#include <fmt/format.h>

namespace shoal {

struct Symbol::Node {
  std::string pattern;  ///< With no operands, a name or a literal.
  std::vector<Symbol> operands{};
  std::string_view type{};
};

Symbol::Symbol(float constant)
    : Symbol(named(std::isnan(constant)   ? "NAN"
                   : std::isinf(constant) ? (constant > 0 ? "INFINITY" : "(-INFINITY)")
                                          : fmt::format("({:.8e}f)", constant))) {}

Symbol Symbol::named(std::string name) {
  return Symbol(std::make_shared<const Node>(Node{std::move(name)}));
}

Symbol Symbol::make(std::string_view pattern, std::vector<Symbol> operands, std::string_view type) {
  return Symbol(
      std::make_shared<const Node>(Node{std::string(pattern), std::move(operands), type}));
}

std::string Statements::value_of(const Symbol& symbol) {
  const Symbol::Node& node = *symbol.node_;
  if (node.operands.empty()) return node.pattern;
  if (const auto known = names_.find(symbol.node_); known != names_.end()) return known->second;
  fmt::dynamic_format_arg_store<fmt::format_context> operands;
  for (const Symbol& operand : node.operands) operands.push_back(value_of(operand));
  std::string name = fmt::format("v{}", names_.size());
  text_ +=
      fmt::format("    const {} {} = {};\n", node.type, name, fmt::vformat(node.pattern, operands));
  names_.emplace(symbol.node_, name);
  return name;
}

}  // namespace shoal
