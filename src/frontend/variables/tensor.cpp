#include <array>
#include <symshape/contents.hpp>

#include "frontend/variables/tensor_input.hpp"

namespace symshape::frontend {
namespace {

/// A tensor or an array. Questions about its layout are answered from the meta tensor.
class TensorVariable final : public Variable {
 public:
  TensorVariable(Trace& trace, HostKind kind, const TensorInput& input, const Source& source = {},
                 const HostValue& example = nullptr)
      : Variable(trace, kind, source, example), meta_(input.meta), id_(input.id) {}

  Value meta() override { return meta_; }
  Operand operand() override { return Operand::of_value(id_); }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    if (kind() == HostKind::tensor) return state_of(trace()).output(operand());
    return {.kind = Recipe::Kind::array, .parts = {recipe_of(make_tensor(trace(), meta_, id_))}};
  }

  Var attribute(std::string_view name) override {
    if (name == "shape") return sizes_or_strides(true);
    if (name == "ndim") return trace().constant(meta_.rank());
    if (kind() == HostKind::array) return make_deferred(trace(), self(), name);
    if (name == "dtype") return trace().constant(meta_.dtype());
    if (name == "device") return trace().constant(meta_.device());
    if (name == "layout") return trace().constant(meta_.kind());
    // Under an outer transform the meta tensor tells of all levels together.
    if (name == "requires_grad" && state_of(trace()).guards.frame.transforms.empty()) {
      return trace().constant(meta_.requires_grad());
    }
    // What the host says of its tensor is true only until the graph writes to it.
    if (source() && property_operator(name).empty()) {
      const Source path = source().attribute(name);
      if (state_of(trace()).exists(path) && !is_callable(trace().peek(path)->kind())) {
        if (meta_.version() != 0) refuse("reading " + in_backticks(name) + " after a write");
        return trace().wrap(path);
      }
    }
    return make_deferred(trace(), self(), name);
  }

  bool has_attribute(std::string_view name) override {
    return source() ? state_of(trace()).exists(source().attribute(name))
                    : Variable::has_attribute(name);
  }

  std::int64_t length() override { return trace().env().guard(meta_.size(0)); }

  Vars items() override {
    Vars rows;
    const std::int64_t count = length();
    require_unrollable(count, source());
    for (std::int64_t row = 0; row < count; ++row) {
      rows.push_back(
          trace().call("aten.select.int", {{self(), trace().constant(0), trace().constant(row)}}));
    }
    return rows;
  }

  Var item(Var key) override { return call_method("__getitem__", {{key}}); }
  void set_item(Var key, Var value) override { call_method("__setitem__", {{key, value}}); }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    const bool is_size = name == "size";
    if (kind() == HostKind::tensor && (is_size || name == "stride") && takes(arguments, 0, 1)) {
      if (arguments.positional.empty()) return sizes_or_strides(is_size);
      return size_or_stride(is_size, to_index(trace(), arguments.positional[0]));
    }
    if (kind() == HostKind::tensor && takes(arguments, 0, 0)) {
      if (name == "dim") return trace().constant(meta_.rank());
      if (name == "numel") return query("aten.sym_numel.default", meta_.numel());
      if (name == "storage_offset")
        return query("aten.sym_storage_offset.default", promised().storage_offset());
    }
    return trace().host().trace_method(trace(), self(), name, arguments);
  }

 private:
  const Tensor& promised() const {
    if (!meta_.layout().promised) {
      throw Error(ErrorKind::graph_break,
                  "a back end chooses the strides of " + meta_.str() + " at run time");
    }
    return meta_;
  }

  /// A constant or an argument needs no node.
  Var query(const char* op, SymInt answer, std::optional<std::int64_t> dim = std::nullopt) {
    if (answer.is_concrete()) return trace().constant(answer);
    TraceState& state = state_of(trace());
    if (const std::optional<ValueId> id = state.graph.find_symbol(answer))
      return make_number(trace(), answer, *id);
    Node node{.target = op, .arguments = {operand()}};
    if (dim) node.arguments.push_back(constant_operand(*dim));
    return state.add_node(std::move(node), answer, true);
  }

  /// A rule does not promise a stride that addresses nothing.
  SymInt addressing_stride(std::int64_t dim) {
    ShapeEnv& env = trace().env();
    if (!source() && (env.guard(promised().size(dim) == 1) || env.guard(meta_.numel() == 0)))
      refuse("reading a stride where it is empty or has size 1");
    return promised().stride(dim);
  }

  Var size_or_stride(bool is_size, std::int64_t dim) {
    return is_size ? query("aten.sym_size.int", meta_.size(dim), dim)
                   : query("aten.sym_stride.int", addressing_stride(dim), dim);
  }

  Var sizes_or_strides(bool is_size) {
    Vars items;
    for (std::int64_t dim = 0; dim < meta_.rank(); ++dim)
      items.push_back(size_or_stride(is_size, dim));
    const bool has_size_type = is_size && kind() == HostKind::tensor;
    return trace().tuple(std::move(items), has_size_type ? trace().host().size_type() : nullptr);
  }

  Tensor meta_;
  ValueId id_;
};

}  // namespace

void forget_elements(Tensor meta) {
  while (meta.wrapper() != nullptr) meta = Tensor(meta.wrapper()->inner);
  forget_contents(meta);
}

std::string_view property_operator(std::string_view attribute) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kProperties = {{
      {"T", "aten.numpy_T.default"},
      {"H", "aten.matrix_H.default"},
      {"mT", "aten.mT.default"},
      {"mH", "aten.mH.default"},
      {"real", "aten.real.default"},
      {"imag", "aten.imag.default"},
  }};
  for (const auto& [name, op] : kProperties) {
    if (name == attribute) return op;
  }
  return {};
}

bool overrides_operators(Variable& variable) {
  return variable.example() && variable.example()->has(HostTrait::overrides);
}

Var make_tensor(Trace& trace, const Tensor& meta, ValueId id, HostKind kind) {
  return trace.make<TensorVariable>(kind, TensorInput{meta, id});
}

Var build_tensor(Trace& trace, const HostValue& value, const Source& source) {
  TraceState& state = state_of(trace);
  const TensorInput input = add_tensor_input(state, value, source);
  state.inputs.push_back(input.meta);
  return trace.make<TensorVariable>(value->kind(), input, source, value);
}

}  // namespace symshape::frontend
