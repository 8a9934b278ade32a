#include "expr/relocation.hpp"

namespace symshape::detail {

Relocation::Relocation(const Arena& from) : old_(from.size()), new_(from.size()) {
  for (const Expr symbol : from.symbols()) old_[symbol->id] = symbol;
  for (const Expr node : from.store_.table()) {
    if (node != nullptr) old_[node->id] = node;
  }
}

std::size_t Relocation::keep(Expr node) {
  if (new_[node->id] != nullptr) return 0;
  new_[node->id] = node;
  std::size_t bytes = sizeof(Node) + node->value.bit_length() / 8;
  for (std::size_t i = 0; i < node->size; ++i) {
    bytes += sizeof(std::size_t) + keep(node->operand(i));
    if (node->kind == Kind::sum) bytes += sizeof(Integer) + node->coefficient(i).bit_length() / 8;
  }
  return bytes;
}

void Relocation::copy_to(Arena& to) {
  NodeStore& store = to.store_;
  std::vector<Expr> operands;
  for (Expr& node : new_) {
    if (node == nullptr) continue;
    operands.clear();
    for (const Expr operand : node->operands()) operands.push_back(new_[operand->id]);
    if (node->kind == Kind::symbol) {
      node = to.symbol(node->name(), node->type);
    } else if (node->is_constant()) {
      node = node->type == Type::real ? store.real(node->real)
                                      : store.constant(node->type, node->value);
    } else if (node->kind == Kind::sum) {
      node = store.sum(operands, node->coefficient_data, node->value);
    } else if (node->is_group()) {
      node = store.group(operands[0]);
    } else {
      node = store.operation(node->kind, node->type, operands);
    }
  }
}

}  // namespace symshape::detail
