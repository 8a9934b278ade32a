// Stands in for z3_check.cpp in a build without Z3.
#include "solve/z3_check.hpp"

namespace symshape::detail {

bool has_z3() { return false; }

Finding check_with_z3(const SmtScript&, Cancellation*, Reserve*) {
  return {Outcome::unknown, {}, Exhausted::built_in};
}

}  // namespace symshape::detail
