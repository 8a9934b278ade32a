#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "solve/solver.hpp"
#include "support/expressions.hpp"

namespace symshape::test {

/// A solver that is told and asked in text. A name is an unbounded symbol without a hint.
class Knowledge {
 public:
  Knowledge(std::initializer_list<std::string_view> facts = {}) {
    for (const std::string_view fact : facts) consistent = assume(fact) && consistent;
  }

  void declare(std::string_view name, const detail::Declaration& declaration) {
    solver.declare(read.symbol(name), declaration);
  }
  bool assume(std::string_view fact) {
    const detail::Parsed parsed = read.parse(fact, detail::Type::boolean);
    return solver.assume(read.arena.logical_and(parsed.defined, parsed.value));
  }
  Truth decide(std::string_view condition, Effort effort = Effort::built_in) {
    return solver.decide(read(condition), effort);
  }
  detail::Judgement prove(std::string_view query, Effort effort = Effort::built_in) {
    const detail::Parsed parsed = read.parse(query, detail::Type::boolean);
    return solver.prove(parsed.value, parsed.defined, effort);
  }
  bool proves(std::string_view query, Effort effort = Effort::built_in) {
    return prove(query, effort).conclusion == detail::Conclusion::always;
  }
  std::string simplified(std::string_view text) {
    return detail::print(solver.simplify(read(text)));
  }

  Expressions read;
  detail::Solver solver{read.arena};
  bool consistent = true;
};

}  // namespace symshape::test
