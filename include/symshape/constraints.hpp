#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <symshape/inspect.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

namespace symshape {

/// What a user declares of the inputs: the compiled code must be valid for all that meet it.
/// Each `size` is a hinted symbol.
struct Constraints {
  /// Takes the place of the symbol's declared bounds. A missing end keeps the declared one.
  struct Range {
    SymInt size;
    Bounds bounds;
  };
  /// `value` is another size, or an expression over others such as `2*k + 1`.
  struct Equal {
    SymInt size;
    SymInt value;
  };
  /// `size` is `scale*k + offset` for some `k` within `root` that is no input.
  struct Derived {
    SymInt size;
    std::int64_t scale = 1;
    std::int64_t offset = 0;
    Bounds root;
  };

  std::vector<Range> ranges;
  std::vector<Equal> equal;
  std::vector<Derived> derived;
};

/// A guard, or a symbol's declared bound, that does not hold for all the declared inputs.
struct Violation {
  std::string guard;
  std::string origin;
  /// A declared input that fails it. Without one, the guard could be neither proved nor refuted.
  std::optional<Assignment> input;
};

struct ConstraintReport {
  /// Empty just when the guards hold for all the declared inputs.
  std::vector<Violation> violations;
  /// Sizes that were declared to vary, and that the guards pin to one value.
  Assignment pinned;
  /// Conditions to declare as well, verified to leave no violation and to leave some input. Empty
  /// if the guards accept none of the declared inputs.
  std::vector<std::string> fix;
  /// All of the above, for a person.
  std::string text;
};

/// Whether the guards of `env` hold for all the declared inputs. Records nothing. What
/// `ShapeEnv::bind` states counts as declared. That two duck sizes are equal does not: it is a
/// violation unless `equal` has their symbol on both sides.
SYMSHAPE_API ConstraintReport check_constraints(ShapeEnv& env, const Constraints& constraints,
                                                Naming naming = Naming::by_name);
/// The same for another list of guards over the symbols of `env`, and for no duck sizes.
SYMSHAPE_API ConstraintReport check_constraints(ShapeEnv& env, const Constraints& constraints,
                                                const std::vector<Guard>& guards,
                                                Naming naming = Naming::by_name);
/// Throws `constraint_violation` with the report's text if there is a violation.
SYMSHAPE_API void enforce(ShapeEnv& env, const Constraints& constraints);

}  // namespace symshape
