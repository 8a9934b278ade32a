#include <symshape/recorder.hpp>
#include <symshape/registry.hpp>

#include "cli/batch.hpp"
#include "cli/op_transforms.hpp"
#include "cli/symbols.hpp"
#include "cli/targets.hpp"

namespace symshape::cli {
namespace {

/// Runs the `calls` of a record. Its values are the inputs, then each call's flat results.
class Program {
 public:
  Program(Context& context, Values inputs) : context_(context), values_(std::move(inputs)) {}

  void run(io::Json call) {
    const Operator& op = context_.registry().at(call.at("op").as_string());
    std::vector<NamedValue> named;
    for (const io::Json argument : call.find("kwargs").members()) {
      named.push_back({std::string(argument.key()), read(argument)});
    }
    const Value result = context_.call(op, op.bind(read_all(call.find("args")), named));
    if (op.results().empty()) return;
    for (Value& item : flatten(result)) values_.push_back(std::move(item));
  }

  Values read_all(io::Json list) const {
    Values items;
    for (const io::Json item : list.items()) items.push_back(read(item));
    return items;
  }

 private:
  Value read(io::Json argument) const {
    if (argument.is_array()) return read_all(argument);
    const io::Json ref = argument.is_object() ? argument.find("ref") : io::Json();
    if (!ref) return read_argument(context_.env(), argument);
    if (ref.as_int() < 0 || ref.as_int() >= std::ssize(values_)) {
      ref.fail("names none of the " + std::to_string(values_.size()) + " values so far");
    }
    return values_[ref.as_int()];
  }

  Context& context_;
  Values values_;
};

void answer_function(io::Json record, Reply& reply, CpuBackend backend) {
  ShapeEnv env;
  Context context(env);
  context.set_cpu_backend(backend);
  declare_symbols(env, record.find("symbols"));
  Values inputs;
  for (const io::Json input : record.at("inputs").items()) {
    inputs.push_back(read_argument(env, input));
  }
  const Function function = [&](Context& inner, const Values& given) {
    Program program(inner, given);
    for (const io::Json call : record.at("calls").items()) program.run(call);
    return program.read_all(record.at("outputs"));
  };
  const Recording recording =
      symshape::record(context, apply_transforms(function, record.find("transforms")), inputs);

  if (reply.as_json) {
    reply.json.key("guards").begin_array();
    for (const Guard& guard : env.guards()) reply.json.value(guard.text);
    reply.json.end_array().key("asserts").begin_array();
    for (const Guard& guard : env.asserts()) reply.json.value(guard.text);
    reply.json.end_array().key("program").raw(to_json(recording));
    return;
  }
  reply.text += str(recording);
  for (const Value& output : recording.outputs) reply.text += "output  " + output.str() + '\n';
  for (const Guard& guard : env.guards()) reply.text += "guard   " + guard.text + '\n';
  for (const Guard& guard : env.asserts()) reply.text += "assert  " + guard.text + '\n';
}

int run_transform(const Arguments& arguments) {
  const CpuBackend backend = cpu_backend(arguments);
  return run_batch(arguments,
                   [&](io::Json record, Reply& reply) { answer_function(record, reply, backend); });
}

}  // namespace

Command transform_command() {
  return {
      .name = "transform",
      .summary = "Record the plain operators that functions become under vmap, grad and the like",
      .parameters = {{.name = "FILE",
                      .help = "Functions as JSON Lines, or - for standard input",
                      .required = true},
                     kCpuParameter},
      .examples = "symshape transform examples/functions.jsonl",
      .run = run_transform,
  };
}

}  // namespace symshape::cli
