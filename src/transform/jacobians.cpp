// A Jacobian is one derivative for each element, so it is vmap over a basis.

#include <symshape/aten.hpp>
#include <symshape/transforms.hpp>

#include "transform/calls.hpp"
#include "transform/grad/argnums.hpp"
#include "transform/refuse.hpp"

namespace symshape {
namespace {

const Tensor& real_tensor(const Value& value, std::string_view transform_name) {
  if (!value.is_tensor() || is_complex(value.as_tensor().dtype())) {
    transform::refuse("{} needs real tensors, not {}", {transform_name, value});
  }
  return value.as_tensor();
}

Tensor reshape(Context& context, const Tensor& tensor, Dims first, const Dims& rest) {
  first.append(rest);
  return aten::reshape(context, tensor, first);
}

/// For each element of `like`, a tensor that is 1 there and 0 elsewhere.
Tensor basis(Context& context, const Tensor& like) {
  const SymInt count = like.numel();
  const Tensor identity = aten::eye(context, count, like.dtype(), {}, like.device());
  return reshape(context, identity, {count}, like.sizes());
}

Values run_jacrev(Context& context, const Function& function, const Values& inputs,
                  const GradOptions& options) {
  const VjpResult forward = vjp(context, function, inputs, options);
  const std::size_t count = forward.outputs.size() - options.auxiliary;
  Values results;
  for (std::size_t n = 0; n < count; ++n) {
    const Tensor& output = real_tensor(forward.outputs[n], "jacrev");
    Values cotangents(count);
    cotangents[n] = basis(context, output);
    BatchDims in_dims(count);
    in_dims[n] = 0;
    const Values rows = vmap(forward.pullback, {.in_dims = in_dims})(context, cotangents);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const Tensor& input = real_tensor(inputs[options.argnums[k]], "jacrev");
      results.push_back(reshape(context, rows[k].as_tensor(), output.sizes(), input.sizes()));
    }
  }
  results.insert(results.end(), forward.outputs.begin() + count, forward.outputs.end());
  return results;
}

/// The columns for one input: each output's tangents, with the elements of the input last.
Values jacobian_columns(Context& context, const Function& function, const Values& inputs,
                        const GradOptions& options, const Values& bases, Values& auxiliary) {
  const Function push = [&](Context& inner, const Values& tangents) {
    JvpResult result = jvp(inner, function, inputs, tangents, options);
    // They do not depend on the tangents, so they are not batched.
    auxiliary.assign(result.outputs.begin() + result.tangents.size(), result.outputs.end());
    return result.tangents;
  };
  return vmap(push, {.out_dims = {-1}})(context, bases);
}

Values run_jacfwd(Context& context, const Function& function, const Values& inputs,
                  const GradOptions& options) {
  transform::check_argnums(options, inputs);
  // The function is to run once, so all inputs share one basis, of which each takes its part.
  Dims starts{0};
  for (const std::size_t n : options.argnums) {
    starts.push_back(starts.back() + real_tensor(inputs[n], "jacfwd").numel());
  }
  const SymInt total = starts.back();
  const auto part = [&](const Tensor& whole, std::size_t k) {
    if (options.argnums.size() == 1) return whole;
    return aten::narrow(context, whole, -1, starts[k], starts[k + 1] - starts[k]);
  };
  Values bases;
  for (std::size_t k = 0; k < options.argnums.size(); ++k) {
    const Tensor& input = inputs[options.argnums[k]].as_tensor();
    const Tensor identity = aten::eye(context, total, input.dtype(), {}, input.device());
    bases.push_back(reshape(context, part(identity, k), {total}, input.sizes()));
  }

  Values auxiliary;
  Values results;
  for (const Value& all : jacobian_columns(context, function, inputs, options, bases, auxiliary)) {
    const Tensor& columns = real_tensor(all, "jacfwd");
    const Dims output_sizes = columns.sizes().slice(0, columns.rank() - 1);
    for (std::size_t k = 0; k < options.argnums.size(); ++k) {
      results.push_back(reshape(context, part(columns, k), output_sizes,
                                inputs[options.argnums[k]].as_tensor().sizes()));
    }
  }
  results.insert(results.end(), auxiliary.begin(), auxiliary.end());
  return results;
}

}  // namespace

Function jacrev(Function function, GradOptions options) {
  return [function = std::move(function), options = std::move(options)](Context& context,
                                                                        const Values& inputs) {
    return run_jacrev(context, function, inputs, options);
  };
}

Function jacfwd(Function function, GradOptions options) {
  return [function = std::move(function), options = std::move(options)](Context& context,
                                                                        const Values& inputs) {
    return run_jacfwd(context, function, inputs, options);
  };
}

Function hessian(Function function, GradOptions options) {
  Function first = jacrev(std::move(function), options);
  return jacfwd(std::move(first), std::move(options));
}

}  // namespace symshape
