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

}  // namespace

const detail::Signature& detail::OperatorImpl::parse() const {
  auto fresh = std::make_unique<const Signature>(parse_schema(schema));
  if (typed.arity > fresh->parameters.size()) {
    throw Error(ErrorKind::misuse,
                "the rule of " + name + " takes more parameters than its schema");
  }
  const Signature* first = nullptr;
  return parsed.compare_exchange_strong(first, fresh.get()) ? *fresh.release() : *first;
}

Operator::Operator(std::unique_ptr<detail::OperatorImpl> impl) : impl_(std::move(impl)) {}
Operator::~Operator() = default;

const std::string& Operator::name() const { return impl_->name; }
const std::string& Operator::schema() const { return impl_->schema; }
const std::vector<Parameter>& Operator::parameters() const { return impl_->signature().parameters; }
const std::vector<Parameter>& Operator::results() const { return impl_->signature().results; }

std::optional<std::size_t> Operator::parameter_index(std::string_view name) const {
  const auto& all = parameters();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].name == name) return i;
  }
  return std::nullopt;
}

const Traits& Operator::traits() const {
  return impl_->origin != nullptr ? impl_->origin->traits : impl_->traits;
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
  return twin.empty() ? nullptr : impl_->registry->find(twin);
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
      refuse("`" + parameter.name + "` must be " + parameter.type +
             (parameter.is_list ? "[]" : "") + ", not " + bound.back().str());
    }
  }
  return bound;
}

}  // namespace symshape
