#include "cli/call_record.hpp"

#include <limits>
#include <symshape/inspect.hpp>
#include <symshape/registry.hpp>

#include "cli/symbols.hpp"

namespace symshape::cli {
namespace {

template <class Parse>
auto read_name(io::Json value, Parse parse, std::string_view what) {
  const auto parsed = parse(value.as_string());
  if (!parsed) value.fail("is no " + std::string(what) + ": " + std::string(value.as_string()));
  return *parsed;
}

double read_real(io::Json value) {
  if (!value.is_string()) return value.as_double();
  const std::string_view text = value.as_string();
  if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (text != "inf" && text != "-inf") return value.as_double();
  return (text == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
}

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
      if (tag == "tensor") return inputs_.emplace_back(read_tensor(member));
      if (tag == "sym") return read_symbolic(member);
      if (tag == "float") return read_real(member);
      if (tag == "complex")
        return Complex{read_real(member.at(std::size_t{0})), read_real(member.at(1))};
      if (tag == "dtype") return read_name(member, parse_dtype, "dtype");
      if (tag == "device") return read_name(member, parse_device, "device");
      if (tag == "layout") return read_name(member, parse_tensor_kind, "layout");
      if (tag == "memory_format") return read_name(member, parse_memory_format, "memory format");
    }
    object.fail(
        "needs one of the keys tensor, sym, float, complex, dtype, device, layout and "
        "memory_format");
  }

  Value read_symbolic(io::Json text) {
    return std::visit([](auto value) { return Value(value); }, parse(env_, text.as_string()));
  }

  SymInt read_count(io::Json value) {
    const SymInt count = read_int(env_, value);
    if (!env_.try_check(count >= 0)) value.fail("is negative");
    return count;
  }

  Dims read_counts(io::Json list) {
    Dims counts;
    for (const io::Json item : list.items()) counts.push_back(read_count(item));
    return counts;
  }

  Tensor read_tensor(io::Json tensor) {
    const Dims sizes = read_counts(tensor.at("sizes"));
    const io::Json strides = tensor.find("strides");
    Layout layout = strides ? Layout{sizes, read_counts(strides)} : dense_layout(sizes);
    if (layout.strides.size() != sizes.size()) strides.fail("needs one stride for each size");
    if (const io::Json offset = tensor.find("storage_offset")) layout.offset = read_count(offset);
    const io::Json dtype = tensor.find("dtype");
    Tensor result(std::move(layout),
                  dtype ? read_name(dtype, parse_dtype, "dtype") : kDefaultFloat);
    if (const io::Json requires_grad = tensor.find("requires_grad")) {
      result.set(TensorFlag::requires_grad, requires_grad.as_bool());
    }
    return result;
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

CallRecord read_call(Context& context, io::Json record) {
  CallRecord call{.op = &context.registry().at(record.at("op").as_string())};
  ArgumentReader reader(context.env(), call.inputs);
  for (const io::Json argument : record.find("args").items()) {
    call.positional.push_back(reader.read(argument));
  }
  for (const io::Json argument : record.find("kwargs").members()) {
    call.named.push_back({std::string(argument.key()), reader.read(argument)});
  }
  return call;
}

}  // namespace symshape::cli
