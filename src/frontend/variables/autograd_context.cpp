#include "frontend/variables/autograd_context.hpp"

namespace symshape::frontend {
namespace {

bool is_method(std::string_view name) {
  return name == "save_for_backward" || name == "mark_dirty" || name == "mark_non_differentiable" ||
         name == "save_for_forward" || name == "set_materialize_grads";
}

}  // namespace

ContextVariable::ContextVariable(Trace& trace, const std::vector<bool>& needs_input_grad)
    : ObjectVariable(trace, HostKind::autograd_context, nullptr) {
  Vars flags;
  for (const bool needed : needs_input_grad) flags.push_back(trace.constant(needed));
  remember("needs_input_grad", trace.tuple(std::move(flags)));
  remember("saved_tensors", trace.tuple({}));
}

Var ContextVariable::find_attribute(std::string_view name) {
  return is_method(name) ? make_deferred(trace(), self(), name)
                         : ObjectVariable::find_attribute(name);
}

Var ContextVariable::call_method(std::string_view name, const CallArguments& arguments) {
  if (const Var stored = is_method(name) ? Var() : plain_attribute(name))
    return stored->call(arguments);
  const Vars& given = arguments.positional;
  if (!arguments.named.empty()) refuse("named arguments to " + in_backticks(name));
  if (name == "save_for_backward") {
    remember("saved_tensors", trace().tuple(given));
  } else if (name == "mark_dirty") {
    dirty_ = given;
  } else if (name == "mark_non_differentiable") {
    non_differentiable_ = given;
  } else {
    refuse("the method " + in_backticks(name));
  }
  if (source()) write_later(name, given);
  return trace().constant(Value());
}

Var build_autograd_context(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<ContextVariable>(value, source);
}

}  // namespace symshape::frontend
