#include <symshape/crossref.hpp>
#include <symshape/metadata_difference.hpp>
#include <utility>

#include "crossref/static_copies.hpp"

namespace symshape {
namespace {

bool can_be_checked(const Operator& op) {
  return !op.traits().data_dependent && !op.mutates_layout() && !op.traits().lifts;
}

std::string call_text(const Operator& op, Arguments arguments) {
  std::string text;
  for (const Value& argument : arguments) text += (text.empty() ? "" : ", ") + argument.str();
  return op.name() + "(" + text + ")";
}

/// One side's answer to a call.
struct Answer {
  Arguments arguments;
  const Value& result;
};

MetadataDifference yes_or_no(std::string what, bool by_rule, bool by_reference) {
  return {std::move(what), by_rule ? "yes" : "no", by_reference ? "yes" : "no"};
}

std::optional<MetadataDifference> aliasing_difference(const Answer& rule, const Answer& reference) {
  const MetadataDifference facts[] = {
      yes_or_no("whether an output aliases an input",
                outputs_alias_inputs(rule.result, rule.arguments),
                outputs_alias_inputs(reference.result, reference.arguments)),
      yes_or_no("whether an output is an input", outputs_are_inputs(rule.result, rule.arguments),
                outputs_are_inputs(reference.result, reference.arguments)),
      yes_or_no("whether two outputs alias", outputs_alias_each_other(rule.result),
                outputs_alias_each_other(reference.result))};
  for (const MetadataDifference& fact : facts) {
    if (fact.left != fact.right) return fact;
  }
  return std::nullopt;
}

std::optional<MetadataDifference> difference(ShapeEnv& env, const CrossRefOptions& options,
                                             const Answer& rule, const Answer& reference) {
  const Values ours = flatten(rule.result);
  const Values theirs = flatten(reference.result);
  if (ours.size() != theirs.size()) {
    return {{"the number of outputs", std::to_string(ours.size()), std::to_string(theirs.size())}};
  }
  if (options.check_aliasing) {
    if (auto found = aliasing_difference(rule, reference)) return found;
  }
  const MetadataChecks checks{
      .strides = options.check_strides, .structure = false, .at_hints = true};
  for (std::size_t at = 0; at < ours.size(); ++at) {
    const std::string output = "output " + std::to_string(at);
    if (ours[at].is_tensor() != theirs[at].is_tensor()) {
      return {{output, ours[at].str(), theirs[at].str()}};
    }
    if (!ours[at].is_tensor()) continue;
    if (auto found = first_difference(env, ours[at].as_tensor(), theirs[at].as_tensor(), checks)) {
      found->what += " of " + output;
      return found;
    }
  }
  return std::nullopt;
}

Modes with_overrides(Modes modes, bool enabled) {
  modes.overrides = enabled;
  return modes;
}

}  // namespace

CrossRef::CrossRef(Reference reference, CrossRefOptions options)
    : reference_(std::move(reference)), options_(std::move(options)) {
  if (!reference_) throw Error(ErrorKind::misuse, "a cross-reference check needs a reference");
}

Value CrossRef::call(Context& context, const Operator& op, Arguments arguments) {
  std::optional<Values> copies;
  if (can_be_checked(op) && !(options_.ignore && options_.ignore(op))) {
    copies = detail::static_copies(context.env(), arguments);
  }
  // Taken now, since the rule may resize an `out`.
  const std::string call = copies ? call_text(op, *copies) : "";
  std::optional<Value> by_rule;
  std::optional<Error> refusal;
  try {
    if (copies) by_rule = context.call_rule(op, *copies);
  } catch (const Error& error) {
    const bool lacks_rule = error.kind() == ErrorKind::unsupported;
    if (error.kind() == ErrorKind::invalid_argument) {
      refusal = error;
    } else if (!lacks_rule || !options_.only_check_ops_with_rule) {
      throw;
    }
  }

  Value result = reference_(context, op, arguments);
  if (refusal) {
    throw Error(ErrorKind::mismatch,
                call + " runs on the reference, but its rule refuses it: " + refusal->what());
  }
  if (!copies || !by_rule) {
    ++skipped_;
    return result;
  }
  if (const auto found =
          difference(context.env(), options_, {*copies, *by_rule}, {arguments, result})) {
    throw Error(ErrorKind::mismatch, call + ": " + found->what + " is " + found->left +
                                         " by its rule, but " + found->right + " by the reference");
  }
  ++checked_;
  return result;
}

OverrideScope::OverrideScope(Context& context, bool enabled)
    : scope_(context, with_overrides(context.modes(), enabled)) {}

}  // namespace symshape
