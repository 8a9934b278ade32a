#include <algorithm>
#include <symshape/error.hpp>
#include <symshape/operator.hpp>
#include <utility>

#include "ops/operator_impl.hpp"

namespace symshape {
namespace {

using detail::Accepts;
using Kind = Value::Kind;

bool fits(Accepts accepts, const Value& value) {
  const Kind kind = value.kind();
  switch (accepts) {
    case Accepts::anything:
      return true;
    case Accepts::tensor:
      return kind == Kind::tensor || value.is_number();
    case Accepts::integer:
    case Accepts::boolean:
      return kind == Kind::integer || kind == Kind::boolean;
    case Accepts::real:
      return value.is_number() && kind != Kind::complex;
    case Accepts::number:
      return value.is_number();
    case Accepts::string:
      return kind == Kind::string;
    case Accepts::dtype:
      return kind == Kind::dtype;
    case Accepts::device:
      return kind == Kind::device;
    case Accepts::memory_format:
      return kind == Kind::memory_format;
    case Accepts::tensor_kind:
      return kind == Kind::tensor_kind;
  }
  return false;
}

/// Brings `value` into the form that rules read, and says whether it has the parameter's type.
bool conform(const Parameter& parameter, Accepts accepts, Value& value) {
  if (value.is_none()) return parameter.optional;
  if (!parameter.is_list) {
    if (accepts == Accepts::device && value.kind() == Kind::string) {
      if (const auto device = parse_device(value.as_string())) value = *device;
    }
    return fits(accepts, value) && (value.is_tensor() || !parameter.written);
  }
  if (!value.is_list()) {
    if (parameter.length == 0) return false;
    value = Values(parameter.length, value);
  }
  const auto items = value.as_list();
  return std::all_of(items.begin(), items.end(), [&](const Value& item) {
    return accepts == Accepts::tensor ? item.is_tensor() || item.is_none() : fits(accepts, item);
  });
}

[[noreturn]] void refuse_type(const Operator& op, const Parameter& parameter, const Value& value) {
  throw Error(ErrorKind::invalid_argument, op.name() + ": `" + parameter.name + "` must be " +
                                               parameter.type + (parameter.is_list ? "[]" : "") +
                                               ", not " + value.str());
}

std::string_view take_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

}  // namespace

bool ParameterNames::has(std::string_view name) const {
  for (std::string_view rest = names_; !rest.empty();) {
    if (take_word(rest) == name) return true;
  }
  return is_all();
}

std::vector<std::string_view> ParameterNames::listed() const {
  std::vector<std::string_view> names;
  for (std::string_view rest = is_all() ? "" : names_; !rest.empty();) {
    names.push_back(take_word(rest));
  }
  return names;
}

void detail::OperatorImpl::require_fits(const TypedRule& function,
                                        const Signature& signature) const {
  if (function.arity <= signature.parameters.size()) return;
  throw Error(ErrorKind::misuse, (&function == &typed ? "the rule of " : "a part of ") + name +
                                     " takes more parameters than its schema");
}

Value detail::OperatorImpl::run(OperatorPart part, OpContext& context) const {
  for (const DeclaredPart& declared : definition().parts) {
    if (declared.part != part) continue;
    return declared.function.call(declared.function.rule, context, context.arguments().data());
  }
  throw Error(ErrorKind::misuse, name + " does not declare the part that is asked for");
}

Traits& detail::OperatorImpl::own_traits() {
  if (!changed_traits) {
    changed_traits = std::make_unique<Traits>(*traits);
    traits = changed_traits.get();
  }
  return *changed_traits;
}

const detail::Signature& detail::OperatorImpl::parse() const {
  auto fresh = std::make_unique<Signature>(parse_schema(listed ? listed->schema() : own_schema));
  for (Parameter& parameter : fresh->parameters) {
    parameter.optional |= listed && Listed::may_be_undefined(parameter);
  }
  require_fits(typed, *fresh);
  for (const DeclaredPart& declared : parts) require_fits(declared.function, *fresh);
  const Signature* first = nullptr;
  return parsed.compare_exchange_strong(first, fresh.get()) ? *fresh.release() : *first;
}

Operator::Operator(std::unique_ptr<detail::OperatorImpl> impl) : impl_(std::move(impl)) {}
Operator::~Operator() = default;

const std::string& Operator::name() const { return impl_->name; }
const std::string& Operator::schema() const { return impl_->signature().schema; }
const std::vector<Parameter>& Operator::parameters() const { return impl_->signature().parameters; }
const std::vector<Parameter>& Operator::results() const { return impl_->signature().results; }

std::optional<std::size_t> Operator::parameter_index(std::string_view name) const {
  const auto& all = parameters();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].name == name) return i;
  }
  return std::nullopt;
}

const Traits& Operator::traits() const { return *impl_->definition().traits; }

bool Operator::has(OperatorPart part) const {
  if (impl_->origin == nullptr) return impl_->declares(part);
  // The other parts speak of results that a derived form does not return.
  const bool inherited = (part >= OperatorPart::cost && part != OperatorPart::vjp) ||
                         (part == OperatorPart::batch && impl_->form == Form::copy);
  return inherited && impl_->definition().declares(part);
}

Form Operator::form() const { return impl_->form; }
bool Operator::mutates() const { return impl_->signature().mutates; }
bool Operator::returns_view() const { return impl_->signature().returns_view; }

bool Operator::mutates_layout() const {
  return impl_->mutates_layout ||
         (impl_->form == Form::in_place && impl_->origin->signature().returns_view);
}

const Operator* Operator::functional_twin() const {
  if (impl_->form == Form::copy) return nullptr;
  const std::string& twin = impl_->origin != nullptr ? impl_->origin->name : impl_->twin;
  if (!twin.empty()) return impl_->registry->find(twin);
  if (!impl_->listed || !returns_view() || mutates()) return nullptr;
  const std::string_view full = impl_->name;
  const std::size_t dot = full.rfind('.');
  return impl_->registry->find(
      std::string(full.substr(0, dot)).append("_copy").append(full.substr(dot)));
}

Values Operator::bind(std::span<const Value> positional, std::span<const NamedValue> named) const {
  const detail::Signature& signature = impl_->signature();
  const auto& parameters = signature.parameters;
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::invalid_argument, name() + ": " + why);
  };
  if (positional.size() > parameters.size() ||
      (!positional.empty() && parameters[positional.size() - 1].keyword_only)) {
    refuse("too many positional arguments for " + schema());
  }
  for (const NamedValue& argument : named) {
    const auto index = parameter_index(argument.name);
    if (!index) refuse("there is no parameter `" + argument.name + "` in " + schema());
    if (*index < positional.size()) refuse("`" + argument.name + "` is given twice");
  }

  Values bound;
  bound.reserve(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const auto by_name = std::find_if(named.begin(), named.end(), [&](const NamedValue& argument) {
      return argument.name == parameter.name;
    });
    if (i >= positional.size() && by_name == named.end()) {
      if (!parameter.default_value) refuse("`" + parameter.name + "` is missing");
      bound.push_back(*parameter.default_value);
      continue;
    }
    bound.push_back(i < positional.size() ? positional[i] : by_name->value);
    if (!conform(parameter, signature.accepts[i], bound.back())) {
      refuse_type(*this, parameter, bound.back());
    }
  }
  return bound;
}

void detail::refuse_unbound(const Operator& op, Arguments arguments) {
  throw Error(ErrorKind::misuse, op.name() + " takes " + std::to_string(op.parameters().size()) +
                                     " bound arguments, not " + std::to_string(arguments.size()));
}

Values detail::bind_in_order(const Operator& op, std::span<const Value* const> given) {
  const Signature& signature = OperatorImpl::of(op).signature();
  if (given.size() != signature.parameters.size()) {
    throw Error(ErrorKind::misuse, "a typed call does not fit " + op.schema());
  }
  Values bound;
  bound.reserve(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Parameter& parameter = signature.parameters[i];
    if (given[i] != nullptr) {
      bound.push_back(*given[i]);
    } else if (parameter.default_value) {
      bound.push_back(*parameter.default_value);
      continue;
    } else {
      bound.push_back(parameter.is_list && !parameter.optional ? Value(Values()) : Value());
    }
    if (!conform(parameter, signature.accepts[i], bound.back())) {
      refuse_type(op, parameter, bound.back());
    }
  }
  return bound;
}

}  // namespace symshape
