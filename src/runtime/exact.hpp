#pragma once

#include <optional>
#include <vector>

#include "runtime/huge.hpp"
#include "runtime/program.hpp"

namespace symshape::runtime {

/// A program's registers for one call, as unbounded integers. The slow path, and the one that can
/// tell what failed.
class ExactRun {
 public:
  ExactRun(const Program& program, const Call& call);

  /// Nothing where Python would raise an error.
  const std::optional<Number>& value(Register index) const { return registers_[index]; }
  /// Everything but the predicates.
  bool accepts() const { return !first_failure(false); }
  std::optional<GuardFailure> explain() const { return first_failure(true); }

 private:
  std::optional<Number> step(const Instruction& instruction) const;
  std::optional<Integer> load(const Instruction& instruction) const;
  /// Without `in_words`, a failure is left blank.
  std::optional<GuardFailure> first_failure(bool in_words) const;
  std::optional<GuardFailure> field_failure(std::size_t pattern, bool in_words) const;
  GuardFailure header_failure(std::size_t pattern) const;
  GuardFailure mismatch(const Source& field, std::int64_t found, Register expected) const;
  std::string values_of(const Note& note) const;

  const Program& program_;
  const Call& call_;
  std::vector<std::optional<Number>> registers_;
};

}  // namespace symshape::runtime
