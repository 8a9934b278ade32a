#include <algorithm>

#include "cli/batch.hpp"
#include "cli/op_transforms.hpp"
#include "cli/output.hpp"
#include "cli/rules.hpp"
#include "cli/symbols.hpp"
#include "cli/targets.hpp"
#include "tensor/tensor_json.hpp"

namespace symshape::cli {
namespace {

/// How a result is related to the call's inputs: `is`, `aliases` or `may_alias`, and which one.
struct Kinship {
  std::string_view word;
  std::size_t input;
};

std::optional<Kinship> kinship(const Tensor& result, const Tensors& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (result == inputs[i]) return Kinship{"is", i};
    if (!result.may_share_storage(inputs[i])) continue;
    return Kinship{result.storage() == inputs[i].storage() ? "aliases" : "may_alias", i};
  }
  return std::nullopt;
}

/// Where PyTorch's operators return a dtype, it is its number there.
std::int64_t torch_number(DType dtype) {
  using enum DType;
  constexpr std::pair<DType, std::int64_t> kNumbers[] = {{uint8, 0},
                                                         {int8, 1},
                                                         {int16, 2},
                                                         {int32, 3},
                                                         {int64, 4},
                                                         {float16, 5},
                                                         {float32, 6},
                                                         {float64, 7},
                                                         {complex32, 8},
                                                         {complex64, 9},
                                                         {complex128, 10},
                                                         {boolean, 11},
                                                         {bfloat16, 15},
                                                         {float8_e5m2, 23},
                                                         {float8_e4m3fn, 24},
                                                         {float8_e5m2fnuz, 25},
                                                         {float8_e4m3fnuz, 26},
                                                         {uint16, 27},
                                                         {uint32, 28},
                                                         {uint64, 29},
                                                         {uint2, 31},
                                                         {uint4, 33},
                                                         {int2, 38},
                                                         {int4, 40},
                                                         {float8_e8m0fnu, 44}};
  for (const auto& [listed, number] : kNumbers) {
    if (listed == dtype) return number;
  }
  throw Error(ErrorKind::unsupported, "PyTorch has no dtype " + std::string(name(dtype)));
}

void write_number(io::JsonWriter& out, const Value& number) {
  if (number.kind() == Value::Kind::dtype) {
    out.field("type", "int").field("value", torch_number(number.as_dtype()));
    out.field("dtype", name(number.as_dtype()));
  } else if (number.kind() == Value::Kind::integer) {
    detail::TensorWriter(out.field("type", "int").key("value")).integer(number.as_int());
  } else if (number.kind() == Value::Kind::boolean && number.as_bool().is_concrete()) {
    out.field("type", "bool").field("value", number.as_bool().is(true));
  } else if (number.kind() == Value::Kind::boolean) {
    out.field("type", "bool").field("value", number.str());
  } else if (number.kind() == Value::Kind::floating && number.as_float().is_concrete()) {
    out.field("type", "float").field("value", number.as_float().concrete());
  } else {
    out.field("type", number.kind() == Value::Kind::floating ? "float" : "complex");
    out.field("value", number.str());
  }
}

void write_output(io::JsonWriter& out, const Value& output, const Tensors& inputs) {
  if (output.is_none()) {
    out.null();
    return;
  }
  out.begin_object();
  if (output.is_tensor()) {
    const Tensor& tensor = output.as_tensor();
    detail::TensorWriter(out).members(tensor);
    if (const auto kin = kinship(tensor, inputs)) out.field(kin->word, kin->input);
  } else {
    write_number(out, output);
  }
  out.end_object();
}

void write_json(io::JsonWriter& out, ShapeEnv& env, const Values& outputs, const Tensors& inputs,
                std::size_t declared) {
  const std::vector<Guard> guards = env.guards();
  write_conditions(out, "guards", guards);
  if (std::any_of(guards.begin(), guards.end(), [](const Guard& g) { return g.layout_only; })) {
    write_conditions(out, "size_guards", env.size_guards());
  }
  if (const auto asserts = env.asserts(); !asserts.empty())
    write_conditions(out, "asserts", asserts);
  if (env.symbols().size() > declared) {
    write_symbols(out, env, {.skipped = declared, .symbolic_bounds = true});
  }
  out.key("outputs").begin_array();
  for (const Value& output : outputs) write_output(out, output, inputs);
  out.end_array();
}

void write_text(std::string& out, ShapeEnv& env, const Values& outputs, const Tensors& inputs) {
  for (const Value& output : outputs) {
    out += "output  " + output.str();
    if (output.is_tensor()) {
      const Tensor& tensor = output.as_tensor();
      if (tensor.device().type != DeviceType::cpu) out += " on " + name(tensor.device());
      out += ", strides " + str(tensor.strides());
      if (!tensor.storage_offset().is(0)) out += ", offset " + tensor.storage_offset().str();
      out += caveats(tensor);
      if (const auto kin = kinship(tensor, inputs)) {
        out += ", " + std::string(kin->word) + " input " + std::to_string(kin->input);
      }
    }
    out += '\n';
  }
  for (const Guard& guard : env.guards()) {
    out += "guard   " + guard.text + (guard.layout_only ? "  (for a layout only)\n" : "\n");
  }
  for (const Guard& guard : env.asserts()) out += "assert  " + guard.text + '\n';
}

void answer_call(io::Json record, Reply& reply, const Registry& registry, CpuBackend backend) {
  ShapeEnv env;
  Context context(env);
  context.set_cpu_backend(backend);
  declare_symbols(env, record.find("symbols"));
  const std::size_t declared = record.find("symbols").members().size();
  const CallRecord call = read_call(env, registry, record);
  const Values outputs = run_transformed(context, call, record.find("transforms"));
  if (reply.as_json) {
    write_json(reply.json, env, outputs, call.inputs, declared);
  } else {
    write_text(reply.text, env, outputs, call.inputs);
  }
}

int run_op(const Arguments& arguments) {
  const CpuBackend backend = cpu_backend(arguments);
  Registry registry(&Registry::aten());
  read_rules(arguments, registry);
  return run_batch(arguments, [&](io::Json record, Reply& reply) {
    answer_call(record, reply, registry, backend);
  });
}

}  // namespace

Command op_command() {
  return {
      .name = "op",
      .summary = "Give the results' metadata and the guards of operator calls",
      .parameters = {{.name = "FILE",
                      .help = "Calls as JSON Lines, or - for standard input",
                      .required = true},
                     kCpuParameter,
                     kRulesParameter},
      .examples = "symshape op examples/calls.jsonl",
      .run = run_op,
  };
}

}  // namespace symshape::cli
