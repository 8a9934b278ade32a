#include <symshape/transforms.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_function {
  std::shared_ptr<symshape_env> env;
  Function function;
};

namespace {

Values list_in(const symshape_env& env, const symshape_value* handle) {
  const auto items = value_in(env, handle).as_list();
  return {items.begin(), items.end()};
}

BatchDims batch_dims(const int64_t* dims, size_t count) {
  BatchDims result;
  for (const int64_t dim : items_of(dims, count)) {
    result.push_back(dim == SYMSHAPE_NOT_MAPPED ? std::nullopt : std::optional(dim));
  }
  return result.empty() ? BatchDims{0} : result;
}

GradOptions grad_options(const size_t* argnums, size_t count, size_t auxiliary) {
  GradOptions options{.auxiliary = auxiliary};
  if (count > 0) options.argnums.assign(&need(argnums), argnums + count);
  return options;
}

template <class Transform>
symshape_status give_transformed(const symshape_function* function, symshape_function** out,
                                 Transform transform) {
  return give(out, [&] {
    return new symshape_function{need(function).env, transform(function->function)};
  });
}

}  // namespace

symshape_status symshape_function_new(symshape_env* env, symshape_callback body, void* data,
                                      symshape_function** function) {
  return give(function, [&] {
    need(body);
    return new symshape_function{need(env).shared_from_this(), [=](Context&, const Values& inputs) {
                                   const Value output = call_back(*env, body, data, inputs);
                                   return output.is_list() ? Values(output.as_list().begin(),
                                                                    output.as_list().end())
                                                           : Values{output};
                                 }};
  });
}

symshape_status symshape_function_call(const symshape_function* function,
                                       const symshape_value* inputs, symshape_value** outputs) {
  return give_value(env_of(function), outputs, [&] {
    // A copy, in case the callback frees the handle.
    const symshape_function own = *function;
    return own.function(own.env->context, list_in(*own.env, inputs));
  });
}

void symshape_function_free(symshape_function* function) { delete function; }

symshape_status symshape_vmap(const symshape_function* function, const int64_t* in_dims,
                              size_t in_count, const int64_t* out_dims, size_t out_count,
                              const char* randomness, symshape_function** transformed) {
  return give_transformed(function, transformed, [&](const Function& body) {
    return vmap(body, {batch_dims(in_dims, in_count), batch_dims(out_dims, out_count),
                       parse_name(parse_randomness, randomness != nullptr ? randomness : "error",
                                  "randomness")});
  });
}

symshape_status symshape_functionalize(const symshape_function* function, const char* remove,
                                       symshape_function** transformed) {
  return give_transformed(function, transformed, [&](const Function& body) {
    return functionalize(
        body, parse_name(parse_removal, remove != nullptr ? remove : "mutations", "removal"));
  });
}

symshape_status symshape_differentiate(const symshape_function* function, const char* kind,
                                       const size_t* argnums, size_t count, size_t auxiliary,
                                       symshape_function** transformed) {
  return give_transformed(function, transformed, [&](const Function& body) {
    const GradOptions options = grad_options(argnums, count, auxiliary);
    const std::string_view name = text_of(kind);
    if (name == "grad") return grad(body, options);
    if (name == "jacrev") return jacrev(body, options);
    if (name == "jacfwd") return jacfwd(body, options);
    if (name == "hessian") return hessian(body, options);
    throw Error(ErrorKind::invalid_argument,
                std::string(name) + " is none of grad, jacrev, jacfwd and hessian");
  });
}

symshape_status symshape_vjp(const symshape_function* function, const symshape_value* inputs,
                             const size_t* argnums, size_t count, size_t auxiliary,
                             symshape_value** outputs, symshape_function** pullback) {
  return give_value(env_of(function), outputs, [&] {
    need(pullback);
    const symshape_function own = *function;
    VjpResult result = vjp(own.env->context, own.function, list_in(*own.env, inputs),
                           grad_options(argnums, count, auxiliary));
    *pullback = new symshape_function{own.env, std::move(result.pullback)};
    return std::move(result.outputs);
  });
}

symshape_status symshape_jvp(const symshape_function* function, const symshape_value* inputs,
                             const symshape_value* tangents, const size_t* argnums, size_t count,
                             size_t auxiliary, symshape_value** outputs,
                             symshape_value** output_tangents) {
  return give_value(env_of(function), outputs, [&] {
    need(output_tangents);
    const symshape_function own = *function;
    JvpResult result = jvp(own.env->context, own.function, list_in(*own.env, inputs),
                           list_in(*own.env, tangents), grad_options(argnums, count, auxiliary));
    *output_tangents = new_value(*own.env, std::move(result.tangents));
    return std::move(result.outputs);
  });
}
