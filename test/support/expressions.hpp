#pragma once

#include <map>
#include <string>
#include <string_view>

#include "expr/parse.hpp"
#include "expr/print.hpp"

namespace symshape::test {

/// An arena that reads text, and makes a symbol of each new name. One that starts with `f` is real.
class Expressions {
 public:
  detail::Expr symbol(std::string_view name) {
    detail::Expr& known = symbols_[std::string(name)];
    if (!known)
      known = arena.symbol(name, name[0] == 'f' ? detail::Type::real : detail::Type::integer);
    return known;
  }

  detail::Parsed parse(std::string_view text, std::optional<detail::Type> wanted = std::nullopt) {
    const auto lookup = [&](std::string_view name) {
      return name.find_first_of(".([") == std::string_view::npos ? symbol(name) : nullptr;
    };
    const auto nothing = [](std::string_view) { return nullptr; };
    return detail::parse(arena, text, nothing, wanted, lookup);
  }

  detail::Expr operator()(std::string_view text) { return parse(text).value; }
  std::string printed(std::string_view text) { return detail::print(parse(text).value); }

  detail::Arena arena;

 private:
  std::map<std::string, detail::Expr> symbols_;
};

}  // namespace symshape::test
