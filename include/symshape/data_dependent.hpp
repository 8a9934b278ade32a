#pragma once

#include <memory>
#include <optional>
#include <string>
#include <symshape/error.hpp>
#include <symshape/inspect.hpp>
#include <vector>

namespace symshape {

/// A branch that symbols without hints leave open. It holds only text and numbers, so it outlives
/// the environment and any transaction.
class SYMSHAPE_API DataDependentError : public Error {
 public:
  struct Symbol {
    std::string name;
    std::string source;
    std::string origin;
    std::vector<std::string> facts;  ///< What is known of it, as in `0 <= kept <= rows`.
    bool is_input = false;           ///< Whether it lacks only a hint, and does not depend on data.
  };

  struct Details {
    std::string expression;  ///< The condition, or the number whose value was asked for.
    bool is_number = false;
    std::string asked_by;
    std::vector<Symbol> symbols;  ///< Those without hints.
    /// A case for each answer, where one was found. For a number they give it two values.
    std::optional<Assignment> true_at;
    std::optional<Assignment> false_at;
    /// Conditions, each verified to settle the question when it is given to `check`.
    std::vector<std::string> checks;
  };

  explicit DataDependentError(Details details);
  const Details& details() const { return *details_; }

 private:
  std::shared_ptr<const Details> details_;  // Shared, so that copying the error cannot throw.
};

}  // namespace symshape
