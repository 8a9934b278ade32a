#include "frontend/variables/nested.hpp"

#include "frontend/variables/mapping.hpp"

namespace symshape::frontend {
namespace {

bool is_sequence(Var value) {
  return value->kind() == HostKind::list || value->kind() == HostKind::tuple;
}

void gather(Trace& trace, Var tree, Leaves& found) {
  auto* mapping = dynamic_cast<MappingVariable*>(&*tree);
  if (mapping == nullptr && !is_sequence(tree)) {
    found.leaves.push_back(tree);
    found.structure += '*';
    return;
  }
  const Descent descent(trace, tree->source());
  const HostValue type = tree->type();
  found.structure += type ? type->name() : std::to_string(static_cast<int>(tree->kind()));
  found.structure += '(';
  if (mapping == nullptr) {
    for (const Var item : tree->items()) gather(trace, item, found);
  } else {
    for (const Key& key : mapping->keys()) {
      found.structure += std::to_string(key.name.size()) + ":" + key.name;
      gather(trace, mapping->find(key), found);
    }
  }
  found.structure += ')';
}

}  // namespace

Leaves leaves_of(Trace& trace, Var tree) {
  Leaves found;
  gather(trace, tree, found);
  return found;
}

Var map_leaves(Trace& trace, Var tree, const std::function<Var(Var)>& change) {
  const bool is_dict = dynamic_cast<MappingVariable*>(&*tree) != nullptr;
  if (!is_dict && !is_sequence(tree)) return change(tree);
  const Descent descent(trace, tree->source());
  Vars items = tree->items();
  if (!is_dict) {
    for (Var& item : items) item = map_leaves(trace, item, change);
    return with_items(tree, std::move(items));
  }
  const Var copy = trace.dict({});
  if (copy->type() && copy->type()->address() != tree->type()->address())
    throw Break(BreakReason::unsupported_use, tree->source(), "only a plain dict can be copied");
  for (const Var key : items) copy->set_item(key, map_leaves(trace, tree->item(key), change));
  return copy;
}

}  // namespace symshape::frontend
