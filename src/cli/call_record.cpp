#include "cli/call_record.hpp"

#include <symshape/inspect.hpp>
#include <symshape/registry.hpp>

#include "ops/value_json.hpp"
#include "tensor/tensor_json.hpp"

namespace symshape::cli {
namespace {

class ArgumentReader {
 public:
  ArgumentReader(ShapeEnv& env, Tensors& inputs) : env_(env), inputs_(inputs) {}

  Value read(io::Json value) {
    switch (value.kind()) {
      case io::JsonKind::null:
        return {};
      case io::JsonKind::boolean:
        return value.as_bool();
      case io::JsonKind::integer:
      case io::JsonKind::big_integer:
        return value.as_int();
      case io::JsonKind::real:
        return value.as_double();
      case io::JsonKind::string:
        return value.as_string();
      case io::JsonKind::object:
        return read_tagged(value);
      case io::JsonKind::array:
        break;
    }
    Values items;
    for (const io::Json item : value.items()) items.push_back(read(item));
    return items;
  }

 private:
  Value read_tagged(io::Json object) {
    for (const io::Json member : object.members()) {
      const std::string_view tag = member.key();
      if (tag == "tensor") return inputs_.emplace_back(detail::read_tensor(env_, member));
      if (tag == "sym") return read_symbolic(member);
      if (const auto constant = detail::read_tagged_constant(member)) return *constant;
    }
    object.fail(
        "needs one of the keys tensor, sym, float, complex, dtype, device, layout and "
        "memory_format");
  }

  Value read_symbolic(io::Json text) {
    return std::visit([](auto value) { return Value(value); }, parse(env_, text.as_string()));
  }

  ShapeEnv& env_;
  Tensors& inputs_;
};

}  // namespace

Values CallRecord::run(Context& context, const Values& tensors) const {
  std::size_t next = 0;
  const auto replace = [&](const Tensor&) { return tensors.at(next++); };
  Values arguments;
  for (const Value& argument : positional) arguments.push_back(map_tensors(argument, replace));
  std::vector<NamedValue> keywords = named;
  for (NamedValue& keyword : keywords) keyword.value = map_tensors(keyword.value, replace);
  const Value result = context.call(*op, op->bind(arguments, keywords));
  return op->results().empty() ? Values{} : flatten(result);
}

Value read_argument(ShapeEnv& env, io::Json argument) {
  Tensors inputs;
  return ArgumentReader(env, inputs).read(argument);
}

CallRecord read_call(ShapeEnv& env, const Registry& registry, io::Json record) {
  CallRecord call{.op = &registry.at(record.at("op").as_string())};
  ArgumentReader reader(env, call.inputs);
  for (const io::Json argument : record.find("args").items()) {
    call.positional.push_back(reader.read(argument));
  }
  for (const io::Json argument : record.find("kwargs").members()) {
    call.named.push_back({std::string(argument.key()), reader.read(argument)});
  }
  return call;
}

}  // namespace symshape::cli
