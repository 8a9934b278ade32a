#pragma once

#include <string>
#include <symshape/compile.hpp>
#include <vector>

#include "env/env.hpp"
#include "runtime/program.hpp"

namespace symshape::detail {

/// Where a call holds a number: one of the runtime's loads.
struct Place {
  runtime::Op load;
  std::uint32_t input = 0;
  std::uint32_t dim = 0;
};

/// What a call must meet, with each source found in the signature. The compiler and the emitters
/// all start from this.
struct CheckPlan {
  struct Read {
    Expr symbol;
    Place place;
  };
  struct Equality {
    Place place;
    Expr value;
    Source source;
  };
  struct Condition {
    Expr expr;
    std::string origin;
  };

  std::vector<Read> reads;
  std::vector<Equality> equalities;
  /// The declared bounds come first.
  std::vector<Condition> conditions;
  std::vector<Expr> outputs;
};

CheckPlan plan_guards(Env& env, const Signature& signature, const CompileOptions& options = {});
CheckPlan plan_asserts(Env& env, const Signature& signature, const CompileOptions& options);

}  // namespace symshape::detail
