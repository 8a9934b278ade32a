#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/export.hpp>

// Checks rules against a reference, such as the host's real kernels.

namespace symshape {

// Three facts about a call. Lists are searched through. A tensor without a storage counts only for
// the second.

/// Whether some output shares the storage of some input.
SYMSHAPE_API bool outputs_alias_inputs(const Value& outputs, Arguments inputs);
/// Whether some output is one of the inputs.
SYMSHAPE_API bool outputs_are_inputs(const Value& outputs, Arguments inputs);
/// Whether two outputs share a storage.
SYMSHAPE_API bool outputs_alias_each_other(const Value& outputs);

/// Runs a call the trusted way, and gives its results as meta tensors. A result that is an argument
/// must be that very tensor, and one that views an argument must share its storage. Calls through
/// `context` go to the interpreters below the check.
using Reference = std::function<Value(Context& context, const Operator& op, Arguments arguments)>;

struct CrossRefOptions {
  /// Not those of dimensions of size 1, nor of empty tensors.
  bool check_strides = true;
  /// The three facts above.
  bool check_aliasing = true;
  /// Whether a call that its rule refuses as `unsupported` goes unchecked. Otherwise that refusal
  /// is thrown.
  bool only_check_ops_with_rule = true;
  /// Chooses operators that go unchecked.
  std::function<bool(const Operator&)> ignore;
};

/// Runs each call on static copies of its arguments, at the hints, and on the reference, whose
/// result it returns. The first difference is an error of kind `mismatch`, and so is a call that
/// only the rule refuses. The check itself records no guard.
///
/// It passes over operators that depend on data or change a layout in place, `lift_fresh`,
/// `lift_fresh_copy` and `set_` from a storage, and calls with an unbacked number or with a tensor
/// that is not plain and strided.
class SYMSHAPE_API CrossRef final : public Interpreter {
 public:
  explicit CrossRef(Reference reference, CrossRefOptions options = {});

  std::string_view kind() const override { return "crossref"; }
  Value call(Context& context, const Operator& op, Arguments arguments) override;

  /// How many calls were found to agree, and how many went to the reference alone.
  std::int64_t checked() const { return checked_; }
  std::int64_t skipped() const { return skipped_; }

 private:
  Reference reference_;
  CrossRefOptions options_;
  std::int64_t checked_ = 0;
  std::int64_t skipped_ = 0;
};

/// Turns the rules of `Context::override_rule` on or off until it ends. Scopes nest.
class SYMSHAPE_API OverrideScope {
 public:
  [[nodiscard]] OverrideScope(Context& context, bool enabled);

 private:
  Context::ModeScope scope_;
};

}  // namespace symshape
