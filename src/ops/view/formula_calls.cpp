#include "ops/view/formula_calls.hpp"

#include "ops/parts/open_views.hpp"

namespace symshape::ops {

Tensor reshaped(FormulaContext& c, const Tensor& tensor, const Dims& sizes) {
  if (identical(tensor.sizes(), sizes)) return tensor;
  if (c.proves(detail::view_exists(c, tensor.layout(), sizes))) {
    return aten::reshape(c, tensor, sizes);
  }
  return aten::view(c, aten::clone(c, tensor, MemoryFormat::contiguous), sizes);
}

Tensor stretched_to(FormulaContext& c, const Tensor& tensor, const Dims& sizes) {
  return identical(tensor.sizes(), sizes) ? tensor : aten::expand(c, tensor, sizes);
}

Tensor in_dtype(FormulaContext& c, const Tensor& tensor, DType dtype) {
  return !tensor.defined() || tensor.dtype() == dtype ? tensor : aten::_to_copy(c, tensor, dtype);
}

Tensor counting(FormulaContext& c, SymInt count, int64_t trailing, DType dtype) {
  Dims sizes(trailing + 1, 1);
  sizes[0] = count;
  return reshaped(c, aten::arange(c, count, dtype, {}, c.device()), sizes);
}

Tensor blank(FormulaContext& c, const Dims& sizes, DType dtype) {
  return aten::zeros(c, sizes, dtype, {}, c.device());
}

Tensor storage_places(FormulaContext& c, const Layout& layout, SymInt extent) {
  return aten::as_strided(c, counting(c, extent), layout.sizes, layout.strides, layout.offset);
}

Tensor call_sibling(FormulaContext& c, std::string_view name, Values leading, std::size_t first) {
  const Arguments rest = c.arguments().subspan(first);
  leading.insert(leading.end(), rest.begin(), rest.end());
  const Value result = c.context().call(name, leading);
  return (result.is_list() ? result.as_list()[0] : result).as_tensor();
}

void transpose_reshape(TransposeContext& c, const Tensor& self) {
  c.give(self, reshaped(c, c.cotangent(), self.sizes()));
}

Value move_tangents(JvpContext& c) {
  Values arguments;
  for (const Value& argument : c.arguments()) {
    arguments.push_back(map_tensors(argument, [&](const Tensor& t) { return c.tangent(t); }));
  }
  return c.context().call(c.called(), arguments);
}

Value linear_in_first(JvpContext& c, const Tensor& self) {
  return c.has_tangent(self) ? call_with(c, 0, c.tangent(self)) : Value();
}

Tensor stacked_apart(BatchContext& batch, const Tensor& example) {
  const Tensor whole = stacked(batch, example);
  return batch.is_batched(example) ? whole : aten::clone(batch, whole, MemoryFormat::contiguous);
}

Value batch_as_given(BatchContext& batch) {
  return batch.context().call(batch.called(), batch.wholes());
}

Value batch_with_sizes(BatchContext& batch, const Tensor& first, std::size_t index) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  Dims sizes = detail::unbox(batch, arguments[index], detail::As<Dims>{});
  sizes[0] *= batch.batch_size();
  arguments[0] = folded(batch, first);
  arguments[index] = sizes;
  return unfolded(batch, batch.context().call(batch.called(), arguments).as_tensor());
}

}  // namespace symshape::ops
