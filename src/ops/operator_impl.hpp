#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <string>
#include <symshape/registry.hpp>

#include "ops/listed/list.hpp"
#include "ops/schema.hpp"

namespace symshape::detail {

struct DeclaredPart {
  OperatorPart part;
  TypedRule function;
};

/// What is known of the dtype that a form of an operator may write to.
enum class Casting : std::uint8_t { undeclared, any, same_dtype };

struct OperatorImpl {
  OperatorImpl() = default;
  OperatorImpl(const OperatorImpl&) = delete;
  OperatorImpl& operator=(const OperatorImpl&) = delete;
  ~OperatorImpl() { delete parsed.load(); }

  static const OperatorImpl& of(const Operator& op) { return *op.impl_; }

  /// Parsed on first use: a process calls few of the built-in operators.
  const Signature& signature() const {
    const Signature* known = parsed.load(std::memory_order_acquire);
    return known != nullptr ? *known : parse();
  }
  const Signature& parse() const;

  /// The operator whose rule, traits and parts this one uses.
  const OperatorImpl& definition() const {
    return origin != nullptr ? origin->definition() : *this;
  }
  void derive_from(const OperatorImpl& original, Form derived) {
    origin = &original;
    form = derived;
  }
  static constexpr unsigned bit(OperatorPart part) { return 1U << static_cast<unsigned>(part); }
  bool declares(OperatorPart part) const { return (part_bits & bit(part)) != 0; }
  /// Runs a part of the definition. `context` must be of the class that the part takes.
  Value run(OperatorPart part, OpContext& context) const;
  void require_fits(const TypedRule& function, const Signature& signature) const;
  Traits& own_traits();

  std::string name;
  /// Empty for a built-in operator, whose schema is `listed`.
  std::string own_schema;
  std::optional<Listed> listed;
  const Registry* registry = nullptr;
  /// Those of its family, until it changes one.
  const Traits* traits = nullptr;
  std::unique_ptr<Traits> changed_traits;
  /// With neither of these two, the decomposition stands for the rule.
  TypedRule typed;
  std::shared_ptr<const BoxedRule> boxed;
  std::forward_list<DeclaredPart> parts;
  /// What a derived form is a form of.
  const OperatorImpl* origin = nullptr;
  std::string twin;
  std::uint16_t part_bits = 0;
  Form form = Form::plain;
  /// Of its in-place and `out` forms.
  Casting in_place_casting = Casting::undeclared;
  Casting out_casting = Casting::undeclared;
  bool mutates_layout = false;
  mutable std::atomic<const Signature*> parsed = nullptr;
};

[[noreturn]] void refuse_unbound(const Operator& op, Arguments arguments);

inline void require_bound(const Operator& op, Arguments arguments) {
  const Signature& signature = OperatorImpl::of(op).signature();
  if (arguments.size() != signature.parameters.size()) refuse_unbound(op, arguments);
}

/// Leaves each schema unparsed until its first use, for operators that a test parses.
void defer_schema_checks(Registry& registry);

/// The bound arguments of `op`. `given` has an item for each parameter, null for one left out.
Values bind_in_order(const Operator& op, std::span<const Value* const> given);

}  // namespace symshape::detail
