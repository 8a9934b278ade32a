#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

/// Writes conditions as SMT-LIB over the integers.
///
/// Powers, operations on bits and all that involves a double become constants of unknown value, and
/// so does a division by zero. So `unsat` carries over, and a model must be checked by evaluation.
class SmtScript {
 public:
  void require(Expr condition);

  /// The declarations and assertions.
  const std::string& text() const { return text_; }
  /// The integer symbols so far.
  const std::vector<Expr>& symbols() const { return symbols_; }
  /// The integers so far that are constants of unknown value.
  const std::vector<Expr>& opaque() const { return opaque_; }
  /// Whether some product so far was too large for the arena to multiply out.
  bool has_factored_product() const { return has_factored_product_; }
  /// A symbol's own name, made safe and unique.
  static std::string name(Expr symbol);

 private:
  const std::string& term(Expr node);
  std::string operation(Expr node);
  std::string applied(const char* function, Expr node);
  std::string extremum(Expr node);
  std::string defined(const std::string& name, Expr like, const std::string& body);
  std::string declared(const std::string& name, Expr node);

  std::string text_;
  std::unordered_map<Expr, std::string> terms_;
  std::vector<Expr> symbols_;
  std::vector<Expr> opaque_;
  bool has_factored_product_ = false;
};

}  // namespace symshape::detail
