#include "python/jit/operator_calls.hpp"

#include <algorithm>
#include <array>

#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

/// A set of `Value::Kind`s.
using Kinds = std::uint32_t;
constexpr Kinds bit_of(Value::Kind kind) { return 1U << static_cast<unsigned>(kind); }
constexpr Kinds kNoneBit = bit_of(Value::Kind::none);
constexpr Kinds kTensorBit = bit_of(Value::Kind::tensor);
constexpr Kinds kRealBits =
    bit_of(Value::Kind::boolean) | bit_of(Value::Kind::integer) | bit_of(Value::Kind::floating);
constexpr Kinds kNumberBits = kRealBits | bit_of(Value::Kind::complex);
constexpr Kinds kForeignBit = 1U << 31U;

Kinds kinds_taken_by(std::string_view type) {
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, Kinds>>({
      {"Tensor", kTensorBit},
      {"int", bit_of(Value::Kind::integer)},
      {"SymInt", bit_of(Value::Kind::integer)},
      {"bool", bit_of(Value::Kind::boolean)},
      {"Scalar", kNumberBits},
      {"float", kRealBits},
      {"str", bit_of(Value::Kind::string)},
      {"ScalarType", bit_of(Value::Kind::dtype)},
      {"Device", bit_of(Value::Kind::device) | bit_of(Value::Kind::string)},
      {"MemoryFormat", bit_of(Value::Kind::memory_format)},
      {"Layout", bit_of(Value::Kind::tensor_kind)},
      {"SymBool", bit_of(Value::Kind::boolean)},
  });
  for (const auto& [name, kinds] : kTypes) {
    if (name == type) return kinds;
  }
  return 0;
}

/// An argument, with its kind or those of its items.
struct Given {
  Var value;
  Kinds kinds = 0;
  bool is_list = false;
};

/// PyTorch takes a NumPy scalar, an enum member that is a number, and Python's types as dtypes.
Given as_scalar(Tracer& tracer, Var value) {
  const HostKind kind = value->kind();
  if (kind == HostKind::tensor) return {value, kTensorBit};
  if (kind == HostKind::integer) return {value, bit_of(Value::Kind::integer)};
  if (kind <= HostKind::scalar) return {value, bit_of(value->meta().kind())};
  if (kind != HostKind::literal && kind != HostKind::enum_member && kind != HostKind::type)
    return {value, kForeignBit};
  const py::object plain = jit_module("tensors").attr("as_operand")(object_of(value->constant()));
  if (PyComplex_CheckExact(plain.ptr())) {
    const Complex number{PyComplex_RealAsDouble(plain.ptr()), PyComplex_ImagAsDouble(plain.ptr())};
    return {tracer.trace.constant(number), bit_of(Value::Kind::complex)};
  }
  return kind_of(plain) <= HostKind::scalar ? as_scalar(tracer, tracer.constant(plain))
                                            : Given{value, kForeignBit};
}

Given as_list(Tracer& tracer, std::span<const Var> values) {
  Vars items;
  Kinds kinds = 0;
  for (const Var value : values) {
    const Given item = as_scalar(tracer, value);
    items.push_back(item.value);
    kinds |= item.kinds;
  }
  return {tracer.trace.list(std::move(items)), kinds, true};
}

Given as_given(Tracer& tracer, Var value) {
  const bool is_list = value->kind() == HostKind::list || value->kind() == HostKind::tuple;
  return is_list ? as_list(tracer, value->items()) : as_scalar(tracer, value);
}

/// With `is_lenient`, a number may stand for a tensor.
bool takes(const Parameter& parameter, const Given& given, bool is_lenient) {
  Kinds taken = kinds_taken_by(parameter.type);
  if (given.is_list) {
    if (taken == kTensorBit) taken |= kNoneBit;
    return parameter.is_list && (given.kinds & ~taken) == 0;
  }
  if (given.kinds == kNoneBit) return parameter.optional;
  if (parameter.is_list) return parameter.length != 0 && (given.kinds & taken) != 0;
  if (is_lenient && taken == kTensorBit && !parameter.written) taken |= kNumberBits;
  return (given.kinds & taken) != 0;
}

std::optional<std::size_t> parameter_named(const Operator& op, std::string_view keyword) {
  static constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"input", "self"}, {"axis", "dim"}, {"keepdims", "keepdim"}});
  if (const std::optional<std::size_t> place = op.parameter_index(keyword)) return place;
  for (const auto& [other, own] : kOtherNames) {
    if (other == keyword) return op.parameter_index(own);
  }
  return std::nullopt;
}

class OverloadSearch {
 public:
  OverloadSearch(Tracer& tracer, const CallArguments& arguments)
      : tracer_(tracer), arguments_(arguments) {
    for (const Var value : arguments.positional) positional_.push_back(as_given(tracer, value));
    for (const auto& [name, value] : arguments.named) {
      // Python's functions take these beyond their schemas.
      if (name == "requires_grad" && value->kind() == HostKind::boolean) {
        wants_gradient = value->truth();
      } else if ((name != "out" && name != "generator") || value->kind() != HostKind::none) {
        named_.emplace_back(name, as_given(tracer, value));
      }
    }
  }

  /// If `op` takes the arguments, `bound` and `spelling` are those of its call.
  bool fits(const Operator& op, bool is_lenient) {
    if (fits(op, positional_, is_lenient)) return true;
    // The items of a last list may stand alone, as in `x.view(2, 3)`.
    const std::vector<Parameter>& parameters = op.parameters();
    const auto count = static_cast<std::size_t>(
        std::ranges::count_if(parameters, [](const Parameter& one) { return !one.keyword_only; }));
    if (count == 0 || count > 2 || count > positional_.size() || !parameters[count - 1].is_list ||
        kinds_taken_by(parameters[count - 1].type) != bit_of(Value::Kind::integer)) {
      return false;
    }
    std::vector<Given> packed(positional_.begin(), positional_.begin() + count - 1);
    packed.push_back(as_list(tracer_, std::span(arguments_.positional).subspan(count - 1)));
    return fits(op, packed, is_lenient);
  }

  std::string text() const {
    std::string all;
    const auto add = [&](const std::string& label, const Given& given) {
      all += (all.empty() ? "" : ", ") + label +
             ((given.kinds & kForeignBit) != 0 ? "a " + class_of_value(tracer_, given.value)->name()
                                               : given.value->meta().str());
    };
    for (const Given& given : positional_) add("", given);
    for (const auto& [name, given] : named_) add(name + "=", given);
    return all;
  }

  bool has_foreign_operand() const {
    return positional_.size() == 2 &&
           (positional_[1].is_list || (positional_[1].kinds & (kTensorBit | kNumberBits)) == 0);
  }

  CallArguments bound;
  Spelling spelling;
  bool wants_gradient = false;

 private:
  bool fits(const Operator& op, const std::vector<Given>& positional, bool is_lenient) {
    const std::vector<Parameter>& parameters = op.parameters();
    if (positional.size() > parameters.size()) return false;
    for (std::size_t i = 0; i < positional.size(); ++i) {
      if (parameters[i].keyword_only || !takes(parameters[i], positional[i], is_lenient))
        return false;
    }
    bound = {};
    spelling = {.positional = positional.size()};
    for (const auto& [name, given] : named_) {
      const std::optional<std::size_t> place = parameter_named(op, name);
      if (!place || *place < positional.size() || !takes(parameters[*place], given, is_lenient))
        return false;
      bound.named.emplace_back(parameters[*place].name, given.value);
      spelling.keywords.emplace_back(name, *place);
    }
    for (std::size_t i = positional.size(); i < parameters.size(); ++i) {
      const auto is_this = [i](const auto& keyword) { return keyword.second == i; };
      if (!parameters[i].default_value && std::ranges::none_of(spelling.keywords, is_this))
        return false;
    }
    for (const Given& given : positional) bound.positional.push_back(given.value);
    return true;
  }

  Tracer& tracer_;
  const CallArguments& arguments_;
  std::vector<Given> positional_;
  std::vector<std::pair<std::string, Given>> named_;
};

/// Several results come in the kind of sequence that the callable gives.
Var as_returned(Tracer& tracer, const Meaning& meaning, const Operator& op, Var result) {
  if (result->kind() != HostKind::tuple) return result;
  const py::object type = jit_module("tensors").attr("sequence_class")(
      meaning.subject, meaning.name, op.results().size());
  if (type.is(handle_of(PyList_Type))) return tracer.trace.list(result->items());
  return tracer.trace.tuple(result->items(), adapt(type));
}

Var add_operator(Tracer& tracer, const Meaning& meaning, const Operator& op,
                 OverloadSearch& search) {
  tracer.note_operator();
  if (op.traits().random) ++tracer.draws;
  ValueId id = -1;
  const Var result = tracer.trace.call(op, search.bound, id);
  search.spelling.callable = meaning.subject;
  tracer.spellings.emplace(id, std::move(search.spelling));
  if (search.wants_gradient) return attribute(tracer, result, "requires_grad_")->call({});
  return as_returned(tracer, meaning, op, result);
}

}  // namespace

Var call_operator(Tracer& tracer, const Meaning& meaning, const CallArguments& arguments) {
  OverloadSearch search(tracer, arguments);
  for (const bool is_lenient : {false, true}) {
    for (const Operator* op : meaning.overloads) {
      if (search.fits(*op, is_lenient)) return add_operator(tracer, meaning, *op, search);
    }
  }
  const bool is_operator = Py_IS_TYPE(meaning.callable.ptr(), &PyMethodDescr_Type) &&
                           text_of(PyDescr_NAME(meaning.callable.ptr())).starts_with("__");
  if (is_operator && search.has_foreign_operand() &&
      arguments.positional[1]->kind() != HostKind::array)
    return tracer.constant(Py_NotImplemented);
  throw Break(BreakReason::unsupported_op, {},
              "there is no rule for " + meaning.name + "(" + search.text() + ")");
}

}  // namespace symshape::python::jit
