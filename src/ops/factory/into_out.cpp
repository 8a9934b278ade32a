// The factories that fill an `out`, from which they take the dtype and the device.

#include <symshape/aten.hpp>

#include "ops/factory/factories.hpp"

namespace symshape::ops {
namespace {

/// When an `out` keeps its own sizes.
enum class Keeps : std::uint8_t { never, with_equal_count };

Tensor fill_out(FormulaContext& c, const char* factory, Keeps keeps) {
  const Tensor& out = c.arguments().back().as_tensor();
  const Operator& plain = Registry::aten().at(factory);
  std::vector<NamedValue> named{{"dtype", out.dtype()}, {"device", out.device()}};
  for (std::size_t n = 0; n + 1 < c.arguments().size(); ++n) {
    named.push_back({c.called().parameters()[n].name, c.arguments()[n]});
  }
  const Tensor made = c.context().call(plain, plain.bind({}, named)).as_tensor();
  const bool fits = keeps == Keeps::never ? c.guard(equal(made.sizes(), out.sizes()))
                                          : c.guard(made.numel() == out.numel());
  if (!fits) aten::resize_(c, out, made.sizes());
  return aten::copy_(c, out, fn::reshape(made, out.sizes()).tensor(c));
}

template <OverloadName kFactoryName, Keeps kKeeps = Keeps::never>
Tensor into_out(FormulaContext& c) {
  return fill_out(c, kFactoryName.text, kKeeps);
}

template <OverloadName kFactoryName>
constexpr auto kSequenceIntoOut = into_out<kFactoryName, Keeps::with_equal_count>;

Tensor empty_into_out(FormulaContext& c, Unused, OptionalFormat format) {
  c.require(!format, "memory_format cannot be given with `out`");
  return fill_out(c, "aten.empty.memory_format", Keeps::never);
}

}  // namespace

void register_out_factory_rules(Registry& registry) {
  Family family(registry, "aten", kFactory);
  family.def("empty.out", empty_into_out);
  family.def("zeros.out", into_out<"aten.zeros">);
  family.def("ones.out", into_out<"aten.ones">);
  family.def("full.out", into_out<"aten.full">);
  family.def("eye.out", into_out<"aten.eye">);
  family.def("eye.m_out", into_out<"aten.eye.m">);
  family.def("arange.out", kSequenceIntoOut<"aten.arange">);
  family.def("arange.start_out", kSequenceIntoOut<"aten.arange.start_step">);
  family.def("fft_fftfreq.out", kSequenceIntoOut<"aten.fft_fftfreq">);
  family.def("fft_rfftfreq.out", kSequenceIntoOut<"aten.fft_rfftfreq">);
  family.def("range.out", kSequenceIntoOut<"aten.range.step">);
  family.def("range.out_", kSequenceIntoOut<"aten.range">);
  family.def("linspace.out", kSequenceIntoOut<"aten.linspace">);
  family.def("linspace.Tensor_Tensor_out", kSequenceIntoOut<"aten.linspace.Tensor_Tensor">);
  family.def("linspace.Tensor_Scalar_out", kSequenceIntoOut<"aten.linspace.Tensor_Scalar">);
  family.def("linspace.Scalar_Tensor_out", kSequenceIntoOut<"aten.linspace.Scalar_Tensor">);
  family.def("logspace.out", kSequenceIntoOut<"aten.logspace">);
  family.def("logspace.Tensor_Tensor_out", kSequenceIntoOut<"aten.logspace.Tensor_Tensor">);
  family.def("logspace.Tensor_Scalar_out", kSequenceIntoOut<"aten.logspace.Tensor_Scalar">);
  family.def("logspace.Scalar_Tensor_out", kSequenceIntoOut<"aten.logspace.Scalar_Tensor">);

  Family random(registry, "aten", {.differentiable = 0, .random = true});
  random.def("rand.out", into_out<"aten.rand">);
  random.def("rand.generator_out", into_out<"aten.rand.generator">);
  random.def("randn.out", into_out<"aten.randn">);
  random.def("randn.generator_out", into_out<"aten.randn.generator">);
  random.def("randint.out", into_out<"aten.randint">);
  random.def("randint.generator_out", into_out<"aten.randint.generator">);
  random.def("randint.low_out", into_out<"aten.randint.low">);
  random.def("randint.low_generator_out", into_out<"aten.randint.low_generator">);
  random.def("randperm.out", into_out<"aten.randperm">);
  random.def("randperm.generator_out", into_out<"aten.randperm.generator">);
  random.def("normal.float_float_out", into_out<"aten.normal.float_float">);
}

}  // namespace symshape::ops
