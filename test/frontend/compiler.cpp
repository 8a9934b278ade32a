#include "compiler.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace symshape::test {
namespace {

Objs owned(const HostValues& values) {
  Objs objects;
  for (const HostValue& value : values) objects.push_back(own(value));
  return objects;
}

class SmallHost final : public Host {
 public:
  HostValue make(const Value& value) override {
    if (!value.is_list()) return scalar(value);
    Objs items;
    for (const Value& item : value.as_list()) items.push_back(own(make(item)));
    return tuple_of(items);
  }

  HostValue type_of(HostKind kind) override { return plain_type(kind); }

  HostValue size_type() override { return size_class(); }

  HostValue call(const HostValue& callee, const HostValues& arguments, const Lines&) override {
    return own(callee)->native(owned(arguments));
  }

  Var trace_call(Trace& trace, Var callee, const CallArguments& arguments) override {
    if (callee->kind() == HostKind::builtin && own(callee->constant())->body)
      return own(callee->constant())->body(trace, callee, arguments.positional);
    if (callee->kind() != HostKind::function) return Host::trace_call(trace, callee, arguments);
    return own(callee->attribute("__code__")->constant())
        ->body(trace, callee, arguments.positional);
  }
};

Value meta_of(const Obj& object) {
  if (object->sort == HostKind::list || object->sort == HostKind::tuple) {
    Values items;
    for (const Obj& item : object->items) items.push_back(meta_of(item));
    return items;
  }
  if (object->sort != HostKind::tensor && object->sort != HostKind::array) return object->value;
  Layout layout;
  for (const DescribedInt& size : object->metadata.sizes) layout.sizes.push_back(size.value);
  for (const DescribedInt& stride : object->metadata.strides)
    layout.strides.push_back(stride.value);
  layout.offset = object->metadata.storage_offset;
  return Tensor(layout, object->metadata.dtype);
}

Obj object_of(const Value& meta, double fill) {
  if (meta.is_list()) {
    Objs items;
    for (const Value& item : meta.as_list()) items.push_back(object_of(item, fill));
    return tuple_of(items);
  }
  if (!meta.is_tensor()) return scalar(meta);
  std::vector<std::int64_t> sizes;
  for (const SymInt size : meta.as_tensor().sizes()) sizes.push_back(size.concrete().value());
  Obj result = tensor(sizes, fill);
  result->metadata.dtype = meta.as_tensor().dtype();
  return result;
}

double number_of(const Obj& object) {
  return object->value.is_number() ? object->value.as_float().concrete().value() : object->fill;
}

/// Any other operator keeps the elements of its first operand.
double elements(const std::string& op, const Objs& in) {
  if (op == "aten.mul.Tensor") return number_of(in[0]) * number_of(in[1]);
  if (op == "aten.add.Tensor") return number_of(in[0]) + number_of(in[1]);
  if (op == "aten.sub.Tensor") return number_of(in[0]) - number_of(in[1]);
  if (op == "aten.sin.default") return std::sin(in[0]->fill);
  if (op == "aten.linear.default") {
    return in[0]->fill * in[1]->fill * static_cast<double>(in[1]->metadata.sizes[1].value) +
           in[2]->fill;
  }
  return op == "aten.ones.default" ? 1 : in[0]->fill;
}

Obj as_kind(const Obj& object, HostKind kind) {
  Obj copy = std::make_shared<Object>(*object);
  copy->sort = kind;
  return copy;
}

}  // namespace

HostValue SmallFrame::root(const Source& source) const {
  if (source.step() == Source::Step::local) {
    const std::size_t position = source.name()[0] - 'a';
    return position < arguments.size() ? arguments[position] : nullptr;
  }
  const auto found =
      globals.find(source.step() == Source::Step::random ? "draw" : std::string(source.name()));
  return found == globals.end() ? nullptr : found->second;
}

Obj size_class() {
  static const Obj type = class_of("Size");
  return type;
}

Var Tracer::local(int position) const {
  return trace.wrap(Source::local(std::string(1, static_cast<char>('a' + position)), position));
}
Var twice(const Tracer& t) { return t.mul(t.local(0), t(2)); }
Var product_of_two(const Tracer& t) { return t.mul(t.local(0), t.local(1)); }

Compiler::Compiler(Program program, Options options)
    : function(std::make_shared<SmallHost>(), std::move(options)), program_(std::move(program)) {}

Obj Compiler::operator()(Objs arguments) {
  frame.arguments = std::move(arguments);
  last_ = std::static_pointer_cast<Compiled>(function.find(frame, &inputs_));
  if (!last_) {
    misses.clear();
    for (const GuardFailure& failure : function.explain_miss(frame))
      misses.push_back(failure.str());
    Trace trace(function, frame);
    last_ = std::make_shared<Compiled>(trace.finish(program_(Tracer{trace})));
    guards = trace.guards();
    std::vector<Source> sources;
    for (const GraphArgument& argument : last_->arguments) {
      sources.push_back(argument.source);
      inputs_.push_back(function.fetch(frame, argument.source));
    }
    if (trace.install(last_, sources) && function.find(frame) != last_)
      throw std::logic_error("a variant rejects the call that made it");
  }
  return run();
}

Counts Compiler::compiles(const std::vector<Objs>& calls) {
  Counts totals;
  for (const Objs& arguments : calls) {
    (*this)(arguments);
    totals.push_back(count());
  }
  return totals;
}

std::string Compiler::break_of(Objs arguments) {
  try {
    (*this)(std::move(arguments));
  } catch (const Break& refusal) {
    return std::string(name(refusal.reason()));
  }
  return "no break";
}

Obj Compiler::run() {
  values_.clear();
  const HostValues inputs = std::exchange(inputs_, {});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const GraphArgument& argument = last_->arguments.at(i);
    const Obj value = own(inputs[i]);
    values_[argument.id] = argument.as_tensor ? tensor({}, number_of(value)) : value;
  }
  for (const GraphConstant& constant : last_->constants)
    values_[constant.id] = own(constant.tensor);
  const Objs outputs = run(last_->graph.body(), {});
  Objs made;
  for (const Recipe& recipe : last_->recipes) made.push_back(rebuild(recipe, made, outputs));
  for (const Effect& effect : last_->effects) apply(effect, made);
  return made[last_->result];
}

Objs Compiler::run(const Region& block, const Objs& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) values_[block.inputs.at(i).id] = inputs[i];
  for (const Node& node : block.nodes) {
    const Obj result = run(node);
    for_each_value(node.result, [&](ValueId id) { values_[id] = result; });
  }
  Objs outputs;
  for (const Operand& output : block.outputs) outputs.push_back(read(output));
  return outputs;
}

Objs Compiler::backward(double gradient) {
  for (const Node& node : last_->graph.body().nodes) {
    if (node.target != "symshape.apply.default") continue;
    return run(node.regions[1],
               {object_of(meta_of(values_.at(node.result.id)->items[0]), gradient)});
  }
  return {};
}

Obj Compiler::read(const Operand& operand) {
  if (operand.kind == Operand::Kind::value) return values_.at(operand.id);
  if (operand.kind == Operand::Kind::constant) return scalar(operand.constant);
  if (operand.kind == Operand::Kind::host) return own(host_value(operand.host));
  Objs items;
  for (const Operand& item : operand.items) items.push_back(read(item));
  return list_of(items);
}

Obj Compiler::run(const Node& node) {
  Objs in;
  for (const Operand& operand : node.arguments) in.push_back(read(operand));
  const Value metas = meta_of(list_of(in));
  ShapeEnv env;
  Context context(env);
  if (const auto operation = arithmetic_of(node))
    return scalar(compute(env, *operation, metas.as_list()));
  if (node.target == "_operator.getitem")
    return in[0]->items.at(in[1]->value.as_int().concrete().value());
  if (node.target == "symshape.apply.default") return tuple_of(run(node.regions[0], in[1]->items));
  if (node.target == "higher_order.cond") {
    const Objs out = run(node.regions[number_of(in[0]) != 0 ? 0 : 1], {in.begin() + 1, in.end()});
    return node.result.items.empty() ? tuple_of(out) : out[0];
  }
  // Tests run the transforms through `evaluate`.
  if (!node.regions.empty()) {
    return object_of(
        last_->values[node.result.items.empty() ? node.result.id : node.result.items[0].id], 0);
  }
  if (node.callee) return own(host_value(node.callee))->native(in);
  if (node.target == "aten.numpy_T.default")
    return object_of(context.call(*node.op, metas.as_list()), in[0]->fill);
  if (node.target == "aten._local_scalar_dense.default") return scalar(in[0]->fill);
  return object_of(context.call(*node.op, metas.as_list()), elements(node.target, in));
}

Obj Compiler::rebuild(const Recipe& recipe, const Objs& made, const Objs& outputs) {
  Objs parts;
  for (const std::size_t part : recipe.parts) parts.push_back(made.at(part));
  using Kind = Recipe::Kind;
  switch (recipe.kind) {
    case Kind::output:
      return outputs.at(recipe.output);
    case Kind::source:
      return own(function.fetch(frame, recipe.source));
    case Kind::constant:
      return scalar(recipe.constant);
    case Kind::host:
      return own(recipe.host);
    case Kind::array:
      return as_kind(parts[0], HostKind::array);
    case Kind::list:
      return list_of(parts);
    case Kind::iterator:
      return iterator_over(parts[0]);
    case Kind::range:
      return make(HostKind::range, "range",
                  {{"start", parts[0]}, {"stop", parts[1]}, {"step", parts[2]}});
    case Kind::object:
      return instance(parts[0]);
    case Kind::cell:
      return make(HostKind::cell);
    case Kind::closure:
      return make(HostKind::function, "closure",
                  {{"__code__", own(recipe.host)}, {"__closure__", tuple_of(parts)}});
    case Kind::attribute:
      return parts[0]->get(recipe.names[0]);
    case Kind::dict: {
      Obj dict = dict_of({});
      for (std::size_t i = 0; i < parts.size(); i += 2) dict->put(parts[i], parts[i + 1]);
      return dict;
    }
    case Kind::call: {
      const Objs arguments(parts.begin() + 1, parts.end());
      return parts[0]->native ? parts[0]->native(arguments)
                              : instance(parts[0], {{"args", tuple_of(arguments)}});
    }
    default: {
      Obj tuple = tuple_of(parts);
      tuple->its_type = own(recipe.host);
      return tuple;
    }
  }
}

void Compiler::apply(const Effect& effect, const Objs& made) {
  Objs in;
  for (const std::size_t operand : effect.operands) in.push_back(made.at(operand));
  Object& target = *in[0];
  const Objs rest(in.begin() + 1, in.end());
  const auto place = [&] {
    return target.items.begin() + in[1]->value.as_int().concrete().value();
  };
  switch (effect.kind) {
    case Effect::Kind::set_attribute:
      target.attributes[effect.name] = in[1];
      break;
    case Effect::Kind::delete_attribute:
      target.attributes.erase(effect.name);
      break;
    case Effect::Kind::set_item:
      target.sort == HostKind::dict ? target.put(in[1], in[2]) : void(*place() = in[2]);
      break;
    case Effect::Kind::delete_item:
      target.sort == HostKind::dict ? target.put(in[1], nullptr)
                                    : void(target.items.erase(place()));
      break;
    case Effect::Kind::set_global:
      frame.globals[effect.name] = in[0];
      break;
    case Effect::Kind::call:
      target.native(rest);
      break;
    case Effect::Kind::call_method:
      if (effect.name == "append") target.items.push_back(in[1]);
      if (effect.name == "insert") target.items.insert(place(), in[2]);
      if (effect.name == "__next__") advance(target);
      if (effect.name == "clear") target.items.clear();
      if (effect.name == "save_for_backward") target.attributes["saved_tensors"] = tuple_of(rest);
  }
}

Lines Compiler::targets() const { return targets_of(last_->graph.body()); }

Lines Compiler::argument_sources() const {
  Lines sources;
  for (const GraphArgument& argument : last_->arguments) sources.push_back(argument.source.str());
  return sources;
}

Lines targets_of(const Region& block) {
  Lines targets;
  for (const Node& node : block.nodes) {
    const std::string name = node.target.substr(node.target.find('.') + 1);
    targets.push_back(name.substr(0, name.find('.')));
  }
  return targets;
}

bool mentions(const Lines& lines, const std::string& part) {
  return std::any_of(lines.begin(), lines.end(),
                     [&](const std::string& line) { return line.find(part) != std::string::npos; });
}

}  // namespace symshape::test
