// The parts and traits of a definition. Its forms are new operators, which registry.cpp adds.

#include <symshape/registry.hpp>

#include "ops/operator_impl.hpp"

namespace symshape {

Definition& Definition::fold(detail::TypedFunction<ResultContext> part) {
  return add(OperatorPart::fold, part);
}

Definition& Definition::decomposition(detail::TypedFunction<FormulaContext> part) {
  return add(OperatorPart::decomposition, part);
}

Definition& Definition::jvp(detail::TypedFunction<JvpContext> part) {
  return add(OperatorPart::jvp, part);
}

Definition& Definition::vjp(detail::TypedFunction<VjpContext> part) {
  return add(OperatorPart::vjp, part);
}

Definition& Definition::transpose(detail::TypedFunction<TransposeContext> part) {
  return add(OperatorPart::transpose, part);
}

Definition& Definition::batch(detail::TypedFunction<BatchContext> part) {
  return add(OperatorPart::batch, part);
}

Definition& Definition::inverse(detail::TypedFunction<InverseContext> part) {
  return add(OperatorPart::inverse, part);
}

Definition& Definition::cost(detail::TypedFunction<ResultContext> part) {
  return add(OperatorPart::cost, part);
}

Definition& Definition::batching(Batching value) {
  defined_.own_traits().batching = value;
  return *this;
}

Definition& Definition::differentiable(std::uint8_t result_bits) {
  defined_.own_traits().differentiable = result_bits;
  return *this;
}

Definition& Definition::autocast(Autocast value) {
  defined_.own_traits().autocast = value;
  return *this;
}

Definition& Definition::random() {
  defined_.own_traits().random = true;
  return *this;
}

Definition& Definition::data_dependent() {
  defined_.own_traits().data_dependent = true;
  return *this;
}

Definition& Definition::dims(ParameterNames names) {
  defined_.own_traits().dims = checked(names);
  return *this;
}

Definition& Definition::shape_only(ParameterNames names) {
  defined_.own_traits().shape_only = checked(names);
  return *this;
}

Definition& Definition::overlap(const OverlapCheck& check) {
  defined_.own_traits().overlap = {checked(check.apart), checked(check.apart_or_same),
                                   check.before_resizing};
  return *this;
}

Definition& Definition::addresses_storage() {
  defined_.own_traits().addresses_storage = true;
  return *this;
}

Definition& Definition::fills() {
  defined_.own_traits().fills = true;
  return *this;
}

Definition& Definition::detaches() {
  defined_.own_traits().detaches = true;
  return *this;
}

Definition& Definition::lifts() {
  defined_.own_traits().lifts = true;
  return *this;
}

Definition& Definition::random(detail::TypedFunction<OpContext> draws) {
  return random().add(OperatorPart::draws, draws);
}

Definition& Definition::data_dependent(detail::TypedFunction<OpContext> deciders) {
  return data_dependent().add(OperatorPart::deciders, deciders);
}

Definition& Definition::updates(detail::TypedFunction<OpContext> updated) {
  return add(OperatorPart::updates, updated);
}

Definition& Definition::twin(std::string_view name) {
  defined_.twin = name;
  return *this;
}

Definition& Definition::mutates_layout() {
  defined_.mutates_layout = true;
  return *this;
}

}  // namespace symshape
