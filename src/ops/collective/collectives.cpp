// The functional collectives, as one process of a group sees them. A coalesced one is the same on
// each tensor of a list.

#include <algorithm>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/term.hpp"

namespace symshape::ops {
namespace {

void require_reduction(OpContext& op, std::string_view reduce_op) {
  require_choice(op, reduce_op, {"sum", "avg", "product", "min", "max", "band", "bor", "bxor"},
                 "reduce_op");
}

/// `rule` of the first argument, or of each of its items.
template <class Rule>
Value for_each_input(OpContext& op, Rule rule) {
  const Value& inputs = op.arguments()[0];
  for (const Value& input : flatten(inputs)) {
    op.require(input.is_tensor(), "each input must be a tensor, unlike {}", input);
  }
  return map_tensors(inputs, rule);
}

Value sent_around(OpContext& op) {
  return for_each_input(op, [&](const Tensor& x) { return op.empty(x.sizes(), x.dtype()); });
}

Value all_reduce(OpContext& op, const Value& input, std::string_view reduce_op) {
  require_reduction(op, reduce_op);
  const bool is_linear = reduce_op == "sum" || reduce_op == "avg";
  op.require(is_linear || !input.is_tensor() || !is_complex(input.as_tensor().dtype()),
             "complex numbers can only be summed or averaged");
  return sent_around(op);
}

Value same_inputs(OpContext& op) {
  return for_each_input(op, [](const Tensor& x) { return x; });
}

Value all_reduce_in_place(OpContext& op, Unused, std::string_view reduce_op) {
  require_reduction(op, reduce_op);
  return same_inputs(op);
}

Value all_gather(OpContext& op, Unused, SymInt group_size) {
  require_at_least(op, {group_size}, "group_size", 1);
  return for_each_input(op, [&](const Tensor& x) {
    op.require(x.rank() > 0 || !is_complex(x.dtype()), "a complex input must have a dimension");
    Dims sizes = x.rank() == 0 ? Dims{1} : x.sizes();
    sizes[0] *= group_size;
    return op.empty(sizes, x.dtype());
  });
}

Value reduce_scatter(OpContext& op, Unused, std::string_view reduce_op, SymInt group_size) {
  require_reduction(op, reduce_op);
  require_at_least(op, {group_size}, "group_size", 1);
  return for_each_input(op, [&](const Tensor& x) {
    require_rank(op, x, "input", 1, kAnyRank);
    op.require(x.size(0) % group_size == 0, "input {} cannot be shared out among {} processes", x,
               group_size);
    Dims sizes = x.sizes();
    sizes[0] = floordiv(sizes[0], group_size);
    return op.empty(sizes, x.dtype());
  });
}

/// The back ends take `out` as flat memory, and do not resize it.
Tensor received_into_out(OpContext& op, const Value& result) {
  const Tensor& out = op.arguments().back().as_tensor();
  require_numel(op, out, "out", result.as_tensor().numel());
  require_dtype(op, out, "out", result.as_tensor().dtype());
  return out;
}

Tensor all_gather_out(OpContext& op, Unused input, SymInt group_size) {
  return received_into_out(op, all_gather(op, input, group_size));
}

Tensor reduce_scatter_out(OpContext& op, Unused input, std::string_view reduce_op,
                          SymInt group_size) {
  return received_into_out(op, reduce_scatter(op, input, reduce_op, group_size));
}

SymInt total_of_splits(OpContext& op, const Dims& splits) {
  require_valid_sizes(op, splits);
  SymInt total = 0;
  for (const SymInt& rows : splits) total += rows;
  return total;
}

Tensor all_to_all(OpContext& op, const Tensor& input, const Dims& received, const Dims& sent) {
  require_rank(op, input, "input", 1, kAnyRank);
  op.require(sent.empty() || total_of_splits(op, sent) == input.size(0),
             "input_split_sizes {} must add up to the rows of {}", sent, input);
  Dims sizes = input.sizes();
  sizes[0] = total_of_splits(op, received);
  return op.empty(sizes, input.dtype());
}

Tensor send(OpContext& op, const Tensor& tensor) { return op.empty({0}, tensor.dtype()); }

Tensors received_tensor(OpContext&, const Tensor& tensor) { return {tensor}; }

Tensors exchange(OpContext& op, const Value& kinds, const Ints& peers, const Ints& tags,
                 const Tensors& tensors) {
  const std::size_t count = tensors.size();
  op.require(kinds.as_list().size() == count && peers.size() == count && tags.size() == count,
             "there must be a kind, a peer and a tag for each of the {} tensors", count);
  Tensors results;
  for (std::size_t n = 0; n < count; ++n) {
    const std::string_view kind = kinds.as_list()[n].as_string();
    require_choice(op, kind, {"isend", "irecv"}, "each of op_list");
    op.require(tensors[n].defined(), "tensors must not hold None");
    results.push_back(kind == "isend" ? send(op, tensors[n]) : tensors[n]);
  }
  return results;
}

Tensors received_tensors(OpContext& op, const Value& kinds, const Ints& peers, const Ints& tags,
                         const Tensors& tensors) {
  Tensors received = exchange(op, kinds, peers, tags, tensors);
  std::erase_if(received, [&](const Tensor& x) { return std::ranges::count(tensors, x) == 0; });
  return received;
}

/// Gives each input what the collective `name`, or its coalesced form, makes of the cotangents.
/// Every process must make the same calls, so a missing cotangent is sent as zeros.
void give_by_collective(VjpContext& c, std::string name, const Values& rest) {
  const Values inputs = flatten(c.arguments()[0]);
  const bool is_coalesced = c.arguments()[0].is_list();
  Values cotangents;
  for (std::size_t n = 0; n < inputs.size(); ++n) cotangents.emplace_back(c.cotangent(n));
  Values arguments{is_coalesced ? Value(cotangents) : cotangents[0]};
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  name = "_c10d_functional." + name + (is_coalesced ? "_coalesced" : "");
  const Values gradients = flatten(c.context().call(name, arguments));
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const Term waited("_c10d_functional.wait_tensor", {gradients[n]});
    const Tensor& input = inputs[n].as_tensor();
    c.give(input, fn::reshape(waited, input.sizes()).tensor(c));
  }
}

void require_linear_reduction(VjpContext& c, std::string_view reduce_op) {
  c.require(reduce_op == "sum", "only a sum has a derivative, unlike {}", reduce_op);
}

void all_reduce_vjp(VjpContext& c, Unused, std::string_view reduce_op, const Value& group) {
  require_linear_reduction(c, reduce_op);
  give_by_collective(c, "all_reduce", {reduce_op, group});
}

void all_gather_vjp(VjpContext& c, Unused, const Value& group_size, const Value& group) {
  give_by_collective(c, "reduce_scatter_tensor", {"sum", group_size, group});
}

void reduce_scatter_vjp(VjpContext& c, Unused, std::string_view reduce_op, const Value& group_size,
                        const Value& group) {
  require_linear_reduction(c, reduce_op);
  give_by_collective(c, "all_gather_into_tensor", {group_size, group});
}

void all_to_all_vjp(VjpContext& c, const Tensor& input, const Dims& received, Dims sent,
                    const Value& group) {
  // Without sizes, each process gets an equal share.
  if (sent.empty() && !received.empty()) {
    sent.resize(received.size(), floordiv(input.size(0), received.ssize()));
  }
  give_by_collective(c, "all_to_all_single", {sent, received, group});
}

/// The first dimension is the one that is shared out, so the examples go behind it.
Value batch_behind_rows(BatchContext& batch, const Value& inputs) {
  const Value rows = map_tensors(inputs, [&](const Tensor& example) {
    const Tensor whole = stacked(batch, example);
    if (example.rank() == 0) return fn::unsqueeze(whole, 0).tensor(batch);
    return move_dim(batch, whole, 0, 1);
  });
  return map_tensors(call_wholes_with(batch, 0, rows),
                     [&](const Tensor& result) { return move_dim(batch, result, 1, 0); });
}

void define_redistributions(Family& family) {
  family.def("all_gather_into_tensor", all_gather).vjp(all_gather_vjp).batch(batch_behind_rows);
  family.def("reduce_scatter_tensor", reduce_scatter)
      .vjp(reduce_scatter_vjp)
      .batch(batch_behind_rows);
  family.def("all_to_all_single", all_to_all).vjp(all_to_all_vjp).batch(batch_behind_rows);
}

}  // namespace

void register_collective_rules(Registry& registry) {
  Family differentiable(registry, "_c10d_functional_autograd");
  define_redistributions(differentiable);

  Family family(registry, "_c10d_functional");
  define_redistributions(family);
  family.def("all_gather_into_tensor_coalesced", all_gather)
      .vjp(all_gather_vjp)
      .batch(batch_behind_rows);
  family.def("reduce_scatter_tensor_coalesced", reduce_scatter)
      .vjp(reduce_scatter_vjp)
      .batch(batch_behind_rows);
  family.def("all_gather_into_tensor_out", all_gather_out);
  family.def("reduce_scatter_tensor_out", reduce_scatter_out);
  for (const std::string name : {"all_reduce", "all_reduce_coalesced"}) {
    family.def(name, all_reduce).vjp(all_reduce_vjp).batch(batch_by_stacking);
    family.def(name + "_", all_reduce_in_place).twin("_c10d_functional." + name + ".default");
  }
  family.def("broadcast", sent_around).batch(batch_by_stacking);
  family.def("broadcast_", same_inputs).twin("_c10d_functional.broadcast.default");
  for (const char* name : {"wait_tensor", "_wrap_tensor_autograd"}) {
    family.def(name, same_inputs).transpose(pass_through).batch(batch_by_stacking);
  }

  Family pairs(registry, "_c10d_functional", {.differentiable = 0});
  pairs.def("isend", send).batch(batch_by_stacking);
  pairs.def("irecv", same_inputs).updates(received_tensor).batch(batch_by_stacking);
  pairs.def("batch_p2p_ops", exchange).updates(received_tensors).batch(batch_by_stacking);
}

}  // namespace symshape::ops
