#include <symshape/registry.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

namespace {

class CallbackRule : public BoxedRule {
 public:
  CallbackRule(symshape_env& env, symshape_callback callback, void* data)
      : env_(env), callback_(callback), data_(data) {}

  Value operator()(OpContext&, Arguments arguments) const override {
    return call_back(env_, callback_, data_, Values(arguments.begin(), arguments.end()));
  }

 private:
  symshape_env& env_;  // It owns this rule.
  symshape_callback callback_;
  void* data_;
};

SymInt count_in(symshape_env& env, const symshape_value* handle) {
  const SymInt count = value_in(env, handle).as_int();
  if (!env.shapes->try_check(count >= 0)) {
    throw Error(ErrorKind::invalid_argument, count.str() + " is negative");
  }
  return count;
}

Dims counts_in(symshape_env& env, symshape_value* const* handles, size_t rank) {
  Dims counts;
  for (const symshape_value* handle : items_of(handles, rank))
    counts.push_back(count_in(env, handle));
  return counts;
}

const Tensor& tensor_of(const symshape_value* handle) { return need(handle).value.as_tensor(); }

const Tensor& promised(const symshape_value* handle) {
  require_promised(tensor_of(handle).layout(), "a stride or the offset");
  return tensor_of(handle);
}

}  // namespace

symshape_status symshape_tensor(symshape_env* env, size_t rank, symshape_value* const* sizes,
                                symshape_value* const* strides, const symshape_value* offset,
                                const char* dtype, const char* device, symshape_value** tensor) {
  return give_value(env, tensor, [&] {
    ShapeEnv::Transaction transaction(*env->shapes);
    Layout layout = dense_layout(counts_in(*env, sizes, rank));
    if (strides != nullptr) layout.strides = counts_in(*env, strides, rank);
    if (offset != nullptr) layout.offset = count_in(*env, offset);
    Tensor made(std::move(layout), parse_name(parse_dtype, dtype, "dtype"),
                device != nullptr ? parse_name(parse_device, device, "device") : Device{});
    transaction.commit();
    return made;
  });
}

symshape_status symshape_tensor_rank(const symshape_value* tensor, size_t* rank) {
  return give(rank, [&] { return tensor_of(tensor).sizes().size(); });
}

symshape_status symshape_tensor_size(const symshape_value* tensor, int64_t dim,
                                     symshape_value** size) {
  return give_value(env_of(tensor), size, [&] { return tensor_of(tensor).size(dim); });
}

symshape_status symshape_tensor_stride(const symshape_value* tensor, int64_t dim,
                                       symshape_value** stride) {
  return give_value(env_of(tensor), stride, [&] { return promised(tensor).stride(dim); });
}

symshape_status symshape_tensor_offset(const symshape_value* tensor, symshape_value** offset) {
  return give_value(env_of(tensor), offset, [&] { return promised(tensor).storage_offset(); });
}

symshape_status symshape_tensor_strides_promised(const symshape_value* tensor, bool* answer) {
  return give(answer, [&] { return tensor_of(tensor).layout().promised; });
}

symshape_status symshape_tensor_may_fail(const symshape_value* tensor, bool* answer) {
  return give(answer, [&] { return may_fail(tensor_of(tensor)); });
}

symshape_status symshape_env_set_cpu_backend(symshape_env* env, const char* backend) {
  return guarded([&] {
    need(env).context.set_cpu_backend(parse_name(parse_cpu_backend, backend, "CPU back end"));
  });
}

symshape_status symshape_tensor_dtype(const symshape_value* tensor, symshape_value** dtype) {
  return give_value(env_of(tensor), dtype, [&] { return tensor_of(tensor).dtype(); });
}

symshape_status symshape_tensor_device(const symshape_value* tensor, symshape_value** device) {
  return give_value(env_of(tensor), device, [&] { return tensor_of(tensor).device(); });
}

symshape_status symshape_tensor_requires_grad(const symshape_value* tensor, bool* answer) {
  return give(answer, [&] { return tensor_of(tensor).requires_grad(); });
}

symshape_status symshape_tensor_set_requires_grad(symshape_value* tensor, bool requires_grad) {
  return guarded([&] {
    if (requires_grad && !is_inexact(tensor_of(tensor).dtype())) {
      throw Error(ErrorKind::invalid_argument, tensor->value.str() + " cannot require grad");
    }
    tensor_of(tensor).set(TensorFlag::requires_grad, requires_grad);
  });
}

symshape_status symshape_tensors_share_storage(const symshape_value* a, const symshape_value* b,
                                               bool* answer) {
  return give(answer,
              [&] { return tensor_of(a).shares_storage(value_in(*a->env, b).as_tensor()); });
}

symshape_status symshape_call(symshape_env* env, const char* name, symshape_value* const* arguments,
                              const char* const* names, size_t count, symshape_value** result) {
  return give_value(env, result, [&] {
    Values positional;
    std::vector<NamedValue> named;
    for (size_t i = 0; i < count; ++i) {
      const Value& argument = value_in(*env, items_of(arguments, count)[i]);
      if (names != nullptr && names[i] != nullptr) {
        named.push_back({names[i], argument});
      } else if (named.empty()) {
        positional.push_back(argument);
      } else {
        throw Error(ErrorKind::invalid_argument, "a positional argument follows a keyword");
      }
    }
    return env->context.call(text_of(name), positional, named);
  });
}

symshape_status symshape_define(symshape_env* env, const char* space, const char* schema,
                                symshape_callback rule, void* data) {
  return guarded([&] {
    Family(need(env).context.registry(), text_of(space))
        .def(text_of(schema), std::make_shared<CallbackRule>(*env, &need(rule), data));
  });
}
