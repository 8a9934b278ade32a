#include <algorithm>
#include <deque>
#include <symshape/error.hpp>
#include <symshape/registry.hpp>
#include <unordered_map>
#include <utility>

#include "ops/listed/built_in.hpp"
#include "ops/operator_impl.hpp"

namespace symshape {

struct detail::RegistryImpl {
  static RegistryImpl& of(Registry& registry) { return *registry.impl_; }

  /// Adds the operator of `schema`, which for one of PyTorch's list may be just its name.
  OperatorImpl& add(std::string_view space, std::string_view schema, const TypedRule& rule = {}) {
    const std::string_view overload = schema_name(schema);
    if (built_in) {
      OperatorImpl& added = built_in->add(listed(space, schema));
      added.typed = rule;
      return added;
    }
    auto impl = std::make_unique<OperatorImpl>();
    OperatorImpl& added = *impl;
    added.name.reserve(space.size() + overload.size() + 9);
    added.name.append(space).append(".").append(overload);
    if (overload.find('.') == std::string_view::npos) added.name += ".default";
    added.own_schema = overload == schema ? listed(space, overload).schema() : std::string(schema);
    added.registry = owner;
    added.typed = rule;
    if (checks_schemas) added.signature();
    const bool inherited = parent != nullptr && parent->find(added.name) != nullptr;
    const Operator& op = operators.emplace_back(std::move(impl));
    if (inherited || !by_name.emplace(added.name, &op).second) {
      const std::string message = added.name + " is defined twice";
      operators.pop_back();
      throw Error(ErrorKind::misuse, message);
    }
    return added;
  }

  OperatorImpl& derive(const OperatorImpl& origin, Form form, std::string_view schema) {
    const std::string name = origin.listed ? origin.listed->name() : origin.name;
    OperatorImpl& derived = add(name.substr(0, name.find('.')), schema);
    derived.derive_from(origin, form);
    return derived;
  }

  static Listed listed(std::string_view space, std::string_view overload) {
    if (const std::optional<Listed> found = Listed::find(space, overload)) return *found;
    throw Error(ErrorKind::syntax, "expected `(` after `" + std::string(overload) +
                                       "`: only an operator of PyTorch's list needs no schema");
  }

  const Registry* owner = nullptr;
  const Registry* parent = nullptr;
  bool checks_schemas = true;
  std::deque<Traits> family_traits;
  /// It stands for the two members below in `Registry::aten()`.
  std::unique_ptr<BuiltInOperators> built_in;
  std::deque<Operator> operators;
  std::unordered_map<std::string_view, const Operator*> by_name;
};

namespace {

/// `add_.Tensor` for `add.Tensor` and the suffix `_`.
std::string with_suffix(std::string_view schema, std::string_view suffix) {
  std::string name(detail::schema_name(schema));
  return name.insert(std::min(name.find('.'), name.size()), suffix);
}

std::string with_overload(std::string_view schema, std::string_view overload) {
  const std::string_view name = detail::schema_name(schema);
  return std::string(name.substr(0, name.find('.'))).append(".").append(overload);
}

}  // namespace

Registry::Registry(const Registry* parent) : impl_(std::make_unique<detail::RegistryImpl>()) {
  impl_->owner = this;
  impl_->parent = parent;
}

Registry::~Registry() = default;

void detail::defer_schema_checks(Registry& registry) {
  RegistryImpl::of(registry).checks_schemas = false;
}

const Registry& Registry::aten() {
  // Never freed, so that a host's own static objects and threads may use it to the very end.
  static const Registry* const kBuiltIn = [] {
    auto registry = std::make_unique<Registry>();
    detail::defer_schema_checks(*registry);
    registry->impl_->built_in = std::make_unique<detail::BuiltInOperators>(*registry);
    return registry.release();
  }();
  return *kBuiltIn;
}

const Operator* Registry::find(std::string_view name) const {
  constexpr std::string_view kPrefix = "torch.ops.";
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  if (impl_->built_in) return impl_->built_in->find(name);
  if (impl_->by_name.empty()) return impl_->parent != nullptr ? impl_->parent->find(name) : nullptr;
  if (name.find('.') == name.rfind('.') && name.find('.') != std::string_view::npos) {
    return find(std::string(name) + ".default");
  }
  const auto found = impl_->by_name.find(name);
  if (found != impl_->by_name.end()) return found->second;
  return impl_->parent != nullptr ? impl_->parent->find(name) : nullptr;
}

const Operator& Registry::at(std::string_view name) const {
  if (const Operator* found = find(name)) return *found;
  throw Error(ErrorKind::unsupported, "there is no rule for " + std::string(name));
}

std::vector<const Operator*> Registry::operators() const {
  std::vector<const Operator*> all;
  if (impl_->parent != nullptr) all = impl_->parent->operators();
  if (impl_->built_in) all = impl_->built_in->all();
  for (const Operator& op : impl_->operators) all.push_back(&op);
  std::sort(all.begin(), all.end(),
            [](const Operator* a, const Operator* b) { return a->name() < b->name(); });
  return all;
}

std::vector<Registry::Missing> Registry::missing() const {
  std::vector<Missing> all;
  for (std::size_t number = 0; number < detail::Listed::count(); ++number) {
    const detail::Listed listed(number);
    if (find(listed.name()) == nullptr) all.push_back({listed.name(), listed.schema()});
  }
  return all;
}

Family::Family(Registry& registry, std::string_view space, const Traits& defaults)
    : registry_(detail::RegistryImpl::of(registry)),
      space_(space),
      defaults_(&registry_.family_traits.emplace_back(defaults)) {
  if (space.empty() || space.find('.') != std::string_view::npos) {
    throw Error(ErrorKind::misuse, "a namespace is one word, not `" + space_ + "`");
  }
}

Definition Family::define(std::string_view schema, const detail::TypedRule& rule) {
  detail::OperatorImpl& defined = registry_.add(space_, schema, rule);
  defined.traits = defaults_;
  return {registry_, defined};
}

Definition Family::def(std::string_view schema, detail::TypedFunction<OpContext> rule) {
  return define(schema, rule);
}

Definition Family::def(std::string_view schema,
                       detail::TypedFunction<FormulaContext> decomposition) {
  return define(schema, {}).decomposition(decomposition);
}

Definition Family::def(std::string_view schema, std::shared_ptr<const BoxedRule> rule) {
  if (!rule) throw Error(ErrorKind::misuse, "the rule of " + std::string(schema) + " is null");
  Definition definition = define(schema, {});
  definition.defined_.boxed = std::move(rule);
  return definition;
}

ParameterNames Definition::checked(ParameterNames names) const {
  if (!registry_.checks_schemas) return names;
  const std::vector<Parameter>& parameters = defined_.signature().parameters;
  for (const std::string_view name : names.listed()) {
    const auto has_name = [&](const Parameter& parameter) { return parameter.name == name; };
    if (std::any_of(parameters.begin(), parameters.end(), has_name)) continue;
    throw Error(ErrorKind::misuse, "there is no parameter `" + std::string(name) + "` in " +
                                       defined_.signature().schema);
  }
  return names;
}

Definition& Definition::add(OperatorPart part, const detail::TypedRule& function) {
  if (registry_.checks_schemas) defined_.require_fits(function, defined_.signature());
  defined_.parts.push_front({part, function});
  defined_.part_bits |= detail::OperatorImpl::bit(part);
  return *this;
}

// A built-in operator has the forms of PyTorch's list, so these only say how they cast.

Definition& Definition::in_place(std::string_view name) {
  defined_.in_place_casting = detail::Casting::any;
  const std::string& schema = defined_.own_schema;
  if (!defined_.listed) {
    const std::string chosen = name.empty() ? with_suffix(schema, "_") : std::string(name);
    registry_.derive(defined_, Form::in_place, detail::in_place_schema(schema, chosen));
  } else if (!name.empty()) {
    registry_.derive(defined_, Form::in_place, name);
  }
  return *this;
}

Definition& Definition::out(std::string_view overload, std::string_view parameters) {
  defined_.out_casting = detail::Casting::any;
  if (defined_.listed) return *this;
  const std::string& schema = defined_.own_schema;
  registry_.derive(defined_, Form::out,
                   detail::out_schema(schema, with_overload(schema, overload), parameters));
  return *this;
}

Definition& Definition::out_same_dtype(std::string_view overload, std::string_view parameters) {
  out(overload, parameters).defined_.out_casting = detail::Casting::same_dtype;
  return *this;
}

Definition& Definition::copy() {
  if (defined_.listed) return *this;
  const std::string& schema = defined_.own_schema;
  defined_.twin =
      registry_
          .derive(defined_, Form::copy, detail::copy_schema(schema, with_suffix(schema, "_copy")))
          .name;
  return *this;
}

}  // namespace symshape
