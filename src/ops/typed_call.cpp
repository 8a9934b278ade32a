#include <symshape/registry.hpp>
#include <symshape/typed_call.hpp>

#include "ops/operator_impl.hpp"

namespace symshape::typed {

Value call(Context& context, const char* name, Given arguments) {
  const Operator& op = Registry::aten().at(name);
  InlineVector<const Value*> given;
  for (const Argument* argument : arguments) given.push_back(argument->given());
  return context.call(op, detail::bind_in_order(op, {given.data(), given.size()}));
}

Tensor call_for_tensor(Context& context, const char* name, Given arguments) {
  return call(context, name, arguments).as_tensor();
}

Tensors call_for_tensors(Context& context, const char* name, Given arguments) {
  const Value results = call(context, name, arguments);
  Tensors tensors;
  for (const Value& result : results.as_list()) tensors.push_back(result.as_tensor());
  return tensors;
}

}  // namespace symshape::typed
