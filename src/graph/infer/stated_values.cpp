#include "graph/infer/stated_values.hpp"

#include <algorithm>
#include <symshape/contents.hpp>
#include <symshape/inspect.hpp>

#include "graph/onnx/stated.hpp"

namespace symshape::graph {
namespace {

Value as_kind(const Value& number, Value::Kind kind) {
  if (kind == Value::Kind::floating) return number.as_float();
  if (kind == Value::Kind::integer) return number.as_int();
  if (kind == Value::Kind::boolean && number.kind() != kind) return number.as_int() != 0;
  return number;
}

}  // namespace

void StatedValues::adopt(const std::vector<GraphSymbol>& symbols) {
  for (const GraphSymbol& symbol : symbols) meanings_.emplace(symbol.name, symbol.name);
}

const Value& StatedValues::parsed(std::string_view formula) {
  if (const auto found = parsed_.find(formula.data()); found != parsed_.end()) return found->second;
  // Most formulas are one of the graph's own symbols, which need no parser.
  if (const auto own = meanings_.find(formula); own != meanings_.end() && own->second == formula) {
    if (const std::optional<SymbolInfo> symbol = env_->find_symbol(formula);
        symbol && !symbol->is_float) {
      return parsed_.emplace(formula.data(), symbol->value).first->second;
    }
  }
  const std::string ours = with_renamed_symbols(formula, [&](std::string_view name) {
    const std::string& meaning = meanings_.find(name)->second;
    return meaning == name ? meaning : "(" + meaning + ")";
  });
  Value value = std::visit([](auto number) { return Value(number); }, parse(*env_, ours));
  return parsed_.emplace(formula.data(), std::move(value)).first->second;
}

Value StatedValues::number(std::string_view formula) {
  if (knows_symbols_of(formula)) return parsed(formula);
  throw Error(ErrorKind::unsupported,
              "no input or earlier result gives a meaning to each symbol of `" +
                  std::string(formula) + "`");
}

Value StatedValues::number_at(const TypePlace& place, Value::Kind kind) {
  if (const std::optional<std::int64_t> number = place.formula.number())
    return as_kind(*number, kind);
  const std::string_view text = place.formula.text();
  const auto new_symbol = [&](bool alone) -> Value {
    SymbolSpec spec{.source = alone ? place.source() : Source()};
    if (alone && kind == Value::Kind::floating)
      return env_->float_symbol("", {.source = spec.source});
    if (alone && place.step) spec.min = 0;
    return env_->unbacked("", spec);
  };
  if (text.empty()) return as_kind(new_symbol(true), kind);
  if (!parsed_.contains(text.data())) {
    for (const std::string_view name : symbols_in(text)) {
      if (!meanings_.contains(name)) meanings_.emplace(name, new_symbol(name == text).str());
    }
  }
  return as_kind(parsed(text), kind);
}

Tensor StatedValues::make_tensor(const ValueInfo& stated) {
  const ValueType& type = *stated.type;
  if (type.kind != TensorKind::strided && !is_onnx_kind(type.kind)) {
    throw Error(ErrorKind::unsupported, "`" + stated.name + "` has the layout " +
                                            std::string(name(type.kind)) + ", not strided");
  }
  Layout layout;
  for_each_place(stated, [&](const TypePlace& place) {
    const std::optional<std::int64_t> number = place.formula.number();
    const SymInt value = number ? *number : number_at(place, Value::Kind::integer).as_int();
    if (value.is_concrete() ? *value.concrete() < 0
                            : place.is_size() && !env_->try_check(value >= 0)) {
      throw Error(ErrorKind::invalid_file, place.source().str() + " is negative");
    }
    if (place.step == Source::Step::storage_offset) {
      layout.offset = value;
    } else {
      (place.is_size() ? layout.sizes : layout.strides).push_back(value);
    }
  });
  if (is_onnx_kind(type.kind)) {
    return make_onnx_value(*env_, type, layout.sizes, [&](const Formula& formula) {
      return formula.is_unknown() ? Value() : number_at({stated, formula}, Value::Kind::none);
    });
  }
  if (type.strides.empty()) layout.strides = dense_layout(layout.sizes).strides;
  layout.promised = type.strides_promised;
  Tensor tensor(std::move(layout), type.dtype, type.device);
  if (type.requires_grad) tensor.set(TensorFlag::requires_grad);
  return tensor;
}

Value StatedValues::make(const ValueInfo& stated) {
  const Formulas& contents = stated.type->contents;
  if (stated.kind != Value::Kind::tensor) return number_at({stated, contents[0]}, stated.kind);
  const Tensor tensor = make_tensor(stated);
  if (contents.empty() || is_onnx_kind(tensor.kind())) return tensor;
  const Value::Kind kind =
      tensor.dtype() == DType::boolean ? Value::Kind::boolean : Value::Kind::none;
  Values elements;
  for (const Formula& element : contents) {
    elements.push_back(element.is_unknown() ? Value() : number_at({stated, element}, kind));
  }
  set_contents(tensor, elements);
  return tensor;
}

void StatedValues::learn_number(const Formula& formula, const Value& inferred) {
  const std::string_view text = formula.text();
  const std::optional<std::string_view> symbol = next_mention(text);
  if (!symbol || !inferred.is_number() || meanings_.contains(*symbol)) return;
  // An unbacked boolean is an integer that equals 1.
  const std::string name(*symbol);
  if (text != name && text != name + " == 1" && text != "Equality(" + name + ", Integer(1))")
    return;
  meanings_.emplace(name, inferred.kind() == Value::Kind::floating ? inferred.as_float().str()
                                                                   : inferred.as_int().str());
}

void StatedValues::learn(const ValueInfo& stated, const Value& inferred) {
  if (!stated.type) return;
  if (stated.kind != Value::Kind::tensor) return learn_number(stated.type->contents[0], inferred);
  if (!inferred.is_tensor() || inferred.as_tensor().sizes().size() != stated.type->sizes.size())
    return;
  const Layout& layout = inferred.as_tensor().layout();
  for_each_place(stated, [&](const TypePlace& place) {
    if (place.step == Source::Step::stride && layout.strides.empty()) return;
    const bool is_offset = place.step == Source::Step::storage_offset;
    learn_number(place.formula, is_offset         ? layout.offset
                                : place.is_size() ? layout.sizes[place.dim]
                                                  : layout.strides[place.dim]);
  });
}

bool StatedValues::knows_symbols_of(std::string_view formula) const {
  if (formula.empty() || parsed_.contains(formula.data())) return true;
  const std::vector<std::string_view> names = symbols_in(formula);
  return std::all_of(names.begin(), names.end(),
                     [&](std::string_view name) { return meanings_.contains(name); });
}

bool StatedValues::knows_symbols_of(const ValueInfo& stated) const {
  bool knows = true;
  for_each_place(stated, [&](const TypePlace& place) {
    knows = knows && knows_symbols_of(place.formula.text());
  });
  return knows;
}

}  // namespace symshape::graph
