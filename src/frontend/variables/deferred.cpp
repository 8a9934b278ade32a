#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// An object and a name. Calling it is a method call, and any other use is a `getattr` node.
class DeferredAttribute final : public Variable {
 public:
  DeferredAttribute(Trace& trace, Var object, std::string_view name)
      : Variable(trace,
                 object->kind() < HostKind::first_custom ? HostKind::method : HostKind::unknown),
        object_(object),
        name_(name) {}

  Var call(const CallArguments& arguments) override {
    return object_->call_method(name_, arguments);
  }
  Value meta() override { return value()->meta(); }
  Operand operand() override { return value()->operand(); }
  Var attribute(std::string_view name) override { return value()->attribute(name); }
  Var item(Var key) override { return value()->item(key); }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    return value()->call_method(name, arguments);
  }

  Recipe recipe() override {
    if (value_) return value_->recipe();
    return {.kind = Recipe::Kind::attribute, .parts = {recipe_of(object_)}, .names = {name_}};
  }

  /// A tensor's property is read at once, before a later operator can change the tensor's layout.
  Var value() {
    if (value_) return value_;
    TraceState& state = state_of(trace());
    const std::string_view op = property_operator(name_);
    Node node{.target = "builtins.getattr", .modes = state.context.modes()};
    Value meta;
    if (overrides_operators(*object_)) {
      throw Break(BreakReason::unsupported_use, object_->source(),
                  "its override must see the read of " + in_backticks(name_));
    }
    if (is_tensor(object_->kind()) && !op.empty()) {
      node.target = op;
      meta = state.context.call(op, {object_->meta()});
    } else if (object_->kind() < HostKind::first_custom) {
      throw Break(BreakReason::unsupported_use, object_->source(),
                  "the attribute " + in_backticks(name_) + " can only be called");
    }
    node.arguments = {object_->operand()};
    if (meta.is_none()) node.arguments.push_back(constant_operand(name_));
    const ValueId id = state.graph.add_node(std::move(node), meta, true);
    value_ = meta.is_tensor() ? make_tensor(trace(), meta.as_tensor(), id, object_->kind())
                              : make_handle(trace(), object_->kind(), id);
    return value_;
  }

 private:
  Var object_;
  std::string name_;
  Var value_;
};

/// What an operator gave that only the host understands, such as a stream.
class HandleVariable final : public Variable {
 public:
  HandleVariable(Trace& trace, HostKind kind, ValueId id) : Variable(trace, kind), id_(id) {}

  Operand operand() override { return Operand::of_value(id_); }
  Recipe recipe() override { return state_of(trace()).output(operand()); }
  Var attribute(std::string_view name) override { return make_deferred(trace(), self(), name); }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    return trace().host().trace_method(trace(), self(), name, arguments);
  }

 private:
  ValueId id_;
};

/// Asked of the host's built-in containers and tensors, whose classes stay as they are.
bool may_be_method(Var object, std::string_view name) {
  const HostKind kind = object->kind();
  if (kind < HostKind::tensor || kind > HostKind::dict) return true;
  const Source path = Source::named("type");
  const HostValue type = object->type();
  const HostValue member = type ? type->follow(path.attribute(name)) : nullptr;
  return !member || (is_callable(member->kind()) && !member->follow(path.attribute("__set__")));
}

}  // namespace

Var make_deferred(Trace& trace, Var object, std::string_view name) {
  const Var deferred = trace.make<DeferredAttribute>(object, name);
  const bool is_property = is_tensor(object->kind()) && !property_operator(name).empty();
  if (is_property) return static_cast<DeferredAttribute&>(*deferred).value();
  if (!may_be_method(object, name)) {
    throw Break(BreakReason::unsupported_use, object->source(),
                "the value of " + in_backticks(name) + " is not known here");
  }
  return deferred;
}

Var make_handle(Trace& trace, HostKind kind, ValueId id) {
  return trace.make<HandleVariable>(kind, id);
}

}  // namespace symshape::frontend
