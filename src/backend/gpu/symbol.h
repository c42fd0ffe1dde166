#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace shoal {

/// The number type with which a formula writes itself as kernel source. It records how it was
/// computed.
class Symbol {
 public:
  Symbol(float constant = 0);
  /// A variable of the kernel.
  static Symbol named(std::string name);

  // clang-format off
  friend Symbol operator+(const Symbol& a, const Symbol& b) { return make("{} + {}", {a, b}); }
  friend Symbol operator-(const Symbol& a, const Symbol& b) { return make("{} - {}", {a, b}); }
  friend Symbol operator*(const Symbol& a, const Symbol& b) { return make("{} * {}", {a, b}); }
  friend Symbol operator/(const Symbol& a, const Symbol& b) { return make("QUOTIENT({}, {})", {a, b}); }
  friend Symbol operator-(const Symbol& a) { return make("-{}", {a}); }
  friend Symbol operator<(const Symbol& a, const Symbol& b) { return make("{} < {}", {a, b}, "bool"); }
  friend Symbol operator>(const Symbol& a, const Symbol& b) { return b < a; }
  friend Symbol equal(const Symbol& a, const Symbol& b) { return make("{} == {}", {a, b}, "bool"); }
  friend Symbol select(const Symbol& test, const Symbol& yes, const Symbol& no) { return make("{} ? {} : {}", {test, yes, no}); }
  friend Symbol fma(const Symbol& a, const Symbol& b, const Symbol& c) { return make("fma({}, {}, {})", {a, b, c}); }
  friend Symbol minus_product(const Symbol& a, const Symbol& b, const Symbol& c) { return fma(-b, c, a); }
  friend Symbol min(const Symbol& limit, const Symbol& x) { return select(limit < x, limit, x); }
  friend Symbol max(const Symbol& limit, const Symbol& x) { return select(limit > x, limit, x); }
  friend Symbol abs(const Symbol& x) { return make("fabs({})", {x}); }
  friend Symbol sqrt(const Symbol& x) { return make("ROOT({})", {x}); }
  friend Symbol confine(const Symbol& x, float low, float high) { return make("fmin({}, fmax({}, {}))", {high, low, x}); }
  friend Symbol exp(const Symbol& x) { return make("exp({})", {x}); }
  friend Symbol exp_negative(const Symbol& x) { return make("exp(fmax({}, -100.0f))", {x}); }
  friend Symbol exp_moderate(const Symbol& x) { return make("exp({})", {x}); }
  friend Symbol log_positive(const Symbol& x) { return make("log({})", {x}); }
  friend Symbol sin(const Symbol& x) { return make("sin({})", {x}); }
  friend Symbol cos(const Symbol& x) { return make("cos({})", {x}); }
  // clang-format on

 private:
  friend class Statements;
  struct Node;

  explicit Symbol(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  static Symbol make(std::string_view pattern, std::vector<Symbol> operands,
                     std::string_view type = "float");

  std::shared_ptr<const Node> node_;
};

/// Kernel source that computes symbols, each part of them once.
class Statements {
 public:
  /// Adds what `symbol` needs, and returns a name or literal for it.
  std::string value_of(const Symbol& symbol);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::unordered_map<std::shared_ptr<const Symbol::Node>, std::string> names_;
  std::string text_;
};

}  // namespace shoal
