#include "cli/op_transforms.hpp"

namespace symshape::cli {
namespace {

constexpr std::size_t kMaxTransforms = 64;

std::optional<std::int64_t> read_dim(io::Json dim) {
  return dim ? std::optional(dim.as_int()) : std::nullopt;
}

BatchDims read_dims(io::Json dims) {
  if (dims.is_missing()) return {0};
  if (!dims.is_array()) return {read_dim(dims)};
  BatchDims read;
  for (const io::Json dim : dims.items()) read.push_back(read_dim(dim));
  return read;
}

template <class Setting>
Setting read_setting(io::Json text, std::optional<Setting> (*parse)(std::string_view),
                     std::string_view choices) {
  if (!text) return Setting();
  const std::optional<Setting> setting = parse(text.as_string());
  if (!setting) text.fail("must be " + std::string(choices));
  return *setting;
}

GradOptions read_argnums(io::Json transform) {
  const io::Json argnums = transform.find("argnums");
  if (!argnums) return {};
  GradOptions options{.argnums = {}};
  for (const io::Json index : argnums.items()) {
    if (index.as_int() < 0) index.fail("is negative");
    options.argnums.push_back(static_cast<std::size_t>(index.as_int()));
  }
  return options;
}

Function read_vmap(Function function, io::Json transform) {
  const io::Json in_dims = transform.find("in_dims");
  const VmapOptions options{
      read_dims(in_dims), read_dims(transform.find("out_dims")),
      read_setting(transform.find("randomness"), parse_randomness, "error, different or same")};
  return [mapped = vmap(std::move(function), options), in_dims](Context& context,
                                                                const Values& inputs) {
    // The library would take a list of one for all inputs.
    if (in_dims.is_array() && in_dims.items().size() != inputs.size()) {
      in_dims.fail("needs one entry for each of " + std::to_string(inputs.size()) + " inputs");
    }
    return mapped(context, inputs);
  };
}

Value ones_like(Context& context, const Value& primals) {
  return map_tensors(primals, [&](const Tensor& primal) {
    return context.call("aten.ones_like.default", {primal},
                        {{"memory_format", MemoryFormat::contiguous}});
  });
}

Function sum_of_first_output(Function function) {
  return [function = std::move(function)](Context& context, const Values& inputs) {
    const Values outputs = function(context, inputs);
    if (outputs.empty() || !outputs[0].is_tensor()) {
      throw Error(ErrorKind::invalid_argument, "grad needs a first output that is a tensor");
    }
    const Value sum = context.call("aten.sum.default", {outputs[0]});
    return Values{is_complex(sum.as_tensor().dtype()) ? context.call("aten.real.default", {sum})
                                                      : sum};
  };
}

/// Gives two lists: the outputs that have derivatives, and, to be auxiliary, all of them.
Function sorting_outputs(Function function) {
  return [function = std::move(function)](Context& context, const Values& inputs) {
    const Values outputs = function(context, inputs);
    Values inexact;
    for (const Value& output : outputs) {
      if (output.is_tensor() && is_inexact(output.as_tensor().dtype())) inexact.push_back(output);
    }
    return Values{inexact, outputs};
  };
}

/// The inputs of a function, and after them the derivatives that a record gives it.
struct Seeded {
  Values inputs;
  Values seeds;
};

Seeded split_seeds(const Values& all, io::Json count) {
  if (!count) return {all, {}};
  if (count.as_int() < 0 || count.as_int() > std::ssize(all)) {
    count.fail("must be from 0 to the " + std::to_string(all.size()) + " inputs");
  }
  const auto first = all.end() - count.as_int();
  return {{all.begin(), first}, {first, all.end()}};
}

Function read_vjp(Function function, io::Json transform) {
  return [sorted = sorting_outputs(std::move(function)), options = read_argnums(transform),
          given = transform.find("seeds")](Context& context, const Values& all) {
    const auto [inputs, seeds] = split_seeds(all, given);
    const VjpResult result = vjp(context, sorted, inputs, {options.argnums, 1});
    const Value cotangents = given ? Value(seeds) : ones_like(context, result.outputs[0]);
    return flatten(list({result.outputs[1], result.pullback(context, {cotangents})}));
  };
}

Function read_jvp(Function function, io::Json transform) {
  return [sorted = sorting_outputs(std::move(function)), options = read_argnums(transform),
          given = transform.find("seeds")](Context& context, const Values& all) {
    auto [inputs, tangents] = split_seeds(all, given);
    for (const std::size_t n : options.argnums) {
      if (!given) tangents.push_back(n < inputs.size() ? ones_like(context, inputs[n]) : Value());
    }
    const JvpResult result = jvp(context, sorted, inputs, tangents, {options.argnums, 1});
    return flatten(list({result.outputs[1], result.tangents}));
  };
}

Function apply_transform(Function function, io::Json transform) {
  const std::string_view kind = transform.at("kind").as_string();
  if (kind == "vmap") return read_vmap(std::move(function), transform);
  if (kind == "grad")
    return grad(sum_of_first_output(std::move(function)), read_argnums(transform));
  if (kind == "vjp") return read_vjp(std::move(function), transform);
  if (kind == "jvp") return read_jvp(std::move(function), transform);
  if (kind == "jacrev") return jacrev(std::move(function), read_argnums(transform));
  if (kind == "jacfwd") return jacfwd(std::move(function), read_argnums(transform));
  if (kind == "hessian") return hessian(std::move(function), read_argnums(transform));
  if (kind == "functionalize") {
    return functionalize(std::move(function), read_setting(transform.find("remove"), parse_removal,
                                                           "mutations or mutations_and_views"));
  }
  throw Error(ErrorKind::unsupported, "there is no transform `" + std::string(kind) + "`");
}

}  // namespace

Function apply_transforms(Function function, io::Json transforms) {
  if (transforms.items().size() > kMaxTransforms) {
    throw Error(ErrorKind::limit,
                "a record has at most " + std::to_string(kMaxTransforms) + " transforms");
  }
  std::vector<io::Json> outermost_first;
  for (const io::Json transform : transforms.items()) outermost_first.push_back(transform);
  for (std::size_t n = outermost_first.size(); n-- > 0;) {
    function = apply_transform(std::move(function), outermost_first[n]);
  }
  return function;
}

Values run_transformed(Context& context, const CallRecord& call, io::Json transforms) {
  const Function plain = [&](Context& inner, const Values& inputs) {
    return call.run(inner, inputs);
  };
  return apply_transforms(plain, transforms)(context,
                                             Values(call.inputs.begin(), call.inputs.end()));
}

}  // namespace symshape::cli
